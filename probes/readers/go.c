/* go test -bench. A benchmark that prints parts its name from its numbers, so the two are read apart. */
#include "probes/readers/harness.h"

typedef struct {
    bool has_result;
    size_t failure_line;
} State;

/* Go ends every name with "-N" when it has N > 1 processors, which is no part of what is measured. Where the names do
 * not all end alike, the endings tell them apart (-cpu 1,2 or "size-64"), and stay. */
static void note_suffix(Sheet *sheet)
{
    State *state = sheet->state;
    const char *dash = strrchr(sheet->name->str, '-');
    const char *suffix = dash && dash[1] && strspn(dash + 1, "0123456789") == strlen(dash + 1) ? dash : "";
    if (!state->has_result)
        g_string_assign(sheet->suffix, suffix);
    else if (!g_str_equal(suffix, sheet->suffix->str))
        g_string_truncate(sheet->suffix, 0);
    state->has_result = true;
}

static void read_time(Sheet *sheet, const Pattern *match)
{
    if (sheet->is_open)
        note_suffix(sheet);
    row_closes(sheet, match);
}

static void read_failure(Sheet *sheet, const Pattern *match)
{
    row_opens(sheet, match);
    ((State *)sheet->state)->failure_line = sheet->line_number;
}

/* Without -v, what a failed benchmark logged comes next. */
static void read_log(Sheet *sheet, const Pattern *match)
{
    if (!sheet->failure->len || ((State *)sheet->state)->failure_line + 1 != sheet->line_number)
        return;
    Span log = pattern_group(match, "log");
    g_string_append_len(g_string_append(sheet->failure, ": "), log.start, log.size);
    sheet_close(sheet);
}

static const Rule RULES[] = {
    {"^pkg: (?<scope>\\S++)$", row_sets_scope},
    {"^(?<kernel>Benchmark\\S*+) ++[0-9]|(?<kernel>Benchmark\\S*+) *+\\t", row_opens},
    {"\\s(?<bytes>[0-9.]++) B/op\\b", row_adds},
    {"\\s(?<allocations>[0-9.]++) allocs/op\\b", row_adds},
    {"[0-9]\\s++" VALUE " ns/op\\b", read_time},
    {"--- (?<failure>FAIL|SKIP): (?<kernel>Benchmark\\S*+)", read_failure},
    {"^ {4}(?<log>\\S+\\.go:.*)", read_log},
    {0},
};

const Harness GO = {
    .name = "go",
    .rules = RULES,
    .state_size = sizeof(State),
    .advice = "go test runs benchmarks only with -bench",
};
