#include "probes/readers/sheet.h"

#include <math.h>

Sheet *sheet_new(char *const *names, size_t state_size)
{
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){.name = g_string_new(""),
                     .failure = g_string_new(""),
                     .scope = g_string_new(""),
                     .suffix = g_string_new(""),
                     .advice = g_string_new(""),
                     .state = g_malloc0(state_size),
                     .names = names,
                     .tally = tally_new()};
    return sheet;
}

void sheet_free(Sheet *sheet)
{
    GString *strings[] = {sheet->name, sheet->failure, sheet->scope, sheet->suffix, sheet->advice};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_string_free(strings[i], TRUE);
    g_free(sheet->state);
    tally_free(sheet->tally);
    g_clear_error(&sheet->error);
    g_free(sheet);
}

void sheet_open(Sheet *sheet)
{
    sheet_close(sheet);
    g_string_truncate(sheet->name, 0);
    sheet->is_open = true;
    sheet->allocations = sheet->bytes = sheet->cpu_value = sheet->calls = NAN;
    sheet->unit = (Unit){.scale = 1};
    sheet->rank = 0;
}

void sheet_set_value(Sheet *sheet, double value, const char *unit)
{
    sheet->has_value = true;
    sheet->value = value;
    sheet->unit = unit_read(span_of(unit));
}

static void name_the_unnamed(Sheet *sheet)
{
    sheet->unnamed++;
    if (sheet->names && *sheet->names)
        g_string_assign(sheet->name, *sheet->names++);
    else
        g_string_printf(sheet->name, "%zu", sheet->unnamed);
}

/* Names and failures are shown in terminals and tables, and a JSON escape can spell any byte. */
static const char *made_printable(GString *text)
{
    for (size_t i = 0; i < text->len; i++)
        if (g_ascii_iscntrl(text->str[i]))
            text->str[i] = ' ';
    return text->str;
}

void sheet_count(Sheet *sheet)
{
    if (sheet->is_open && (sheet->has_value || sheet->failure->len) && !sheet->error) {
        if (!sheet->name->len)
            name_the_unnamed(sheet);
        Reading reading = {.name = made_printable(sheet->name),
                           .scope = made_printable(sheet->scope),
                           .failure = sheet->failure->len ? made_printable(sheet->failure) : NULL,
                           .ns = sheet->has_value && sheet->unit.scale ? unit_to_ns(sheet->unit, sheet->value) : NAN,
                           .allocations = sheet->allocations,
                           .bytes = sheet->bytes,
                           .cpu_ns = sheet->cpu_value * sheet->unit.scale,
                           .calls = sheet->calls,
                           .rank = sheet->rank};
        tally_add(sheet->tally, &reading, &sheet->error);
    }
    sheet->has_value = false;
    g_string_truncate(sheet->failure, 0);
}

void sheet_close(Sheet *sheet)
{
    sheet_count(sheet);
    sheet->is_open = false;
}

void row_opens(Sheet *sheet, const Pattern *match)
{
    sheet_open(sheet);
    row_adds(sheet, match);
}

void row_adds(Sheet *sheet, const Pattern *match)
{
    if (!sheet->is_open)
        return;
    if (!sheet->name->len)
        span_assign(sheet->name, span_trim(pattern_group(match, "kernel")));
    if (!sheet->failure->len)
        span_assign(sheet->failure, span_trim(pattern_group(match, "failure")));
    if (!sheet->has_value) {
        Span value = pattern_group(match, "value"), unit = pattern_group(match, "unit");
        sheet->has_value = value.start;
        sheet->value = number_read(value);
        if (unit.start)
            sheet->unit = unit_read(unit);
    }
    if (isnan(sheet->allocations))
        sheet->allocations = amount_read(pattern_group(match, "allocations"));
    if (isnan(sheet->bytes))
        sheet->bytes = amount_read(pattern_group(match, "bytes"));
}

void row_closes(Sheet *sheet, const Pattern *match)
{
    row_adds(sheet, match);
    sheet_close(sheet);
}

void row_is_whole(Sheet *sheet, const Pattern *match)
{
    sheet_open(sheet);
    row_closes(sheet, match);
}

void row_sets_scope(Sheet *sheet, const Pattern *match)
{
    sheet_close(sheet);
    span_assign(sheet->scope, span_trim(pattern_group(match, "scope")));
}
