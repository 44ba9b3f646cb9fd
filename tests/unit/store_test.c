#include "store/bisects.h"
#include "store/private.h"

#include <glib/gstdio.h>
#include <math.h>
#include <setjmp.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

typedef struct {
    char *folder, *path;
} Fixture;

static int set_up(void **state)
{
    Fixture *fixture = *state = g_new(Fixture, 1);
    fixture->folder = g_dir_make_tmp("perfhunt-store-XXXXXX", NULL);
    fixture->path = g_build_filename(fixture->folder, "timings.db", NULL);
    return 0;
}

/* Fails if a test leaves anything but the store behind, such as a journal. */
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

static int append_row(void *rows, int count, char **values, G_GNUC_UNUSED char **names)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(rows, "%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
    return 0;
}

/* Runs `sql` as the stock shell would, without any of perfhunt's functions. */
static void assert_rows(const Fixture *fixture, const char *sql, const char *expected)
{
    sqlite3 *handle;
    g_autoptr(GString) rows = g_string_new(NULL);
    assert_int_equal(sqlite3_open(fixture->path, &handle), SQLITE_OK);
    if (sqlite3_exec(handle, sql, append_row, rows, NULL) != SQLITE_OK)
        fail_msg("%s", sqlite3_errmsg(handle));
    sqlite3_close(handle);
    assert_string_equal(rows->str, expected);
}

static void assert_names_file_and_cause(const Fixture *fixture, const GError *error, const char *cause)
{
    const char *message = error ? error->message : "no error";
    if (!g_str_has_prefix(message, fixture->path) || !strstr(message, cause))
        fail_msg("expected the path and '%s' in: %s", cause, message);
}

static char *file_digest(const char *path)
{
    g_autofree char *bytes = NULL;
    size_t size;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, size);
}

static void assert_refused_untouched(const Fixture *fixture, const char *cause)
{
    g_autofree char *before = file_digest(fixture->path);
    g_autoptr(GError) error = NULL;
    assert_null(store_open(fixture->path, &error));
    assert_names_file_and_cause(fixture, error, cause);
    g_autofree char *after = file_digest(fixture->path);
    assert_string_equal(before, after);
}

static const StoreRun a_run = {"matrix", "perfhunt matrix", "0.1", UINT32_MAX};

static Store *open_with_run(const Fixture *fixture)
{
    Store *store = store_open(fixture->path, NULL);
    assert_non_null(store);
    assert_true(store_run_begin(store, &a_run, NULL));
    return store;
}

static StoreTiming timing_of(const char *commit_id, double median_ns)
{
    return (StoreTiming){
        .host = "box",
        .cpu = "Zen",
        .commit_id = commit_id,
        .subject = "Say 'hi'",
        .committed_at = 1700000000,
        .branch = "main",
        .suite = "codec",
        .kernel = "argmin/n=8",
        .cc = "gcc",
        .cc_version = "12.2",
        .flags = "-O2",
        .target = "native",
        .target_meaning = "znver3",
        .env = "A=1",
        .identity = "1d",
        .status = "ok",
        .median_ns = median_ns,
        .low_ns = median_ns - 1,
        .high_ns = median_ns + 1,
        .ratio_to_anchor = 1.25,
        .work = 64,
        .work_unit = "bytes",
    };
}

static void add_timings(Store *store, const StoreTiming *timings, size_t count)
{
    StoreContest contest = {.purpose = "matrix", .timings = timings, .timing_count = count};
    assert_true(store_contest_add(store, &contest, NULL));
}

static void a_new_store_is_stamped_and_its_views_work(void **state)
{
    store_close(open_with_run(*state));
    assert_rows(*state, "PRAGMA application_id; PRAGMA user_version; PRAGMA journal_mode", "1346917204\n1\ndelete\n");
    assert_rows(*state, "SELECT * FROM timings, samples, comparisons, bisects", "");
    assert_rows(*state, "SELECT group_concat(name, ' ') FROM pragma_table_info('timings') WHERE cid < 19",
                "commit_id committed_at branch dirty host cpu suite kernel cc cc_version flags target status "
                "median_ns low_ns high_ns ratio_to_anchor run_id measured_at\n");
}

static void missing_folders_are_made(void **state)
{
    const Fixture *fixture = *state;
    g_autofree char *inner = g_build_filename(fixture->path, "inner.db", NULL);
    store_close(store_open(inner, NULL));
    assert_int_equal(g_remove(inner), 0);
}

