/* Catch2: the mean, from the console or XML reporter. */
#include "probes/readers/harness.h"

enum { LONGEST_TITLE = 1024, DEEPEST_SECTION = 32, NAME_WIDTH = 35 };

typedef enum { OUTSIDE, IN_HEADER, AT_NAME, AT_MEAN } Place;

typedef struct {
    Place place;
    bool is_analysed;  /* a result has three rows, and the time in the first is how long the benchmark will run */
    bool fills_column; /* the last part of the name was one word, which a hyphen may have broken */
    char lines[LONGEST_TITLE], title[LONGEST_TITLE]; /* the text since the last rule, and that before it */
    size_t scope_sizes[DEEPEST_SECTION], depth;
} State;

static void read_rule(Sheet *sheet, const Pattern *match G_GNUC_UNUSED)
{
    State *state = sheet->state;
    sheet_close(sheet);
    state->place = state->place == IN_HEADER ? AT_NAME : OUTSIDE;
    g_strlcpy(state->title, state->lines, sizeof state->title);
    *state->lines = '\0';
}

/* Dots follow the title of a test case and its sections. */
static void read_dots(Sheet *sheet, const Pattern *match G_GNUC_UNUSED)
{
    g_string_assign(sheet->scope, ((State *)sheet->state)->title);
}

static void read_header(Sheet *sheet, const Pattern *match G_GNUC_UNUSED)
{
    State *state = sheet->state;
    state->place = IN_HEADER;
    state->is_analysed = !span_ends_with(span_trim(sheet->line), "mean");
}

static void add_to_title(State *state, Span line)
{
    size_t size = strlen(state->lines);
    if (size + line.size + 2 <= sizeof state->lines)
        g_snprintf(state->lines + size, sizeof state->lines - size, "%s%.*s", size ? "/" : "", (int)line.size,
                   line.start);
}

/* A long name wraps, and its last line has the numbers. */
static void add_to_name(Sheet *sheet, Span part)
{
    if (!sheet->is_open)
        sheet_open(sheet);
    GString *name = sheet->name;
    if (!part.size || name->len >= LONGEST_TITLE)
        return;
    if (g_str_has_suffix(name->str, "-") && ((State *)sheet->state)->fills_column)
        g_string_truncate(name, name->len - 1);
    else if (name->len)
        g_string_append_c(name, ' ');
    g_string_append_len(name, part.start, part.size);
    ((State *)sheet->state)->fills_column = part.size >= NAME_WIDTH && !memchr(part.start, ' ', part.size);
}

static void read_mean(Sheet *sheet, const Pattern *match)
{
    if (pattern_group(match, "minutes").start)
        sheet->unit = unit_read(span_of("minutes"));
    row_closes(sheet, match);
}

static void read_first_row(Sheet *sheet, const Pattern *match)
{
    State *state = sheet->state;
    add_to_name(sheet, span_trim(pattern_group(match, "part")));
    if (state->is_analysed)
        state->place = AT_MEAN;
    else
        read_mean(sheet, match);
}

static void read_line(Sheet *sheet, const Pattern *match)
{
    State *state = sheet->state;
    bool is_statistics = pattern_group(match, "statistics").start;
    if (state->place == OUTSIDE) {
        add_to_title(state, span_trim(sheet->line));
    } else if (state->place == IN_HEADER) {
        return;
    } else if (pattern_group(match, "failure").start) {
        add_to_name(sheet, span_trim(pattern_group(match, "part")));
        row_closes(sheet, match);
        state->place = AT_NAME;
    } else if (is_statistics) {
        if (state->place == AT_MEAN)
            read_mean(sheet, match);
        state->place = AT_NAME;
    } else if (state->place == AT_NAME && pattern_group(match, "value").start) {
        read_first_row(sheet, match);
    } else if (state->place == AT_NAME && sheet->line.start[0] != ' ') {
        add_to_name(sheet, span_trim(sheet->line));
    }
}

static void append_unescaped(GString *to, Span text)
{
    static const char *const ENTITIES[][2] = {
        {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}, {"&amp;", "&"}};
    g_autoptr(GString) plain = g_string_new_len(text.start, text.size);
    for (size_t i = 0; i < G_N_ELEMENTS(ENTITIES); i++)
        g_string_replace(plain, ENTITIES[i][0], ENTITIES[i][1], 0);
    g_string_append(to, plain->str);
}

static void read_test_case(Sheet *sheet, const Pattern *match)
{
    sheet_close(sheet);
    ((State *)sheet->state)->depth = 0;
    append_unescaped(g_string_truncate(sheet->scope, 0), pattern_group(match, "text"));
}

static void enter_section(Sheet *sheet, const Pattern *match)
{
    State *state = sheet->state;
    if (state->depth++ >= DEEPEST_SECTION)
        return;
    state->scope_sizes[state->depth - 1] = sheet->scope->len;
    append_unescaped(g_string_append_c(sheet->scope, '/'), pattern_group(match, "text"));
}

static void leave_section(Sheet *sheet, const Pattern *match G_GNUC_UNUSED)
{
    State *state = sheet->state;
    if (state->depth && --state->depth < DEEPEST_SECTION)
        g_string_truncate(sheet->scope, state->scope_sizes[state->depth]);
}

static void read_benchmark(Sheet *sheet, const Pattern *match)
{
    sheet_open(sheet);
    append_unescaped(sheet->name, pattern_group(match, "text"));
}

static void read_failure(Sheet *sheet, const Pattern *match)
{
    append_unescaped(g_string_assign(sheet->failure, "Benchmark failed: "), pattern_group(match, "text"));
    sheet_close(sheet);
}

#define ATTRIBUTE "=\"(?<text>[^\"]*+)\""
#define ANY_TIME NUMBER " ++(?:" TIME_UNIT "|m)\\b"
#define READ_TIME VALUE " ++(?:(?<unit>" TIME_UNIT ")|(?<minutes>m))\\b"

static const Rule RULES[] = {
    {"^(?![-=.]{40})(?:"
     "(?<statistics> ++" READ_TIME " ++" ANY_TIME " ++" ANY_TIME ") *+$|"
     "(?<part>.*?)(?<failure>Benchmark failed.*+)|"
     "(?<part>.*?)(?<! ) ++[0-9]++ ++[0-9]++ ++" READ_TIME " *+$|"
     " *+\\S)",
     read_line},
    {"^(?:-{40,}+|={40,}+)$", read_rule},
    {"^\\.{40,}+$", read_dots},
    {"^benchmark name ++samples ++iterations\\b", read_header},
    {"<TestCase name" ATTRIBUTE, read_test_case},
    {"<Section name" ATTRIBUTE, enter_section},
    {"</Section>", leave_section},
    {"<BenchmarkResults name" ATTRIBUTE, read_benchmark},
    {"<mean value=\"(?<value>[^\"]*+)\"", row_closes},
    {"<failed message" ATTRIBUTE, read_failure},
    {0},
};

const Harness CATCH2 = {
    .name = "catch2",
    .rules = RULES,
    .state_size = sizeof(State),
    .advice = "only its console and xml reporters print benchmarks",
};
