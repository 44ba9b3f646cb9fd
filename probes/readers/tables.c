/* nanobench and Mojo, which print Markdown tables whose header holds the unit. Mojo also prints reports. */
#include "probes/readers/harness.h"

#include <math.h>

typedef struct {
    size_t time_column; /* from 1; 0 before any header */
    Unit unit;
    double batch;
} State;

/* Counts from 1. The text before a leading bar is no cell. */
static Span cell_at(Span line, char separator, size_t column)
{
    const char *start = line.start + (line.start[0] == '|'), *end = line.start + line.size;
    for (;;) {
        const char *stop = start;
        for (bool is_quoted = false; stop < end && (*stop != separator || is_quoted); stop++)
            is_quoted ^= separator == ',' && *stop == '"';
        if (--column == 0)
            return span_trim((Span){start, stop - start});
        if (stop == end)
            return (Span){0};
        start = stop + 1;
    }
}

static void read_header(Sheet *sheet, const Pattern *match)
{
    State *state = sheet->state;
    Span unit = pattern_group(match, "unit");
    char separator = sheet->line.start[0] == '|' ? '|' : ',';
    state->unit = unit_read(unit);
    state->time_column = separator == ',';
    for (const char *c = sheet->line.start; c < unit.start; c++)
        state->time_column += *c == separator;
    row_sets_scope(sheet, match);
}

/* nanobench prints two decimals, so "0.28" ns says less than the rate in the next column does. */
static void read_nanobench_row(Sheet *sheet, const Pattern *match)
{
    State *state = sheet->state;
    if (!state->time_column)
        return;
    row_opens(sheet, match);
    g_string_replace(sheet->name, "``", "`", 0);
    sheet->has_value = true;
    sheet->unit = state->unit;
    sheet->value = number_read(cell_at(sheet->line, '|', state->time_column));
    double by_rate = 1e9 / number_read(cell_at(sheet->line, '|', state->time_column + 1)) / state->unit.scale;
    if (sheet->value < 1 && fabs(by_rate - sheet->value) <= 0.005)
        sheet->value = by_rate;
    sheet_close(sheet);
}

/* The time is divided by the batch, as in the table. */
static void read_nanobench_field(Sheet *sheet, const Field *field)
{
    State *state = sheet->state;
    if (field_is(field, "results", "title")) {
        g_string_assign(sheet->scope, field->value);
    } else if (field_is(field, "results", "name")) {
        sheet_open(sheet);
        g_string_assign(sheet->name, field->value);
        sheet->rank = RANK_EXACT;
        state->batch = 1;
    } else if (field_is(field, "results", "batch")) {
        state->batch = field_number(field);
    } else if (field_is(field, "results", "median(elapsed)")) {
        sheet_set_value(sheet, field_number(field) / state->batch, "s");
        sheet_close(sheet);
    }
}

static const Rule NANOBENCH_RULES[] = {
    {"^\\|(?: *+relative *+\\|)?+(?: *+complexityN *+\\|)?+ *+(?<unit>" TIME_UNIT ")/.*\\| *+total *+\\|(?<scope>.*)",
     read_header},
    {"^\\|[^`]*+`(?<kernel>.*?)`(?: *+$| \\(Unstable)", read_nanobench_row},
    {"^\\|[^`]*?:boom: `(?<kernel>.*)` \\((?<failure>iterations overflow.*)\\)", row_is_whole},
    {0},
};

const Harness NANOBENCH = {
    .name = "nanobench",
    .rules = NANOBENCH_RULES,
    .read_field = read_nanobench_field,
    .state_size = sizeof(State),
};

static void read_mojo_row(Sheet *sheet, const Pattern *match G_GNUC_UNUSED)
{
    State *state = sheet->state;
    if (!state->time_column)
        return;
    char separator = sheet->line.start[0] == '|' ? '|' : ',';
    Span name = cell_at(sheet->line, separator, 1),
         iterations = cell_at(sheet->line, separator, state->time_column + 1);
    if (isnan(number_read(iterations)))
        return;
    if (name.size >= 2 && name.start[0] == '"' && span_ends_with(name, "\""))
        name = (Span){name.start + 1, name.size - 2};
    sheet_open(sheet);
    span_assign(sheet->name, name);
    sheet->has_value = true;
    sheet->unit = state->unit;
    sheet->value = number_read(cell_at(sheet->line, separator, state->time_column));
    sheet_close(sheet);
}

/* A report's first "Mean:" closes it, so those of its batches are passed over. */
static const Rule MOJO_RULES[] = {
    {"^ *+Benchmark Report \\((?<unit>" TIME_UNIT ")\\)", row_opens},
    {"^ *+Mean: *+" VALUE, row_closes},
    {"^\\|?+ *+name *+[|,] *+met \\((?<unit>" TIME_UNIT ")\\)", read_header},
    {"[|,] *+[0-9]", read_mojo_row},
    {0},
};

const Harness MOJO = {.name = "mojo", .rules = MOJO_RULES, .state_size = sizeof(State)};