static void a_run_has_no_end_until_it_is_ended(void **state)
{
    store_close(open_with_run(*state));
    g_autoptr(Store) ended = open_with_run(*state);
    assert_true(store_run_end(ended, 3, NULL));
    assert_rows(*state,
                "SELECT run_id, command, arguments, version, seed, ended_at >= started_at, exit_status FROM runs",
                "1|matrix|perfhunt matrix|0.1|4294967295|NULL|NULL\n2|matrix|perfhunt matrix|0.1|4294967295|1|3\n");
}

static void a_timing_reads_back_with_its_samples(void **state)
{
    g_autoptr(Store) store = open_with_run(*state);
    StoreTiming timing = timing_of("aa", 10.5);
    timing.samples = (StoreSample[]){{0, -1, 5000000000, 10.25}, {1, 0, 7, 10.75}};
    timing.sample_count = 2;
    add_timings(store, &timing, 1);

    assert_rows(*state, "SELECT commit_id, committed_at, subject, branch, dirty, host, cpu, suite, kernel FROM timings",
                "aa|2023-11-14T22:13:20Z|Say 'hi'|main|0|box|Zen|codec|argmin/n=8\n");
    assert_rows(*state, "SELECT cc, cc_version, flags, target, target_meaning, env, identity, purpose FROM timings",
                "gcc|12.2|-O2|native|znver3|A=1|1d|matrix\n");
    assert_rows(*state,
                "SELECT status, median_ns, low_ns, high_ns, ratio_to_anchor, work, work_unit, run_id, "
                "measured_at LIKE '2___-__-__T__:__:__Z' FROM timings",
                "ok|10.5|9.5|11.5|1.25|64.0|bytes|1|1\n");
    assert_rows(*state, "SELECT kernel, round, layout, calls, ns FROM samples ORDER BY round",
                "argmin/n=8|0|NULL|5000000000|10.25\nargmin/n=8|1|0|7|10.75\n");
}

static void what_is_unknown_is_null_and_names_are_kept_once(void **state)
{
    g_autoptr(Store) store = open_with_run(*state);
    StoreTiming timing = {.kernel = "k", .status = "crashed", .detail = "SIGSEGV", .median_ns = NAN};
    add_timings(store, &timing, 1);
    add_timings(store, &timing, 1);
    assert_rows(
        *state,
        "SELECT count(*), commit_id, committed_at, cc, status, detail, median_ns FROM timings GROUP BY series_id",
        "2|NULL|NULL|NULL|crashed|SIGSEGV|NULL\n");
}

static void a_comparison_joins_its_two_timings(void **state)
{
    g_autoptr(Store) store = open_with_run(*state);
    StoreTiming timings[] = {timing_of("bb", 20), timing_of("aa", 10)};
    add_timings(store, timings, 1);
    StoreComparison comparison = {1, 0, "slower", 2, 1.5, INFINITY};
    assert_true(store_contest_add(store, &(StoreContest){"compare", timings, 2, &comparison, 1, NULL, NULL}, NULL));
    assert_rows(*state,
                "SELECT baseline_commit_id, commit_id, baseline_median_ns, median_ns, verdict, ratio, low, high, "
                "purpose FROM comparisons",
                "aa|bb|10.0|20.0|slower|2.0|1.5|Inf|compare\n");
}

static void a_contest_is_added_whole_or_not_at_all(void **state)
{
    g_autoptr(Store) store = open_with_run(*state);
    assert_rows(*state,
                "CREATE TRIGGER refuse BEFORE INSERT ON timing WHEN new.median_ns = 20 "
                "BEGIN SELECT raise(ABORT, 'no room'); END",
                "");
    StoreTiming timings[] = {timing_of("aa", 10), timing_of("bb", 20)};
    g_autoptr(GError) error = NULL;
    assert_false(store_contest_add(store, &(StoreContest){.timings = timings, .timing_count = 2}, &error));
    assert_names_file_and_cause(*state, error, "no room");

    add_timings(store, timings, 1);
    assert_rows(*state, "SELECT count(*) FROM contest; SELECT commit_id FROM timings", "1\naa\n");
}

