/* The harnesses' readers. pattern_test.c has the user's own pattern, and what all readers share. */
#include "tests/support/reading.h"

#include <regex.h>
#include <setjmp.h>

#include <cmocka.h>

#define ZERO                                                                                                           \
    "!the harness printed a time of zero or less: the work was optimised away, or is too short for the digits printed"
#define WRAPPED "a rather long benchmark name that has to wrap over more than one line of the table"
#define RULE "-------------------------------------------------------------------------------\n"
#define DOTS "...............................................................................\n"

typedef struct {
    const char *harness, *input, *expected;
} Example;

/* The inputs are files in tests/samples. */
static const Example SAMPLES[] = {
    {"google-benchmark", "gbench-1.7.1-console.txt",
     "BM_sum/64/repeats:2=34.05; BM_nan" ZERO "; BM_t<int, unsigned long>/100=57.9; BM_t<int, unsigned long>/1000=595; "
     "BM_err!ERROR OCCURRED: 'no input'"},
    {"google-benchmark", "gbench-1.9.5-console.txt",
     "BM_sum/64/repeats:2=30.95; BM_nan=1; BM_t<int, unsigned long>/100=86.6; BM_t<int, unsigned long>/1000=410; "
     "BM_err!ERROR OCCURRED: 'no input'; BM_skip!SKIPPED: 'needs avx'"},
    {"google-benchmark", "gbench-1.7.1.json",
     "BM_sum/64/repeats:2=34.01894085; BM_nan=0.3822623519; BM_t<int, unsigned long>/100=57.89292671; "
     "BM_t<int, unsigned long>/1000=595.2955675; BM_err!ERROR OCCURRED: 'no input'"},
    {"google-benchmark", "gbench-1.9.5.json",
     "BM_sum/64/repeats:2=30.92517329; BM_nan=0.5346798938; BM_t<int, unsigned long>/100=86.62786162; "
     "BM_t<int, unsigned long>/1000=410.2912335; BM_err!ERROR OCCURRED: 'no input'; BM_skip!SKIPPED: 'needs avx'"},
    {"hyperfine", "hyperfine-1.15-console.txt", "sleep 0.001=4200000; sleep 0.002=4300000"},
    {"hyperfine", "hyperfine-1.15.json", "sleep 0.001=4521814; sleep 0.002=3002668"},
    {"hyperfine", "hyperfine-1.15-onerun-failed.json", "false!the command exited with status 1"},
    {"go", "go-bench.txt",
     "BenchmarkAlloc/size=64=26.41 1 64; BenchmarkTiny=0.51 0 0; BenchmarkPrints=41.57 0 0; "
     "BenchmarkFail!FAIL: a_test.go:8: boom"},
    {"go", "go-bench-onecpu-verbose.txt", "BenchmarkAlloc/size=64=22.88"},
    {"criterion", "criterion.reconstructed.txt", "sum 100=41.377; tiny=0.31208; parse/a long benchmark name/4096=4020"},
    {"criterion", "criterion-bencher.reconstructed.txt", "sum 100=41; parse/a long benchmark name/4096=4020"},
    {"criterion", "criterion-sample.reconstructed.json", "1=41.39666667"},
    {"libtest", "rust-libtest.txt", "m::tiny=0.24; sum_big=4817.8"},
    {"catch2", "catch2-console.txt", "sum 100=41.5427; " WRAPPED "=4803.4"},
    {"catch2", "catch2-console-no-analysis.txt", "sum 100=41.1279; " WRAPPED "=4763.15"},
    {"catch2", "catch2.xml", "sum 100=41.6598; " WRAPPED "=4776.88"},
    {"nanobench", "nanobench-console.txt",
     "sum 100=25.13; sum 20000=5010.13; noisy=160; base=0.2776165859; in us=1250"},
    {"nanobench", "nanobench.json", "base=0.2776165859"},
    {"pytest-benchmark", "pytest-benchmark-console.txt", "test_sum[100]=901; test_sum[100000]=487832.5"},
    {"pytest-benchmark", "pytest-benchmark.json", "test_sum[100]=901.0000213; test_sum[100000]=487832.5"},
    {"pyperf", "pyperf-console.txt", "sum100=340"},
    {"pyperf", "pyperf.json", "sum100=340.16"},
    {"timeit", "python-timeit.txt", "1=456; 2=1190000; 3=8370; 4=200"},
    {"benchmarktools", "julia-benchmarktools.txt",
     "1=22514 0 0; 2=3686 3 400076.8; 3=11.91 3 96; 4=22689 0 0; 5=22694 0 0; 6=22689 0 0; 7=22488; 8=22488; "
     "sum=21792; sub/(\"copy\", 1)=5018; 9=22533; 10=12230000 151 406840.32"},
    {"benchmarktools", "julia-benchmarktools-old.reconstructed.txt", "1=1104 1 8130.56"},
    {"chairmarks", "julia-chairmarks.txt",
     "1=22173 0 0; 2=288.623 2 928; 3=1.611 0 0; 4=22664 0 0; 5=153559 3 401408; 6=11216000 18 800; 7=22714 0 0; "
     "8=216623 0 0; 9=22444 0 0; 10=23172 0 0"},
    {"mojo", "mojo-report.reconstructed.txt", "1=2500; 2=3250000"},
    {"mojo", "mojo-24-report.reconstructed.txt", "1=215000"},
    {"mojo", "mojo-bench-table.reconstructed.txt", "sum/input_id:1024=1250; copy=3250000"},
};

