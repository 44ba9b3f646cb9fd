#include "core/attribute/steps.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

enum { LONGEST = 300 };

static const JumpRules PAIRED = {0.0198, true}, RAW = {0.0198, false};

typedef struct {
    Observation values[LONGEST];
    guint count, steps[3], step_count;
} Synthetic;

static double normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

/* Noise of 1% to 5%; a slope, a wave or a random walk of about three deviations; and 3% outliers of 4 to 20. */
static Synthetic synthesise(GRand *random, guint step_count, double least_step, double most_step)
{
    Synthetic series = {.count = g_rand_int_range(random, 100, LONGEST + 1), .step_count = step_count};
    double noise = g_rand_double_range(random, 0.01, 0.05), phase = g_rand_double_range(random, 0, 2 * G_PI);
    double level = 0, walk = 0;
    int shape = g_rand_int_range(random, 0, 3);
    for (guint i = 0; i < step_count; i++)
        series.steps[i] = (guint)((i + g_rand_double_range(random, 0.2, 0.8)) * series.count / step_count);
    for (guint i = 0, next = 0; i < series.count; i++) {
        if (next < step_count && i == series.steps[next]) {
            level += g_rand_double_range(random, least_step, most_step) * (g_rand_boolean(random) ? 1 : -1);
            next++;
        }
        double way = (double)i / series.count;
        walk += normal(random) * 2 / sqrt(series.count);
        double drift = shape == 0 ? 3 * way : shape == 1 ? 1.5 * sin(phase + 2 * G_PI * way) : walk;
        double outlier = g_rand_double(random) < 0.03 ? g_rand_double_range(random, 4, 20) : 0;
        series.values[i] = (Observation){.level = 5 + noise * (level + drift + outlier + normal(random))};
    }
    return series;
}

typedef struct {
    guint planted, found, false_steps;
} Score;

static Score score(guint32 seed, guint series_count, bool has_steps, double most_step, const JumpRules *rules)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Score total = {0};
    for (guint n = 0; n < series_count; n++) {
        Synthetic series = synthesise(random, has_steps ? 1 + n % 3 : 0, 3, most_step);
        g_autoptr(GArray) jumps = steps_find(series.values, series.count, rules);
        total.planted += series.step_count;
        for (guint j = 0; j < jumps->len; j++) {
            int distance = LONGEST;
            for (guint i = 0; i < series.step_count; i++)
                distance = MIN(distance, abs((int)g_array_index(jumps, Jump, j).at - (int)series.steps[i]));
            total.found += distance <= 1;
            total.false_steps += distance > 5;
        }
    }
    print_message("%u series: %u of %u steps within one commit, %u false\n", series_count, total.found, total.planted,
                  total.false_steps);
    return total;
}

static void test_steps_are_found_within_one_commit(void **state G_GNUC_UNUSED)
{
    const Score scores[] = {score(1, 200, true, 8, &PAIRED), score(2, 200, true, 8, &RAW),
                            score(3, 2000, true, 8, &PAIRED)};
    for (size_t i = 0; i < G_N_ELEMENTS(scores); i++) {
        assert_true(scores[i].found >= 0.95 * scores[i].planted);
        assert_true(scores[i].false_steps <= 0.01 * scores[i].planted);
    }
}

static void test_most_of_the_smallest_steps_are_found(void **state G_GNUC_UNUSED)
{
    Score smallest = score(4, 1000, true, 3.001, &PAIRED);
    assert_true(smallest.found >= 0.7 * smallest.planted);
}

static void test_flat_series_have_no_steps(void **state G_GNUC_UNUSED)
{
    assert_in_range(score(5, 200, false, 0, &PAIRED).false_steps, 0, 2);
    assert_in_range(score(6, 200, false, 0, &RAW).false_steps, 0, 2);
    assert_in_range(score(7, 4000, false, 0, &PAIRED).false_steps, 0, 40);
}

/* Reads "100 100a 200b!": values, each with any letter for its program, and ! if it is firm. Gives "2" or "2 5". */
static void assert_steps(const JumpRules *rules, const char *text, const char *expected)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    Observation values[LONGEST];
    for (guint i = 0; words[i]; i++) {
        char *rest;
        double value = g_ascii_strtod(words[i], &rest);
        values[i] = (Observation){log(value), 0.002, g_ascii_isalpha(*rest) ? *rest : 0, strchr(rest, '!')};
    }
    g_autoptr(GArray) jumps = steps_find(values, g_strv_length(words), rules);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < jumps->len; i++)
        g_string_append_printf(found, "%s%u", i ? " " : "", g_array_index(jumps, Jump, i).at);
    if (!g_str_equal(found->str, expected))
        fail_msg("%s has steps at '%s', not '%s'", text, found->str, expected);
}

static void test_few_paired_values_suffice(void **state G_GNUC_UNUSED)
{
    assert_steps(&PAIRED, "100", "");
    assert_steps(&PAIRED, "100 110", "1");
    assert_steps(&PAIRED, "100 101", "");
    assert_steps(&PAIRED, "100! 200! 400!", "1 2");
    assert_steps(&PAIRED, "100! 200! 100!", "1 2");
    assert_steps(&PAIRED, "100! 200! 300! 150! 600! 900!", "1 2 3 4 5");
    assert_steps(&PAIRED, "100 100 100 200 200 200 400 400", "3 6");
    assert_steps(&PAIRED, "100 101 100 99 100 101 100 130", "7");
    assert_steps(&PAIRED, "100 100 100 100 105 105 105 105 100 100 100 100", "4 8");
}

static void test_outliers_are_no_steps(void **state G_GNUC_UNUSED)
{
    assert_steps(&PAIRED, "100 100 100 300 100 100 100", "");
    assert_steps(&PAIRED, "100 101 100 140 99 100 101 100 100 130", "");
}

static void test_a_ramp_is_no_step(void **state G_GNUC_UNUSED)
{
    assert_steps(&PAIRED, "100 103 106 109 113 116 119 123 127 130 134 138 143 147 151 156", "");
    assert_steps(&RAW, "100 110 120 130 140 150 160 170", "");
}

static void test_raw_times_need_more(void **state G_GNUC_UNUSED)
{
    assert_steps(&RAW, "100 190", "");
    assert_steps(&RAW, "100 101 100 99 100 101 190 191", "");
    assert_steps(&RAW, "100 101 100 190 191 190", "3");
    assert_steps(&RAW, "100 400", "1");
}

static void test_one_program_has_no_step(void **state G_GNUC_UNUSED)
{
    assert_steps(&RAW, "100a 100a 100a 100a 200a 200a 200a 200b 200b 200b", "");
    assert_steps(&RAW, "100a 100a 100a 200a 200a 200a 110b 110b 110b 900c 900c 900c", "9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_steps_are_found_within_one_commit),
        cmocka_unit_test(test_most_of_the_smallest_steps_are_found),
        cmocka_unit_test(test_flat_series_have_no_steps),
        cmocka_unit_test(test_few_paired_values_suffice),
        cmocka_unit_test(test_outliers_are_no_steps),
        cmocka_unit_test(test_a_ramp_is_no_step),
        cmocka_unit_test(test_raw_times_need_more),
        cmocka_unit_test(test_one_program_has_no_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