static void a_bisect_lists_its_culprits_in_order(void **state)
{
    g_autoptr(Store) store = open_with_run(*state);
    StoreTiming timing = timing_of("bb", 20);
    add_timings(store, &timing, 1);
    StoreCulprit culprits[] = {
        {"commit", "bb", "codec", "k", "gcc", "-O2", "native", 4, 3, 5, 0.75},
        {"range", "cc dd", "codec", "j", "clang", "", "", 2, 1.5, 2.5, 0.25},
    };
    assert_true(store_bisect_add(store, &(StoreBisect){"v1", "v2", "found", 6, culprits, 2}, NULL));
    assert_true(store_bisect_add(store, &(StoreBisect){"v2", "v3", "none", 2, NULL, 0}, NULL));

    assert_rows(*state, "SELECT good, bad, verdict, builds, rank, kind, culprit, subject FROM bisects ORDER BY 1, rank",
                "v1|v2|found|6|1|commit|bb|Say 'hi'\n"
                "v1|v2|found|6|2|range|cc dd|NULL\n"
                "v2|v3|none|2|NULL|NULL|NULL|NULL\n");
    assert_rows(*state, "SELECT suite, kernel, cc, flags, target, ratio, low, high, share FROM bisects WHERE rank = 1",
                "codec|k|gcc|-O2|native|4.0|3.0|5.0|0.75\n");
}

static void append_reading(const StoreReading *reading, void *seen)
{
    g_string_append_printf(seen, "%s %g %g; ", reading->step, reading->log_ratio, reading->standard_error);
}

static void the_latest_reading_of_each_step_is_visited(void **state)
{
    g_autoptr(Store) earlier = open_with_run(*state);
    assert_true(store_reading_add(earlier, "s", &(StoreReading){"aa", 0.5, 0.1}, NULL));
    assert_true(store_reading_add(earlier, "s", &(StoreReading){"bb", 0.7, NAN}, NULL));
    g_autoptr(Store) later = open_with_run(*state);
    assert_true(store_reading_add(later, "s", &(StoreReading){"aa", 0.25, 0.01}, NULL));
    assert_true(store_reading_add(later, "other", &(StoreReading){"aa", 9, 9}, NULL));

    g_autoptr(GString) seen = g_string_new(NULL);
    assert_true(store_readings_visit(later, "s", append_reading, seen, NULL));
    assert_string_equal(seen->str, "bb 0.7 nan; aa 0.25 0.01; ");
}

static void append_time(int64_t series, const char *commit_id, double median_ns, void *seen)
{
    g_string_append_printf(seen, "%d %s %g; ", (int)series, commit_id, median_ns);
}

static void times_are_the_least_clean_medians_of_this_host(void **state)
{
    g_autoptr(Store) store = open_with_run(*state);
    StoreTiming timings[] = {timing_of("aa", 12), timing_of("aa", 30), timing_of("aa", 10), timing_of("bb", 20),
                             timing_of("bb", 1),  timing_of("bb", 2),  timing_of("bb", 3),  timing_of(NULL, 4)};
    timings[1].flags = "-O0";
    timings[4].dirty = true;
    timings[5].status = "wrong-result";
    timings[6].cpu = "Xeon";
    add_timings(store, timings, G_N_ELEMENTS(timings));

    g_autoptr(GString) seen = g_string_new(NULL);
    assert_true(store_times_visit(store, "box", "Zen", "time", append_time, seen, NULL));
    assert_string_equal(seen->str, "1 aa 10; 1 bb 20; 2 aa 30; ");
}

static void a_file_that_is_no_database_is_refused(void **state)
{
    const Fixture *fixture = *state;
    const char *const contents[] = {"my notes, which are not a database\n", "x"};
    for (size_t i = 0; i < G_N_ELEMENTS(contents); i++) {
        assert_true(g_file_set_contents(fixture->path, contents[i], -1, NULL));
        assert_refused_untouched(fixture, "not a perfhunt store");
    }
}

static void a_folder_is_refused(void **state)
{
    const Fixture *fixture = *state;
    assert_int_equal(g_mkdir(fixture->path, 0700), 0);
    g_autoptr(GError) error = NULL;
    assert_null(store_open(fixture->path, &error));
    assert_names_file_and_cause(fixture, error, "not a regular file");
}

