/* Julia's BenchmarkTools and Chairmarks. Neither prints names, so text before a result on its line serves as one, as
 * from print("sum: "). */
#include "probes/readers/harness.h"

#include <math.h>

enum { DEEPEST_GROUP = 8, LONGEST_KEY = 256 };

#define LABEL "(?:(?<kernel>\\S.*?)(?<![\\s:=])\\s*+[:=]?+)??\\s*+"
#define ALLOCATIONS "(?<allocations>" NUMBER "(?: [kMG]\\b)?+)"
#define BYTES "(?<bytes>" NUMBER " (?:bytes?|[KMGT]iB))"

typedef struct {
    char groups[DEEPEST_GROUP][LONGEST_KEY]; /* the keys of those that enclose this line */
    size_t macro_line;                       /* that of the last @btime or @time */
} State;

/* Chairmarks and @time leave out allocations where there are none. */
static void assume_no_allocations(Sheet *sheet)
{
    if (isnan(sheet->allocations))
        sheet->allocations = 0;
    if (isnan(sheet->bytes) && sheet->allocations == 0)
        sheet->bytes = 0;
}

static void read_macro(Sheet *sheet, const Pattern *match)
{
    row_opens(sheet, match);
    assume_no_allocations(sheet);
    sheet_close(sheet);
    ((State *)sheet->state)->macro_line = sheet->line_number;
}

/* @belapsed gives bare seconds. A number right after @btime is the value of its expression. */
static void read_elapsed(Sheet *sheet, const Pattern *match)
{
    const State *state = sheet->state;
    if (state->macro_line && state->macro_line + 1 == sheet->line_number)
        return;
    row_opens(sheet, match);
    sheet->unit = unit_read(span_of("s"));
    sheet_close(sheet);
}

static Span key_of(const Pattern *match)
{
    Span key = pattern_group(match, "key");
    bool is_string = key.size >= 2 && key.start[0] == '"' && span_ends_with(key, "\"");
    return is_string ? (Span){key.start + 1, key.size - 2} : key;
}

static void read_group(Sheet *sheet, const Pattern *match)
{
    State *state = sheet->state;
    size_t depth = pattern_group(match, "tabs").size;
    Span key = key_of(match);
    if (depth >= DEEPEST_GROUP)
        return;
    g_snprintf(state->groups[depth], LONGEST_KEY, "%.*s", (int)key.size, key.start);
    const char *valid_end;
    g_utf8_validate(state->groups[depth], -1, &valid_end);
    state->groups[depth][valid_end - state->groups[depth]] = '\0';
}

static void read_member(Sheet *sheet, const Pattern *match)
{
    const State *state = sheet->state;
    row_opens(sheet, match);
    for (size_t i = 0; i < MIN(pattern_group(match, "tabs").size, DEEPEST_GROUP); i++)
        g_string_append_printf(sheet->name, "%s/", state->groups[i]);
    g_string_append_len(sheet->name, key_of(match).start, key_of(match).size);
    sheet_close(sheet);
}

/* Ratios and judgements have rows like an estimate's. */
static void end_result(Sheet *sheet, const Pattern *match G_GNUC_UNUSED)
{
    sheet_close(sheet);
}

#define KEY "^(?<tabs>\\t*+) ++(?<key>\\S.*?) => "
#define SHORT_TRIAL "Trial(?:Estimate)?+\\(" TIME "\\)"

