/* Google Benchmark: its JSON, console and CSV forms. The time is the real time: CPU time would hide a wait. */
#include "probes/readers/harness.h"

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

typedef struct {
    /* Of a JSON object. Its time counts only once its unit has come, so output that breaks off gives no wrong one. */
    double real_time;
    bool has_time, has_unit, is_unwanted_aggregate;

    /* Of a table. */
    double count;    /* the iterations of the last row */
    guint summed_up; /* the hash of the last name that had a median */
} State;

/* The length of `name` without `ending`, or 0 if it ends otherwise. */
static size_t stem_size(const GString *name, const char *ending)
{
    return g_str_has_suffix(name->str, ending) ? name->len - strlen(ending) : 0;
}

/* Repetitions are summed up in rows NAME_mean, NAME_median and others, which all give their count for iterations. The
 * median stands in for them where they are not shown. A benchmark's own name may end in "_mean", so such a row stays
 * open until the next shows what it is. */
static void read_row(Sheet *sheet, const Pattern *match)
{
    State *state = sheet->state;
    Span name = span_trim(pattern_group(match, "kernel"));
    double count = number_read(pattern_group(match, "count"));
    size_t stem = sheet->is_open ? stem_size(sheet->name, "_mean") : 0;
    bool is_median = stem && count == state->count && name.size > stem &&
                     memcmp(name.start, sheet->name->str, stem) == 0 &&
                     span_is((Span){name.start + stem, name.size - stem}, "_median");
    if (is_median) {
        sheet->has_value = false;
        row_opens(sheet, match);
        g_string_truncate(sheet->name, stem);
        sheet->rank = RANK_PRINTED_SUMMARY;
        state->summed_up = g_str_hash(sheet->name->str);
        return;
    }
    row_opens(sheet, match);
    if (sheet->line.start[0] == '"')
        g_string_replace(sheet->name, "\"\"", "\"", 0);
    const char *last_word = strrchr(sheet->name->str, '_');
    g_autofree char *family = g_strndup(sheet->name->str, last_word ? last_word - sheet->name->str : 0);
    if (count == state->count && g_str_hash(family) == state->summed_up)
        sheet->has_value = false;
    state->count = count;
}

static void read_standard_field(Sheet *sheet, const Field *field)
{
    State *state = sheet->state;
    if (field_is(field, NULL, "run_name")) {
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
        state->real_time = field_number(field);
        state->has_time = true;
    } else if (field_is(field, NULL, "iterations")) {
        sheet->calls = field_number(field);
    } else if (field_is(field, NULL, "cpu_time") && !strstr(sheet->name->str, "/manual_time")) {
        sheet->cpu_value = field_number(field);
    } else if (field_is(field, NULL, "time_unit")) {
        if (state->has_time && !state->is_unwanted_aggregate)
            sheet_set_value(sheet, state->real_time, field->value);
        state->has_unit = true;
    }
}

/* Only an object's own fields are looked at: what benchmarks print between objects can hold brackets. After the unit
 * come the user's counters, under any name. */
static void read_field(Sheet *sheet, const Field *field)
{
    State *state = sheet->state;
    bool is_in_object = sheet->is_open && sheet->rank >= RANK_EXACT_SUMMARY;
    if (field_is(field, NULL, "name") && !(is_in_object && state->has_unit)) {
        sheet_open(sheet);
        g_string_assign(sheet->name, field->value);
        sheet->rank = RANK_EXACT;
        *state = (State){0};
    } else if (is_in_object && field_ends(field, NULL)) {
        sheet_close(sheet);
    } else if (is_in_object && field_is(field, NULL, "allocs_per_iter")) {
        sheet->allocations = field_number(field);
    } else if (is_in_object && !state->has_unit) {
        read_standard_field(sheet, field);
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
    {"^(?<kernel>\\S.*?)(?<! ) ++" TIME " ++" NUMBER " ++" TIME_UNIT " ++(?<count>[0-9]++)(?: |$)", read_row},
    {"^(?<kernel>\\S.*?) (?<failure>(?:ERROR OCCURRED|SKIPPED): '.*)", row_is_whole},
    {"^\"(?<kernel>.+?)\",(?<count>[0-9]++),(?<value>[^,]++),[^,]++,(?<unit>" TIME_UNIT "),", read_row},
    {"^\"(?<kernel>.+?)\",{8}(?:true|false),\"(?<failure>.*)\"", row_is_whole},
    {0},
};

const Harness GOOGLE_BENCHMARK = {
    .name = "google-benchmark",
    .rules = RULES,
    .read_field = read_field,
    .state_size = sizeof(State),
    .steer = steer,
    .filter_variable = "BENCHMARK_FILTER",
};
