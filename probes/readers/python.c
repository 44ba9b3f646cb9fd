/* Python's timeit, pytest-benchmark and pyperf. */
#include "probes/readers/harness.h"

static const Rule TIMEIT_RULES[] = {
    {"\\bloops?, best of [0-9]++: " VALUE " (?<unit>(?:[nuµμm]?sec|" TIME_UNIT ")) per loop", row_is_whole},
    /* IPython's %timeit */
    {"^" TIME " (?:±|\\+-) .* per loop \\(mean ", row_is_whole},
    {0},
};

const Harness TIMEIT = {.name = "timeit", .rules = TIMEIT_RULES};

typedef struct {
    size_t columns, time_column; /* those after the name, counted from the right; 0 outside a table */
    Unit unit;
} Table;

/* Takes the last word off `text`, passing over what is in parentheses: a ratio, or the unit of a column. */
static Span take_last_word(Span *text)
{
    for (;;) {
        *text = span_trim(*text);
        size_t start = text->size;
        while (start && text->start[start - 1] != ' ')
            start--;
        Span word = {text->start + start, text->size - start};
        text->size = start;
        if (!word.size || word.start[0] != '(')
            return word;
    }
}

static void read_header(Sheet *sheet, const Pattern *match)
{
    static const char *const LEAST_WANTED_FIRST[] = {"Min", "Mean", "Median"};
    Table *table = sheet->state;
    *table = (Table){.unit = unit_read(pattern_group(match, "unit"))};
    Span rest = pattern_group(match, "columns");
    size_t best = 0;
    for (Span word; (word = take_last_word(&rest)).size;) {
        table->columns++;
        for (size_t i = best; i < G_N_ELEMENTS(LEAST_WANTED_FIRST); i++)
            if (span_is(word, LEAST_WANTED_FIRST[i])) {
                table->time_column = table->columns;
                best = i;
            }
    }
}

static void end_table(Sheet *sheet, const Pattern *match G_GNUC_UNUSED)
{
    *(Table *)sheet->state = (Table){0};
}

/* A name can hold spaces, so the columns are counted from the right. */
static void read_row(Sheet *sheet, const Pattern *match G_GNUC_UNUSED)
{
    const Table *table = sheet->state;
    Span rest = sheet->line, time = {0};
    for (size_t column = 1; column <= table->columns; column++) {
        Span word = take_last_word(&rest);
        if (!word.size || !(g_ascii_isdigit(word.start[0]) || span_is(word, "inf") || span_is(word, "nan")))
            return;
        if (column == table->time_column)
            time = word;
    }
    if (!time.size || !span_trim(rest).size)
        return;
    sheet_open(sheet);
    span_assign(sheet->name, span_trim(rest));
    sheet->has_value = true;
    sheet->value = number_read(time);
    sheet->unit = table->unit;
    sheet_close(sheet);
}

static void read_pytest_field(Sheet *sheet, const Field *field)
{
    if (field_is(field, "benchmarks", "name")) {
        sheet_open(sheet);
        g_string_assign(sheet->name, field->value);
        sheet->rank = RANK_EXACT;
    } else if (field_is(field, "benchmarks", "fullname") && g_str_has_suffix(field->value, sheet->name->str)) {
        span_assign(sheet->scope, (Span){field->value, strlen(field->value) - sheet->name->len});
        if (g_str_has_suffix(sheet->scope->str, "::"))
            g_string_truncate(sheet->scope, sheet->scope->len - strlen("::"));
    } else if (field_is(field, "stats", "median")) {
        sheet_set_value(sheet, field_number(field), "s");
        sheet_close(sheet);
        g_string_truncate(sheet->scope, 0);
    }
}

static const Rule PYTEST_RULES[] = {
    {"^(?:Legend:|={3})", end_table},
    {"^[^-].* [0-9]", read_row},
    {"^Name \\(time in (?<unit>" TIME_UNIT ")\\)(?<columns>.*)", read_header},
    {"^(?<failure>FAILED|ERROR) [^\\s:]++(?:::\\w++(?=::))*+::(?<kernel>.+?)(?: - |$)", row_is_whole},
    {0},
};

const Harness PYTEST_BENCHMARK = {
    .name = "pytest-benchmark",
    .rules = PYTEST_RULES,
    .read_field = read_pytest_field,
    .state_size = sizeof(Table),
};

typedef struct {
    double sum_s;
    size_t count;
} Values;

/* The mean, as pyperf prints it. A lone benchmark's name is in the file's metadata, which comes after its values. */
static void read_pyperf_field(Sheet *sheet, const Field *field)
{
    Values *values = sheet->state;
    bool is_name = field_is(field, "metadata", "name");
    if ((is_name || field_is(field, "runs", "values")) && (!sheet->is_open || (sheet->has_value && !is_name))) {
        sheet_open(sheet);
        sheet->rank = RANK_EXACT;
    }
    if (is_name) {
        g_string_assign(sheet->name, field->value);
    } else if (field_is(field, "runs", "values")) {
        values->sum_s += field_number(field);
        values->count++;
    } else if (field_ends(field, "benchmarks") && values->count) {
        sheet_set_value(sheet, values->sum_s / values->count, "s");
        *values = (Values){0};
        if (sheet->name->len)
            sheet_close(sheet);
    } else if (field_ends(field, "") && sheet->has_value) {
        sheet_close(sheet);
    }
}

static const Rule PYPERF_RULES[] = {
    {"^(?:(?<kernel>.+?): )?(?:Mean|Median) \\+- (?:std dev|MAD): " VALUE " (?<unit>" TIME_UNIT "|sec)\\b",
     row_is_whole},
    {0},
};

const Harness PYPERF = {
    .name = "pyperf",
    .rules = PYPERF_RULES,
    .read_field = read_pyperf_field,
    .state_size = sizeof(Values),
};