static void a_foreign_database_is_refused(void **state)
{
    assert_rows(*state, "CREATE TABLE recipes (name)", "");
    assert_refused_untouched(*state, "another program's");
    assert_rows(*state, "DROP TABLE recipes; PRAGMA application_id = 7; PRAGMA user_version = 1", "");
    assert_refused_untouched(*state, "another program's");
}

static void a_newer_store_is_refused(void **state)
{
    store_close(open_with_run(*state));
    assert_rows(*state, "PRAGMA user_version = 99", "");
    assert_refused_untouched(*state, "newer perfhunt");
}

static void a_truncated_store_is_refused(void **state)
{
    const Fixture *fixture = *state;
    store_close(open_with_run(fixture));
    assert_int_equal(truncate(fixture->path, 6000), 0);
    assert_refused_untouched(fixture, "damaged");
}

static void a_read_only_store_is_refused(void **state)
{
    const Fixture *fixture = *state;
    store_close(open_with_run(fixture));
    assert_int_equal(g_chmod(fixture->path, 0444), 0);
    assert_int_equal(g_chmod(fixture->folder, 0755), 0);

    /* Permissions do not bind root. */
    enum { NOBODY = 65534 };
    uid_t user = geteuid();
    if (user == 0 && seteuid(NOBODY) != 0)
        skip();
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(fixture->path, &error);
    assert_int_equal(seteuid(user), 0);
    assert_null(store);
    assert_names_file_and_cause(fixture, error, "read-only");
}

static void a_locked_store_says_so_and_works_once_released(void **state)
{
    g_autoptr(Store) holder = open_with_run(*state);
    g_autoptr(Store) store = open_with_run(*state);
    sqlite3_busy_timeout(store->database->handle, 1);

    Transaction *lock = transaction_begin(holder->database, NULL);
    g_autoptr(GError) error = NULL;
    assert_false(store_contest_add(store, &(StoreContest){0}, &error));
    assert_names_file_and_cause(*state, error, "locked");

    transaction_end(lock);
    assert_true(store_contest_add(store, &(StoreContest){0}, NULL));
}

/* Starts when the other end of `gate` is closed. */
static bool write_as_child(const char *path, int gate)
{
    char byte;
    if (read(gate, &byte, 1) != 0)
        return false;
    StoreTiming timing = timing_of("aa", 10);
    g_autoptr(Store) store = store_open(path, NULL);
    return store && store_run_begin(store, &a_run, NULL) &&
           store_contest_add(store, &(StoreContest){.timings = &timing, .timing_count = 1}, NULL);
}

static void several_processes_create_one_store(void **state)
{
    const Fixture *fixture = *state;
    int gate[2];
    pid_t children[6];
    assert_int_equal(pipe(gate), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(children); i++) {
        children[i] = fork();
        assert_true(children[i] >= 0);
        if (children[i] == 0) {
            close(gate[1]);
            _exit(!write_as_child(fixture->path, gate[0]));
        }
    }
    close(gate[0]);
    close(gate[1]);

    for (size_t i = 0; i < G_N_ELEMENTS(children); i++) {
        int status;
        assert_int_equal(waitpid(children[i], &status, 0), children[i]);
        assert_int_equal(status, 0);
    }
    assert_rows(fixture, "SELECT count(DISTINCT run_id), count(DISTINCT series_id) FROM timings", "6|1\n");
}

#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_new_store_is_stamped_and_its_views_work),
        STORE_TEST(missing_folders_are_made),
        STORE_TEST(a_run_has_no_end_until_it_is_ended),
        STORE_TEST(a_timing_reads_back_with_its_samples),
        STORE_TEST(what_is_unknown_is_null_and_names_are_kept_once),
        STORE_TEST(a_comparison_joins_its_two_timings),
        STORE_TEST(a_contest_is_added_whole_or_not_at_all),
        STORE_TEST(a_bisect_lists_its_culprits_in_order),
        STORE_TEST(the_latest_reading_of_each_step_is_visited),
        STORE_TEST(times_are_the_least_clean_medians_of_this_host),
        STORE_TEST(a_file_that_is_no_database_is_refused),
        STORE_TEST(a_folder_is_refused),
        STORE_TEST(a_foreign_database_is_refused),
        STORE_TEST(a_newer_store_is_refused),
        STORE_TEST(a_truncated_store_is_refused),
        STORE_TEST(a_read_only_store_is_refused),
        STORE_TEST(a_locked_store_says_so_and_works_once_released),
        STORE_TEST(several_processes_create_one_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