static const Example OTHER_FORMS[] = {
    {"google-benchmark", "a_mean 9 ns 9 ns 3\na_median 7 ns 7 ns 3\na_stddev 1 ns 1 ns 3\n", "a=7"},
    {"google-benchmark", "running_mean 9 ns 9 ns 3\nrolling_median 7 ns 7 ns 3000\n",
     "running_mean=9; rolling_median=7"},
    {"google-benchmark",
     "{\"name\": \"a_mean\", \"run_name\": \"a\", \"aggregate_name\": \"mean\", \"real_time\": 9, \"time_unit\": "
     "\"s\"},"
     "{\"name\": \"a_median\", \"run_name\": \"a\", \"aggregate_name\": \"median\", \"real_time\": 7, \"time_unit\": "
     "\"s\"}",
     "a=7000000000"},
    {"google-benchmark",
     "a 1.23 us 1.23 us 10\n{\"name\": \"a\", \"real_time\": 1.2345, \"time_unit\": \"us\", \"allocs_per_iter\": 2}",
     "a=1234.5 2 nan"},
    {"google-benchmark",
     "{\"name\": \"a\\\"\\u00e9\\n\", \"real_time\": 2, \"time_unit\": \"ns\", \"real_time\": 5, \"name\": 1}"
     "[log] {{ it's \"odd\n,\n{\"name\": \"b\", \"real_time\": NaN, \"time_unit\": \"ns\"}",
     "a\"é =2; b!the harness printed no number for it"},
    {"google-benchmark",
     "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,error_occurred,error_"
     "message\n"
     "\"f<a, b>\",100,1.5e+03,1400,ns,,,,,\n\"g\",,,,,,,,true,\"no input\"\n",
     "f<a, b>=1500; g!no input"},
    {"google-benchmark",
     "{\"name\": \"a\", \"real_time\": 2, \"time_unit\": \"us\"}, {\"name\": \"b\", \"real_time\": 2,", "a=2000"},
    {"hyperfine",
     "Benchmark #1: a\n  Time (abs ≡):        1.002 s      [User: 0.0 s]\nBenchmark 2: b\n"
     "  Time (mean ± σ):     3.0 µs ±   1.0 µs\n \n  Warning: Ignoring non-zero exit code.\n"
     "Benchmark 3: c\n  Time (mean ± σ):       0.0 ms ±   0.0 ms\n",
     "a=1002000000; b!Ignoring non-zero exit code; c" ZERO},
    {"go", "BenchmarkA-8 \t10\t 5 ns/op\nBenchmarkA-8 \t10\t 9 ns/op\nBenchmarkA-8 \t10\t 6 ns/op\n", "BenchmarkA=6"},
    {"go", "BenchmarkA \t10\t 5 ns/op\nBenchmarkA-2 \t10\t 3 ns/op\n", "BenchmarkA=5; BenchmarkA-2=3"},
    {"go", "BenchmarkA/n-1-2 \t10\t 5 ns/op\nBenchmarkA/n-64-2 \t10\t 7 ns/op\n",
     "BenchmarkA/n-1=5; BenchmarkA/n-64=7"},
    {"go", "pkg: x\nBenchmarkA-2 \t10\t 5 ns/op\nBenchmarkB-2 \t10\t 6 ns/op\npkg: y\nBenchmarkA-2 \t10\t 7 ns/op\n",
     "x/BenchmarkA=5; BenchmarkB=6; y/BenchmarkA=7"},
    {"go", "BenchmarkA-2 \t10\t 5 ns/op\nBenchmarkA-2 \t--- FAIL: BenchmarkA\n", "BenchmarkA!FAIL"},
    {"go", "--- FAIL: BenchmarkA\nBenchmarkB\n    a_test.go:7: no\n--- SKIP: BenchmarkB\n",
     "BenchmarkA!FAIL; BenchmarkB!SKIP"},
    {"catch2",
     "benchmark name  samples  iterations  mean\n" RULE "averyveryverylongnamewithoutanyspa-\nces    3   4   2 ns\n",
     "averyveryverylongnamewithoutanyspaces=2"},
    {"criterion", "Benchmarking a: Analyzing\na       time:   [999.0 us 1.0010 ms 1.1 ms]\n", "a=1001000"},
    {"libtest", "test a ... hello\nbench:  1,200 ns/iter (+/- 3)\ntest b ... FAILED\n", "a=1200; b!FAILED"},
    {"libtest", "{ \"type\": \"bench\", \"name\": \"a\", \"median\": 12.5, \"deviation\": 1 }\n", "a=12.5"},
    {"catch2",
     RULE "one\n" RULE "a.cc:1\n" DOTS "benchmark name  samples  iterations  mean\n" RULE "f 1 2     10   4   1.5 m\n"
          "g         Benchmark failed (boom)\n" RULE "two\n  inner\n" RULE "a.cc:9\n" DOTS
          "benchmark name  samples  iterations  mean\n" RULE "f 1 2     10   4   2 ns\n",
     "one/f 1 2=9e+10; g!Benchmark failed (boom); two/inner/f 1 2=2"},
    {"catch2",
     "<TestCase name=\"t\">\n<Section name=\"s\">\n<BenchmarkResults name=\"f&lt;&amp;lt;\">\n<mean value=\"1e+06\"/>\n"
     "</Section>\n<BenchmarkResults name=\"f&lt;&amp;lt;\">\n<failed message=\"boom\"/>\n",
     "t/s/f<&lt;=1000000; t/f<&lt;!Benchmark failed: boom"},
    {"nanobench",
     "| complexityN | ns/op | op/s | err% | ins/op | total | x\n| 10 | 5.00 | 200,000,000.00 | 0% | 9 | 0.01 | `a|b`\n"
     "| - | - | - | - | - | - | :boom: `c` (iterations overflow. Maybe your code got optimized away?)\n",
     "a|b=5; c!iterations overflow. Maybe your code got optimized away?"},
    {"pytest-benchmark",
     "Name (time in us)  Min  Mean  OPS (Kops/s)\n-----\ntest_a[x (1) 2]  1.0  2.5  400.0\n-----\n=== summary ===\n"
     "FAILED t.py::TestB::test_b[1] - ValueError: 1 2 3\n",
     "test_a[x (1) 2]=2500; test_b[1]!FAILED"},
    {"pytest-benchmark",
     "{\"benchmarks\": [{\"name\": \"t\", \"fullname\": \"a.py::t\", \"params\": {\"name\": \"x\", \"median\": 3},"
     "\"stats\": {\"median\": 1e-9}}, {\"name\": \"t\", \"fullname\": \"b.py::t\", \"stats\": {\"median\": 2e-9}}]}",
     "a.py/t=1; b.py/t=2"},
    {"pyperf",
     "{\"benchmarks\":[{\"metadata\":{\"name\":\"a\"},\"runs\":[{\"warmups\":[[1,9]]},{\"values\":[1e-9,3e-9]}]},"
     "{\"metadata\":{\"name\":\"b\"},\"runs\":[{\"values\":[5e-9]}]}],\"metadata\":{\"unit\":\"second\"}}",
     "a=2; b=5"},
    {"timeit", "5 loops, best of 5: 1.5 sec per loop\n2 µs ± 1 ns per loop (mean ± std. dev. of 7 runs)\n",
     "1=1500000000; 2=2000"},
    {"benchmarktools", "sum 1 2:   1.5 ms (1 allocation: 16 bytes)\n0.4999\n  2.5 seconds (1.5 k allocations: 1 MiB)\n",
     "sum 1 2=1500000 1 16; 1=2500000000 1500 1048576"},
    {"benchmarktools", "a: Trial(1.0 ns)\n  0.000002 seconds\n", "a=1; 1=2000 0 0"},
    {"chairmarks", "sum: 2.5 ns (0.02 allocs: 1.600 bytes)\n0 ns\n<0.001 ns\n", "sum=2.5 0.02 1.6; 1" ZERO "; 2" ZERO},
    {"chairmarks",
     "(Benchmark: 9 samples with variable evaluations\n min    1 ns\n median 2 ns\n max    3 ns, Benchmark: 9 samples\n"
     " min    4 ns\n median 5 ns (1 allocs: 8 bytes)\n max    6 ns)\n(Sample(time=1.0e-9), Sample(time=2.0e-9, "
     "allocs=1, bytes=8))\n",
     "1=2 0 0; 2=5 1 8; 3=1 0 0; 4=2 1 8"},
    {"mojo", "name,met (ms),iters,DataMovement (GB/s)\n\"f[1,2]\",0.5,10,N/A\n\"g\",N/A,10,N/A\n",
     "f[1,2]=500000; g!the harness printed no number for it"},
};

