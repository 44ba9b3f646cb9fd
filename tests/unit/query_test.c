#include "store/query.h"
#include "store/store.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
    char *folder, *path;
} Fixture;

static bool fill(const char *path)
{
    const StoreTiming timings[] = {
        {.kernel = "argmin/n=8", .median_ns = 8},
        {.kernel = "argmin/n=1", .median_ns = 1},
        {.kernel = "argmin/n=2", .median_ns = 2},
        {.kernel = "sort", .median_ns = 16},
    };
    g_autoptr(Store) store = store_open(path, NULL);
    return store && store_run_begin(store, &(StoreRun){0}, NULL) &&
           store_contest_add(store, &(StoreContest){.timings = timings, .timing_count = G_N_ELEMENTS(timings)}, NULL);
}

static int set_up(void **state)
{
    Fixture *fixture = *state = g_new(Fixture, 1);
    fixture->folder = g_dir_make_tmp("perfhunt-query-XXXXXX", NULL);
    fixture->path = g_build_filename(fixture->folder, "timings.db", NULL);
    return !fill(fixture->path);
}

/* Fails if a query leaves a file behind. */
static int tear_down(void **state)
{
    Fixture *fixture = *state;
    g_remove(fixture->path);
    int result = g_rmdir(fixture->folder);
    g_free(fixture->path);
    g_free(fixture->folder);
    g_free(fixture);
    return result;
}

static void append_value(GString *text, Value value)
{
    if (value.type == VALUE_NULL)
        g_string_append(text, "NULL");
    else if (value.type == VALUE_INTEGER)
        g_string_append_printf(text, "%" PRId64, value.integer);
    else if (value.type == VALUE_REAL)
        g_string_append_printf(text, "%.12g", value.real);
    else
        g_string_append_len(text, value.bytes, value.size);
}

/* Every value of every row with spaces between, or the error. */
static char *outcome_of(const Fixture *fixture, const char *sql)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(Query) query = query_open(fixture->path, &error);
    if (query && query_prepare(query, sql, &error)) {
        while (query_step(query, &error) == QUERY_ROW) {
            for (int i = 0; i < query_column_count(query); i++) {
                append_value(values, query_value(query, i));
                g_string_append_c(values, ' ');
            }
        }
    }
    return error ? g_strconcat("error: ", error->message, NULL) : g_strdup(g_strchomp(values->str));
}

static void assert_gives(const Fixture *fixture, const char *sql, const char *expected)
{
    g_autofree char *outcome = outcome_of(fixture, sql);
    assert_string_equal(outcome, expected);
}

static void assert_fails(const Fixture *fixture, const char *sql, const char *cause)
{
    g_autofree char *outcome = outcome_of(fixture, sql);
    if (!g_str_has_prefix(outcome, "error: ") || !strstr(outcome, cause))
        fail_msg("%s: expected an error with '%s', got: %s", sql, cause, outcome);
}

static void values_keep_their_types_and_bytes(void **state)
{
    const Fixture *fixture = *state;
    g_autoptr(Query) query = query_open(fixture->path, NULL);
    assert_true(query_prepare(query, "SELECT NULL AS x, 9007199254740993, 0.5, '', x'00ff'", NULL));
    assert_string_equal(query_column_name(query, 0), "x");
    assert_int_equal(query_column_count(query), 5);
    assert_int_equal(query_step(query, NULL), QUERY_ROW);

    const ValueType types[] = {VALUE_NULL, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT, VALUE_BLOB};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        assert_int_equal(query_value(query, i).type, types[i]);
    assert_int_equal(query_value(query, 1).integer, 9007199254740993);
    assert_string_equal(query_value(query, 3).bytes, "");
    assert_int_equal(query_value(query, 4).size, 2);
    assert_memory_equal(query_value(query, 4).bytes, "\0\xff", 2);
    assert_int_equal(query_step(query, NULL), QUERY_DONE);
}

static void percentiles_interpolate(void **state)
{
    assert_gives(*state, "SELECT median(median_ns) FROM timings", "5");
    assert_gives(*state, "SELECT median(median_ns) FROM timings GROUP BY kernel = 'sort'", "2 16");
    assert_gives(*state,
                 "SELECT percentile(median_ns, 0), percentile(median_ns, 25), percentile(median_ns, 100) FROM timings",
                 "1 1.75 16");
    assert_gives(*state, "SELECT median(column1), percentile(column1, 100) FROM (VALUES (1), (2), (1e999))", "2 inf");
}

static void geomean_does_not_overflow(void **state)
{
    assert_gives(*state, "SELECT geomean(median_ns) FROM timings", "4");
    assert_gives(*state, "SELECT geomean(1e300) FROM timings", "1e+300");
    assert_gives(*state, "SELECT geomean(median_ns - 1) FROM timings", "0");
}

static void aggregates_skip_null(void **state)
{
    assert_gives(*state, "SELECT median(nullif(median_ns, 16)), geomean(NULL) FROM timings", "2 NULL");
    assert_gives(*state, "SELECT median(1), percentile(1, 5), geomean(1) FROM timings WHERE 0", "NULL NULL NULL");
}

static void aggregates_work_over_windows(void **state)
{
    assert_gives(*state, "SELECT median(median_ns) OVER (ORDER BY timing_id ROWS 1 PRECEDING) FROM timings",
                 "8 4.5 1.5 9");
    assert_gives(
        *state,
        "SELECT median(nullif(median_ns, 1)) OVER (ORDER BY timing_id ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING) "
        "FROM timings",
        "NULL 8 NULL 2");
}

