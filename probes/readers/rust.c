/* Rust's libtest, and Criterion.rs, which can imitate it. */
#include "probes/readers/harness.h"

enum { MOST_BATCHES = 4096 };

#define TEST_NAME "^test (?<kernel>.+?) \\.\\.\\.(?: |$)"
#define TEST_TIME "\\bbench: *+" VALUE " (?<unit>" TIME_UNIT ")/iter"

static void read_libtest_field(Sheet *sheet, const Field *field)
{
    if (field_is(field, NULL, "type") && g_str_equal(field->value, "bench"))
        sheet_open(sheet);
    else if (field_is(field, NULL, "name"))
        g_string_assign(sheet->name, field->value);
    else if (field_is(field, NULL, "median"))
        sheet_set_value(sheet, field_number(field), "ns");
    else if (field_ends(field, NULL) && sheet->has_value)
        sheet_close(sheet);
}

static const Rule LIBTEST_RULES[] = {
    {TEST_NAME, row_opens},
    {TEST_TIME, row_closes},
    {"(?:^|\\.\\.\\. )(?<failure>FAILED)$", row_closes},
    {0},
};

const Harness LIBTEST = {.name = "libtest", .rules = LIBTEST_RULES, .read_field = read_libtest_field};

typedef struct {
    double iterations[MOST_BATCHES];
    size_t batches, timed;
} State;

/* sample.json has no name, and lists the size of each batch and then its whole time. */
static void read_sample_field(Sheet *sheet, const Field *field)
{
    State *state = sheet->state;
    if (field_is(field, NULL, "iters") && state->batches < MOST_BATCHES) {
        state->iterations[state->batches++] = field_number(field);
    } else if (field_is(field, NULL, "times") && state->timed < state->batches) {
        if (state->timed == 0)
            sheet_open(sheet);
        sheet_set_value(sheet, field_number(field) / state->iterations[state->timed++], "ns");
        sheet_count(sheet);
    } else if (field_ends(field, NULL) && state->batches) {
        sheet_close(sheet);
        state->batches = state->timed = 0;
    }
}

/* A long name has a line to itself, and nothing marks it. A change's "time:" is in percent, and does not match. */
static void read_possible_name(Sheet *sheet, const Pattern *match G_GNUC_UNUSED)
{
    if (((State *)sheet->state)->batches)
        return;
    sheet_open(sheet);
    span_assign(sheet->name, span_trim(sheet->line));
}

static const Rule CRITERION_RULES[] = {
    {"^(?!bench: )\\S", read_possible_name},
    {"^(?<kernel>\\S.*?) time: ++\\[", row_opens},
    {"\\btime: ++\\[" NUMBER " " TIME_UNIT " ++" TIME, row_closes},
    {TEST_NAME, row_opens},
    {TEST_TIME, row_closes},
    {0},
};

const Harness CRITERION = {
    .name = "criterion",
    .rules = CRITERION_RULES,
    .read_field = read_sample_field,
    .state_size = sizeof(State),
    .advice = "a Criterion program that is run without cargo needs --bench",
};
