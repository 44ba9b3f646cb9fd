/* The user's own pattern, and what all readers share: units, names, repetitions and limits. */
#include "tests/support/reading.h"

#include <malloc.h>
#include <setjmp.h>

#include <cmocka.h>

#define USUAL "(?<kernel>\\w+): (?<value>[\\d.]+) (?<unit>\\w+)"
#define ANY "^(?<kernel>.+): (?<value>\\S+) (?<unit>.+)$"

static char *read_with(const char *pattern, char *const *names, const char *text)
{
    g_autoptr(Format) format = format_new(NULL, pattern, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    char *whole = reading_of(format, names, text, strlen(text), NULL);
    g_autofree char *cut = reading_of(format, names, text, strlen(text), random);
    assert_string_equal(whole, cut);
    return whole;
}

static void expect(const char *pattern, const char *text, const char *expected)
{
    g_autofree char *found = read_with(pattern, NULL, text);
    assert_string_equal(found, expected);
}

static void expect_error(const char *pattern, const char *text, const char *part)
{
    g_autofree char *found = read_with(pattern, NULL, text);
    if (!g_str_has_prefix(found, "error: ") || !strstr(found, part))
        fail_msg("no '%s' in: %.500s", part, found);
}

static void test_times(void **state G_GNUC_UNUSED)
{
    expect(USUAL, "a: 2 ps\nb: 2 ns\nc: 2 us\nd: 2 \xc2\xb5s\ne: 2 \xce\xbcs\nf: 2 ms\ng: 2 s\nh: 2 Seconds\ni: 2 min",
           "a=0.002; b=2; c=2000; d=2000; e=2000; f=2000000; g=2000000000; h=2000000000; i=1.2e+11");
    expect(ANY, "a: 1,234,567.5 ns/op\nb: 1.5E-3 usec per loop\nc: 1_000 ns\n", "a=1234567.5; b=1.5; c=1000");
}

static void test_a_higher_rate_is_a_lower_time(void **state G_GNUC_UNUSED)
{
    expect(ANY,
           "a: 4 ops/s\nb: 4 MB/s\nc: 1 KiB/sec\nd: 2 GFLOPS\ne: 5 items/ms\nf: 4 keys per second\ng: 2 kHz\nh: 4 M/s",
           "a=250000000; b=250; c=976562.5; d=0.5; e=200000; f=250000000; g=500000; h=250");
    expect(USUAL, "a: 4 MB/s\nb: 4 M ops/s\nc: 4 rows per ms\n", "a=250; b=250; c=250000");
    expect("score (?<rate>\\d+)", "score 4\nscore 4 MB/s\n", "1=250000000; 2=250");
}

static void test_without_a_unit_group(void **state G_GNUC_UNUSED)
{
    expect("took (?<value>[\\d.]+)", "took 2ms in all\ntook 4 it/s\ntook 7\n", "1=2000000; 2=250000000; 3=7");
    expect("real (?<seconds>\\S+)|wall (?<ms>\\S+)", "real 0.5\nwall 3\n", "1=500000000; 2=3000000");
}

static void test_part_of_a_number_stands_for_all_of_it(void **state G_GNUC_UNUSED)
{
    expect("(?<value>[\\d.]+) (?<unit>\\w+)", "1,250 ns\ntime-1.5e-3 ms\n7,25 ns\n", "1=1250; 2=1500; 3=25");
    expect("ns=(?<value>[\\d.]+)", "ns=1.5e3, ns=2,000.\n", "1=1500; 2=2000");
    expect("^(?<kernel>\\w+),\\d+,(?<value>\\d+),", "a,1,250,100\n", "a=250");
}

static void test_what_is_no_time_is_a_failure(void **state G_GNUC_UNUSED)
{
    expect(ANY, "a: nan ns\nb: ERROR ns\nc: 1,5 ns\nd: 1 ns\nd: NaN ns\n",
           "a!the harness printed no number for it; b!the harness printed no number for it; "
           "c!the harness printed no number for it; d!the harness printed no number for it");
    expect(ANY, "a: inf ns\nb: 0 MB/s\n",
           "a!the harness printed an infinite time, or a rate of zero; "
           "b!the harness printed an infinite time, or a rate of zero");
    g_autofree char *found = read_with(ANY, NULL, "a: 0 ns\nb: -1 ns\nc: inf MB/s\n");
    assert_null(strchr(found, '='));
    expect("(?<kernel>\\w+): (?:(?<value>\\d+)|(?<failure>.+))", "a: 1\nb: no input\n", "a=1; b!no input");
}

static void test_allocations_and_bytes(void **state G_GNUC_UNUSED)
{
    expect("(?<ns>\\d+) ns, (?<allocations>\\S+) allocs(?:, (?<bytes>.+))?",
           "5 ns, 1,000 allocs, 1.5 KiB\n6 ns, 0 allocs\n", "1=5 1000 1536; 2=6 0 nan");
}

static void test_names(void **state G_GNUC_UNUSED)
{
    g_autofree char *found =
        read_with("(?:(?<kernel>[a-z]+) )?(?<value>\\d+)", (char *[]){"first", "second", NULL}, "5\nx 6\n7\n8\n");
    assert_string_equal(found, "first=5; x=6; second=7; 3=8");
    expect(ANY, "a\tb\xff\x01: 1 ns\n", "a b\xef\xbf\xbd=1");
}

static void test_repetitions_give_their_median(void **state G_GNUC_UNUSED)
{
    expect(USUAL, "b: 9 ns a: 1 ns b: 1 us\na: 2 ns\rb: 5 ns", "b=9; a=1.5");
    g_autoptr(GString) text = g_string_new("");
    for (int i = 0; i < 30000; i++)
        g_string_append_printf(text, "a: %d ns\n", i < 6000 ? 1 : i < 24000 ? 2 : 3);
    expect(USUAL, text->str, "a=2");
}

static void test_only_a_spelled_line_break_is_crossed(void **state G_GNUC_UNUSED)
{
    expect("^(?<kernel>\\w+)\\n +time (?<value>\\d+)$", "a\r\n  time 5\r\nb\n  time 6", "a=5; b=6");
    expect("(?s)name (?<kernel>\\w+).*?time (?<value>\\d+)", "name a\nx\ntime 5\n", "a=5");
    expect("(?<kernel>[^\\n]+)\\s+(?<value>\\d+)$", "a\n5\nb 6\n", "b=6");
}

static void test_results_in_an_endless_line_are_all_found(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GString) expected = g_string_new("");
    for (int i = 1; i <= 9000; i++) {
        g_string_append_printf(text, "kérnel%d: %d µs ", i, i);
        g_string_append_printf(expected, "%skérnel%d=%d000", i > 1 ? "; " : "", i, i);
    }
    expect(USUAL, text->str, expected->str);
}