static char *load(const char *sample)
{
    g_autofree char *path = g_build_filename("tests", "samples", sample, NULL);
    char *text;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        fail_msg("cannot read %s; run this from the top of the repository", path);
    return text;
}

static void expect(const Example *example, const char *text, GRand *random)
{
    g_autoptr(Format) format = format_new(example->harness, NULL, NULL);
    g_autofree char *found = reading_of(format, NULL, text, strlen(text), random);
    if (!g_str_equal(found, example->expected))
        fail_msg("%s\ngives    %s\ninstead of %s", example->input, found, example->expected);
}

static void test_every_sample_gives_its_values(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SAMPLES); i++) {
        g_autofree char *text = load(SAMPLES[i].input);
        expect(&SAMPLES[i], text, NULL);
    }
}

static void test_other_forms(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(OTHER_FORMS); i++)
        expect(&OTHER_FORMS[i], OTHER_FORMS[i].input, NULL);
}

static char *disguise(const char *text, GRand *random)
{
    static const char *const ESCAPES[] = {"\33[1;32m", "\33[m", "\33(B", "\33[2K", "\33]8;;x\33\\", "\33]0;title\a"};
    GString *disguised = g_string_new("\xff\xfe noise \xc3\n");
    bool has_returns = g_rand_boolean(random);
    for (const char *c = text; *c; c++) {
        if (g_rand_int_range(random, 0, 20) == 0)
            g_string_append(disguised, ESCAPES[g_rand_int_range(random, 0, G_N_ELEMENTS(ESCAPES))]);
        if (*c == '\n' && has_returns)
            g_string_append_c(disguised, '\r');
        g_string_append_c(disguised, *c);
    }
    return g_string_free(disguised, FALSE);
}