static const Rule BENCHMARKTOOLS_RULES[] = {
    {"^" LABEL "(?<![\\w.])" TIME " \\(" ALLOCATIONS " allocations?: " BYTES, read_macro},
    {"^" LABEL "(?<![\\w.])" VALUE " (?<unit>seconds)(?: \\((?:" ALLOCATIONS " allocations?: " BYTES "|[0-9.]++% )|$)",
     read_macro},
    {"^(?<value>[0-9]{1,2}+\\.[0-9]++(?:e-[0-9]++)?+)$", read_elapsed},
    {"^" LABEL "(?:BenchmarkTools\\.)?+\\bTrial(?:Estimate)?+:", row_opens},
    {"\\bTrial(?:Ratio|Judgement):", end_result},
    {"^ *+(?:Time ++\\(median\\):|median time:|time:|Single result which took) ++" TIME, row_adds},
    {"^ .*?\\b[Mm]emory(?: estimate)?+(?::| of) ++" BYTES, row_adds},
    {"^ .*?\\b(?:allocs(?: estimate)?+:|over) ++(?<allocations>[0-9]++)", row_adds},
    {KEY "[0-9]++-element ", read_group},
    {KEY SHORT_TRIAL, read_member},
    {"^(?!\\t*+ .* => )" LABEL "\\b" SHORT_TRIAL, row_is_whole},
    {0},
};

const Harness BENCHMARKTOOLS = {
    .name = "benchmarktools",
    .rules = BENCHMARKTOOLS_RULES,
    .state_size = sizeof(State),
    .advice = "a script prints a @benchmark only with display()",
};

typedef struct {
    size_t next_line; /* of the Benchmark that is being listed, or 0 */
} Listing;

static bool is_listed(const Sheet *sheet)
{
    return sheet->is_open && ((Listing *)sheet->state)->next_line == sheet->line_number;
}

static void continue_listing(Sheet *sheet)
{
    ((Listing *)sheet->state)->next_line = sheet->line_number + 1;
}

static void begin_listing(Sheet *sheet, const Pattern *match)
{
    row_opens(sheet, match);
    continue_listing(sheet);
}

static void count_sample(Sheet *sheet, const Pattern *match)
{
    sheet->allocations = sheet->bytes = NAN;
    sheet->unit = unit_read(span_of("s"));
    row_adds(sheet, match);
    if (pattern_group(match, "below").start)
        sheet->value = 0;
    assume_no_allocations(sheet);
    sheet_count(sheet);
}

/* Four samples or fewer are all listed, and count as repetitions. Of more, the median counts. */
static void read_listed_sample(Sheet *sheet, const Pattern *match)
{
    if (!is_listed(sheet))
        return;
    Span statistic = pattern_group(match, "statistic");
    if (!statistic.start || span_is(statistic, "median"))
        count_sample(sheet, match);
    continue_listing(sheet);
}

static void read_lone_sample(Sheet *sheet, const Pattern *match)
{
    if (((Listing *)sheet->state)->next_line > sheet->line_number)
        return;
    sheet_open(sheet);
    count_sample(sheet, match);
    sheet_close(sheet);
}

#define NOTES "(?: \\((?:" ALLOCATIONS " allocs?+: " BYTES ")?+[^()]*+\\))?+"
#define SAMPLE "(?<below><)?+" TIME NOTES
#define RECORD                                                                                                         \
    "Sample\\((?:evals=[^,]++, )?+time=" VALUE "(?:, allocs=(?<allocations>" NUMBER "))?+(?:, bytes=(?<bytes>" NUMBER  \
    "))?+"

static const Rule CHAIRMARKS_RULES[] = {
    {"^ ++(?:(?<statistic>min|median|mean|max) ++)?+" SAMPLE "|^ " RECORD, read_listed_sample},
    {"^(?! )\\(?+" LABEL "\\bBenchmark(?:: [0-9]++ sample|\\(\\[)", begin_listing},
    {", Benchmark: [0-9]++ sample", begin_listing},
    {"^(?! ++(?:min|median|mean|max) |\\()" LABEL "(?:(?<![\\w.])" SAMPLE " *+$|" RECORD ")", read_lone_sample},
    {"\\G(?:^\\(|(?!^), )(?:" SAMPLE "|" RECORD "[^()]*+\\))", read_lone_sample},
    {0},
};

const Harness CHAIRMARKS = {
    .name = "chairmarks",
    .rules = CHAIRMARKS_RULES,
    .state_size = sizeof(Listing),
    .advice = "a script prints a @b or @be only with display() or println()",
};
