/* Google Benchmark: its JSON, console and CSV forms. The time is the real time, not the CPU time. */
#include "probes/readers/harness.h"

#include <math.h>

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

typedef struct {
    bool is_unwanted_aggregate, has_unit;
} State;

/* With repetitions, the median stands in for them where they are not shown. */
static void close_row(Sheet *sheet)
{
    static const char *const UNWANTED[] = {"_mean", "_stddev", "_cv", "_BigO", "_RMS"};
    Span name = {sheet->name->str, sheet->name->len};
    for (size_t i = 0; i < G_N_ELEMENTS(UNWANTED); i++)
        if (span_ends_with(name, UNWANTED[i]))
            sheet->has_value = false;
    if (span_ends_with(name, "_median")) {
        g_string_truncate(sheet->name, name.size - strlen("_median"));
        sheet->rank = RANK_PRINTED_SUMMARY;
    }
    sheet_close(sheet);
}

static void read_row(Sheet *sheet, const Pattern *match)
{
    row_opens(sheet, match);
    close_row(sheet);
}

/* Only an object's own fields are looked at: what benchmarks print between objects can hold brackets. */
static void read_field(Sheet *sheet, const Field *field)
{
    State *state = sheet->state;
    if (field_is(field, NULL, "name") && !(sheet->is_open && state->has_unit)) {
        sheet->is_open = false;
        sheet_open(sheet);
        g_string_assign(sheet->name, field->value);
        sheet->rank = RANK_EXACT;
        *state = (State){0};
    } else if (!sheet->is_open) {
        return;
    } else if (field_ends(field, NULL)) {
        sheet->has_value &= state->has_unit && !state->is_unwanted_aggregate;
        sheet_close(sheet);
    } else if (field_is(field, NULL, "allocs_per_iter")) {
        sheet->allocations = field_number(field);
    } else if (state->has_unit) {
        return; /* the user's counters follow, under any name */
    } else if (field_is(field, NULL, "run_name")) {
        g_string_assign(sheet->name, field->value);
    } else if (field_is(field, NULL, "aggregate_name")) {
        state->is_unwanted_aggregate = !g_str_equal(field->value, "median");
        sheet->rank = RANK_EXACT_SUMMARY;
    } else if (field_is(field, NULL, "error_occurred") && g_str_equal(field->value, "true")) {
        g_string_prepend(sheet->failure, "ERROR OCCURRED");
    } else if (field_is(field, NULL, "skipped") && g_str_equal(field->value, "true")) {
        g_string_prepend(sheet->failure, "SKIPPED");
    } else if ((field_is(field, NULL, "error_message") || field_is(field, NULL, "skip_message")) &&
               sheet->failure->len) {
        g_string_truncate(sheet->failure, strcspn(sheet->failure->str, ":"));
        g_string_append_printf(sheet->failure, ": '%s'", field->value);
    } else if (field_is(field, NULL, "real_time")) {
        sheet_set_value(sheet, field_number(field), "ns");
    } else if (field_is(field, NULL, "time_unit")) {
        sheet->unit = unit_read(span_of(field->value));
        state->has_unit = true;
    }
}

/* The filter is a POSIX extended expression. Brackets quote in every library; backslashes do not. */
static char *filter_for(const char *kernel)
{
    GString *filter = g_string_new("BENCHMARK_FILTER=^");
    for (const char *c = kernel; *c; c++) {
        if (g_str_has_prefix(c, REPLACEMENT_CHARACTER)) {
            g_string_append(filter, ".+");
            c += strlen(REPLACEMENT_CHARACTER) - 1;
        } else if (*c == '^' || *c == '\\' || *c == '[') {
            g_string_append_printf(filter, "\\%c", *c);
        } else if (strchr(".(){}*+?|$", *c)) {
            g_string_append_printf(filter, "[%c]", *c);
        } else {
            g_string_append_c(filter, *c);
        }
    }
    return g_string_free(g_string_append_c(filter, '$'), FALSE);
}

static void steer(GStrvBuilder *settings, const char *kernel, double run_s)
{
    g_strv_builder_add(settings, "BENCHMARK_FORMAT=json");
    if (run_s > 0) {
        /* No "s" after it: 1.7 rejects that, and later releases only warn of its absence. */
        char seconds[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(seconds, sizeof seconds, "%g", run_s);
        g_autofree char *min_time = g_strconcat("BENCHMARK_MIN_TIME=", seconds, NULL);
        g_strv_builder_add(settings, min_time);
    }
    if (kernel) {
        g_autofree char *filter = filter_for(kernel);
        g_strv_builder_add(settings, filter);
    }
}

static const Rule RULES[] = {
    {"^(?<kernel>\\S.*?)(?<! ) ++" TIME " ++" NUMBER " ++" TIME_UNIT " ++[0-9]++(?: |$)", read_row},
    {"^(?<kernel>\\S.*?) (?<failure>(?:ERROR OCCURRED|SKIPPED): '.*)", row_is_whole},
    {"^\"(?<kernel>.+?)\",[0-9]++,(?<value>[^,]++),[^,]++,(?<unit>" TIME_UNIT "),", read_row},
    {"^\"(?<kernel>.+?)\",{8}(?:true|false),\"(?<failure>.*)\"", row_is_whole},
    {0},
};

const Harness GOOGLE_BENCHMARK = {
    .name = "google-benchmark",
    .rules = RULES,
    .read_field = read_field,
    .state_size = sizeof(State),
    .steer = steer,
};