static void test_no_result_shows_the_start_of_the_output(void **state G_GNUC_UNUSED)
{
    expect_error(USUAL, "\n\33[31musage:\33[0m bench FILE\n",
                 "finds no result in the output. It starts:\n    usage: bench FILE");
    expect_error(USUAL, "", "which is empty");
    expect_error(USUAL, "a: 5 cycles\n", "'cycles' is no unit of time");
    expect_error(USUAL, "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n", "12\n    ...");
}

static void test_bad_patterns_are_refused(void **state G_GNUC_UNUSED)
{
    static const char *const BAD[][2] = {{"(?<value>\\d+", "not valid at offset 12: missing closing parenthesis"},
                                         {"(\\d+) ns", "no group named 'value'"},
                                         {"(?<value>\xff)", "UTF-8"}};
    for (size_t i = 0; i < G_N_ELEMENTS(BAD); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(format_new(NULL, BAD[i][0], &error));
        assert_non_null(strstr(error->message, BAD[i][1]));
    }
    expect_error("^(a+)+(?<value>\\d)", "a1\naaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!\n",
                 "too much on line 2");
}

static void test_too_many_results_are_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new("");
    for (int i = 0; i <= 20000; i++)
        g_string_append(text, "5\n");
    expect_error("(?<value>\\d)", text->str, "more than 20000 results");
}

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Gives what is found in `size` bytes of `filler` and then `end`. */
static char *read_flood(const Format *format, const char *filler, size_t size, const char *end)
{
    g_autoptr(GString) piece = g_string_new("");
    while (piece->len < 60000)
        g_string_append(piece, filler);
    size_t before = heap_in_use();
    g_autoptr(Reader) reader = reader_new(format, NULL);
    for (size_t fed = 0; fed < size; fed += piece->len)
        reader_feed(reader, piece->str, piece->len);
    assert_true(heap_in_use() < before + (512 << 10));
    reader_feed(reader, end, strlen(end));
    return reading_finish(reader);
}

static void test_100_mb_take_bounded_memory(void **state G_GNUC_UNUSED)
{
    g_autoptr(Format) format = format_new(NULL, USUAL, NULL);
    g_autofree char *found = read_flood(format, ".", 100000000, "a: 5 ns");
    assert_string_equal(found, "a=5");
}

static void test_no_reader_keeps_a_flood(void **state G_GNUC_UNUSED)
{
    static const char *const FILLERS[] = {"\"a\":[{\"", "a line of a log, with nothing in it of note\n"};
    g_autofree const char **names = format_names();
    for (const char **name = names; *name; name++) {
        g_autoptr(Format) format = format_new(*name, NULL, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(FILLERS); i++) {
            g_autofree char *found = read_flood(format, FILLERS[i], 1000000, "");
            assert_true(g_str_has_prefix(found, "error: there is no ") && strlen(found) < 1000);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_times),
        cmocka_unit_test(test_a_higher_rate_is_a_lower_time),
        cmocka_unit_test(test_without_a_unit_group),
        cmocka_unit_test(test_part_of_a_number_stands_for_all_of_it),
        cmocka_unit_test(test_what_is_no_time_is_a_failure),
        cmocka_unit_test(test_allocations_and_bytes),
        cmocka_unit_test(test_names),
        cmocka_unit_test(test_repetitions_give_their_median),
        cmocka_unit_test(test_only_a_spelled_line_break_is_crossed),
        cmocka_unit_test(test_results_in_an_endless_line_are_all_found),
        cmocka_unit_test(test_no_result_shows_the_start_of_the_output),
        cmocka_unit_test(test_bad_patterns_are_refused),
        cmocka_unit_test(test_too_many_results_are_refused),
        cmocka_unit_test(test_100_mb_take_bounded_memory),
        cmocka_unit_test(test_no_reader_keeps_a_flood),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