static void test_cuts_colours_and_line_ends_change_nothing(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(SAMPLES); i++) {
        g_autofree char *text = load(SAMPLES[i].input);
        for (int trial = 0; trial < 20; trial++) {
            g_autofree char *disguised = disguise(text, random);
            expect(&SAMPLES[i], disguised, random);
        }
    }
}

static void test_the_wrong_reader_finds_nothing(void **state G_GNUC_UNUSED)
{
    g_autofree const char **names = format_names();
    for (const char **name = names; *name; name++) {
        g_autoptr(Format) format = format_new(*name, NULL, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(SAMPLES); i++) {
            bool is_its_own = g_str_equal(*name, SAMPLES[i].harness);
            /* These share forms: Criterion imitates libtest, and any line that ends in a time could be Chairmarks'. */
            if (is_its_own || g_str_equal(*name, "chairmarks") || strstr(SAMPLES[i].input, "bencher") ||
                strstr(SAMPLES[i].input, "libtest"))
                continue;
            g_autofree char *text = load(SAMPLES[i].input);
            g_autofree char *found = reading_of(format, NULL, text, strlen(text), NULL);
            if (!g_str_has_prefix(found, "error: there is no "))
                fail_msg("%s finds in %s: %s", *name, SAMPLES[i].input, found);
        }
    }
}