static void aggregates_refuse_bad_arguments(void **state)
{
    assert_fails(*state, "SELECT median(kernel) FROM timings", "median() needs numbers, not '");
    assert_fails(*state, "SELECT geomean(-1)", "not negative");
    assert_fails(*state, "SELECT percentile(1, 101)", "from 0 to 100");
    assert_fails(*state, "SELECT percentile(1, NULL)", "from 0 to 100");
    assert_fails(*state, "SELECT percentile(1, median_ns) FROM timings", "the same in each row");
}

static void regexp_is_pcre2(void **state)
{
    assert_gives(*state, "SELECT median_ns FROM timings WHERE kernel REGEXP '(?i)(?<=N=)[28]$' ORDER BY 1", "2 8");
    assert_gives(*state, "SELECT count(*) FROM timings WHERE 'sort' REGEXP kernel", "1");
    assert_gives(*state, "SELECT 'µ' REGEXP '^.$', CAST(x'ff61' AS TEXT) REGEXP 'a', '' REGEXP '', NULL REGEXP 'a'",
                 "1 1 1 NULL");
    assert_fails(*state, "SELECT 'a' REGEXP '('", "missing closing parenthesis");
}

static void every_way_of_reading_is_allowed(void **state)
{
    assert_gives(*state, "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 3) SELECT i FROM n",
                 "1 2 3");
    assert_gives(*state, "SELECT value FROM json_each('[4, 5]')", "4 5");
    assert_gives(*state, "SELECT name FROM pragma_table_info('timings') LIMIT 1", "commit_id");
    assert_gives(*state, "PRAGMA integrity_check", "ok");
}

static void nothing_else_is_allowed(void **state)
{
    const Fixture *fixture = *state;
    g_autofree char *vacuum = g_strdup_printf("VACUUM INTO '%s/copy.db'", fixture->folder);
    g_autofree char *attach = g_strdup_printf("ATTACH '%s' AS again", fixture->path);
    const char *const statements[] = {
        "DELETE FROM timing",
        "DELETE FROM timings",
        "DROP VIEW timings",
        "CREATE TEMP TABLE t (x)",
        "BEGIN EXCLUSIVE",
        "PRAGMA user_version = 9",
        vacuum,
        attach,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++)
        assert_fails(fixture, statements[i], "may only read");
    assert_fails(fixture, "SELECT load_extension('absent')", "not authorized");
    assert_gives(fixture, "SELECT count(*) FROM timings", "4");
}

static void there_is_exactly_one_statement(void **state)
{
    assert_gives(*state, "-- first\nSELECT ';' ; ; /* last */", ";");
    assert_fails(*state, "SELECT 1; SELECT 2", "second statement");
    assert_fails(*state, "SELECT 1; DELETE FROM timing", "second statement");
    assert_fails(*state, " -- nothing", "empty");
}

static void assert_unknown(const Fixture *fixture, const char *sql, const char *typed, const char *known,
                           const char *unrelated)
{
    g_autoptr(Query) query = query_open(fixture->path, NULL);
    assert_false(query_prepare(query, sql, NULL));
    const QueryUnknown *unknown = query_unknown(query);
    assert_non_null(unknown);
    assert_string_equal(unknown->typed, typed);
    assert_true(g_strv_contains((const char *const *)unknown->known, known));
    assert_false(g_strv_contains((const char *const *)unknown->known, unrelated));
}

static void an_unknown_name_comes_with_the_known_ones(void **state)
{
    assert_unknown(*state, "SELECT * FROM timmings", "timmings", "timings", "timing_by_series");
    assert_unknown(*state, "SELECT t.kernal FROM timings t", "kernal", "kernel", "verdict");
    assert_unknown(*state, "SELECT \"sed\" FROM runs", "sed", "seed", "kernel");
    assert_unknown(*state, "SELECT medain(1)", "medain", "median", "timings");
}

static void a_missing_or_empty_store_says_how_to_fill_it(void **state)
{
    const Fixture *fixture = *state;
    assert_int_equal(g_remove(fixture->path), 0);
    assert_fails(fixture, "SELECT 1", "perfhunt matrix");
    assert_false(g_file_test(fixture->path, G_FILE_TEST_EXISTS));

    assert_true(g_file_set_contents(fixture->path, "", 0, NULL));
    assert_fails(fixture, "SELECT 1", "perfhunt matrix");
}

static void a_foreign_file_is_named(void **state)
{
    const Fixture *fixture = *state;
    assert_true(g_file_set_contents(fixture->path, "my notes\n", -1, NULL));
    assert_fails(fixture, "SELECT 1", "timings.db: not a perfhunt store");
}

#define QUERY_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        QUERY_TEST(values_keep_their_types_and_bytes),
        QUERY_TEST(percentiles_interpolate),
        QUERY_TEST(geomean_does_not_overflow),
        QUERY_TEST(aggregates_skip_null),
        QUERY_TEST(aggregates_work_over_windows),
        QUERY_TEST(aggregates_refuse_bad_arguments),
        QUERY_TEST(regexp_is_pcre2),
        QUERY_TEST(every_way_of_reading_is_allowed),
        QUERY_TEST(nothing_else_is_allowed),
        QUERY_TEST(there_is_exactly_one_statement),
        QUERY_TEST(an_unknown_name_comes_with_the_known_ones),
        QUERY_TEST(a_missing_or_empty_store_says_how_to_fill_it),
        QUERY_TEST(a_foreign_file_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
