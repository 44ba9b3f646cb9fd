#include "core/measure/estimate.h"

#include <glib.h>
#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

static void assert_near(double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%.9g is not %.9g", value, expected);
}

static void test_margins_match_the_table(void **state G_GNUC_UNUSED)
{
    const struct {
        double freedom, alpha, t;
    } rows[] = {{1, 0.05, 12.706}, {1, 0.01, 63.657}, {2, 0.01, 9.925},   {3, 0.01, 5.841},   {4, 0.05, 2.776},
                {5, 0.001, 6.869}, {10, 0.01, 3.169}, {29, 0.001, 3.659}, {100, 0.01, 2.626}, {3.9, 0.01, 5.841}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_near(estimate_margin(&(Estimate){.error = 2, .freedom = rows[i].freedom}, rows[i].alpha) / 2, rows[i].t,
                    0.001);
}

static void test_looks_come_ever_more_rarely(void **state G_GNUC_UNUSED)
{
    const size_t looks[] = {0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48};
    for (size_t i = 1; i < G_N_ELEMENTS(looks); i++)
        for (size_t cycles = looks[i - 1]; cycles < looks[i]; cycles++)
            assert_int_equal(look_after(cycles), looks[i]);
}

/* One cycle never gives a verdict. */
static void test_looks_share_one_error_rate(void **state G_GNUC_UNUSED)
{
    double sum = 0;
    for (size_t cycles = 2; cycles < 1U << 30; cycles = look_after(cycles))
        sum += look_share(cycles);
    assert_true(sum > 0.9 && sum <= 1);
    assert_true(look_share(13) == look_share(16));
}

static void test_one_cycle_gives_the_plain_mean(void **state G_GNUC_UNUSED)
{
    Estimate estimate = estimate_of((double[]){1, 2, 3, 10}, 4, 4);
    assert_near(estimate.mean, 4, 1e-12);
    assert_near(estimate.error, sqrt(50.0 / 12), 1e-12);
    assert_near(estimate.freedom, 3, 1e-12);
}

static void test_trims_an_outlier_but_never_a_layout(void **state G_GNUC_UNUSED)
{
    double values[80];
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        values[i] = i % 8 == 5 ? 0.8 : 0;
    values[2] = 100;
    assert_near(estimate_of(values, G_N_ELEMENTS(values), 8).mean, 0.1, 1e-12);
    assert_near(estimate_of(values, G_N_ELEMENTS(values), 1).mean, 0, 1e-12);
}

static void test_constant_values_have_no_margin(void **state G_GNUC_UNUSED)
{
    double values[64];
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        values[i] = log(1234);
    for (size_t count = 4; count <= G_N_ELEMENTS(values); count += 4) {
        Estimate estimate = estimate_of(values, count, 4);
        assert_near(estimate.mean, log(1234), 1e-12);
        assert_near(estimate.spread, 0, 1e-6);
        assert_near(estimate_margin(&estimate, 1e-5), 0, 1e-9);
    }
}

static void test_one_value_has_no_bounds(void **state G_GNUC_UNUSED)
{
    Estimate estimate = estimate_of((double[]){3}, 1, 4);
    assert_near(estimate.mean, 3, 0);
    assert_true(estimate_margin(&estimate, 0.01) == INFINITY);
}

static void test_median(void **state G_GNUC_UNUSED)
{
    assert_near(median_of((double[]){9, 1, 2}, 3), 2, 0);
    assert_near(median_of((double[]){9, 1, 4, 2}, 4), 3, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_margins_match_the_table),
        cmocka_unit_test(test_looks_come_ever_more_rarely),
        cmocka_unit_test(test_looks_share_one_error_rate),
        cmocka_unit_test(test_one_cycle_gives_the_plain_mean),
        cmocka_unit_test(test_trims_an_outlier_but_never_a_layout),
        cmocka_unit_test(test_constant_values_have_no_margin),
        cmocka_unit_test(test_one_value_has_no_bounds),
        cmocka_unit_test(test_median),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