static void test_an_unknown_harness_lists_the_known(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    assert_null(format_new("gbench", NULL, &error));
    assert_non_null(
        strstr(error->message, "no reader 'gbench'; give a pattern, or one of: google-benchmark, hyperfine"));
}

static void test_only_google_benchmark_is_steered(void **state G_GNUC_UNUSED)
{
    g_autoptr(Format) google = format_new("google-benchmark", NULL, NULL);
    g_autoptr(Format) go = format_new("go", NULL, NULL);
    g_auto(GStrv) all = format_environment(google, NULL, 0.005);
    g_auto(GStrv) none = format_environment(go, "BenchmarkA", 0.005);
    g_autofree char *joined = g_strjoinv(" ", all);
    assert_string_equal(joined, "BENCHMARK_FORMAT=json BENCHMARK_MIN_TIME=0.005");
    assert_true(format_can_select(google));
    assert_false(format_can_select(go));
    assert_null(*none);
}

static double own_ns_of(const char *name, double blocked_ns)
{
    g_autofree char *json = g_strdup_printf(
        "{\"name\": \"%s\", \"iterations\": 100, \"real_time\": 9, \"cpu_time\": 2, \"time_unit\": \"us\"}", name);
    g_autoptr(Format) format = format_new("google-benchmark", NULL, NULL);
    g_autoptr(Reader) reader = reader_new(format, NULL);
    reader_feed(reader, json, strlen(json));
    g_autoptr(GArray) results = reader_finish(reader, NULL);
    return result_own_ns(&g_array_index(results, Result, 0), blocked_ns);
}

static void test_lost_time_is_taken_out_but_sleep_is_not(void **state G_GNUC_UNUSED)
{
    assert_true(own_ns_of("f", 0) == 2000);
    assert_true(own_ns_of("f", 300000) == 5000);
    assert_true(own_ns_of("f", 1e9) == 9000);
    assert_true(own_ns_of("f/manual_time", 0) == 9000);
}

static void test_the_filter_selects_one_name(void **state G_GNUC_UNUSED)
{
    static const char *const NAMES[] = {"f/1",    "f/10", "gf/1", "f.1", "f<int*, a[2]>", "-f",
                                        "f(a|b)", "fa",   "f+",   "ff",  "^f$\\{1}?"};
    g_autoptr(Format) format = format_new("google-benchmark", NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        g_auto(GStrv) settings = format_environment(format, NAMES[i], 1);
        regex_t filter;
        assert_int_equal(regcomp(&filter, g_environ_getenv(settings, "BENCHMARK_FILTER"), REG_EXTENDED | REG_NOSUB), 0);
        for (size_t j = 0; j < G_N_ELEMENTS(NAMES); j++)
            assert_int_equal(regexec(&filter, NAMES[j], 0, NULL, 0) == 0, i == j);
        regfree(&filter);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_sample_gives_its_values),
        cmocka_unit_test(test_other_forms),
        cmocka_unit_test(test_cuts_colours_and_line_ends_change_nothing),
        cmocka_unit_test(test_the_wrong_reader_finds_nothing),
        cmocka_unit_test(test_an_unknown_harness_lists_the_known),
        cmocka_unit_test(test_only_google_benchmark_is_steered),
        cmocka_unit_test(test_lost_time_is_taken_out_but_sleep_is_not),
        cmocka_unit_test(test_the_filter_selects_one_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
