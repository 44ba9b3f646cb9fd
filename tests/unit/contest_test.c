#include "probes/kernel.h"
#include "tests/support/script.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

static const Noise NOISY = {.spread = 0.05, .layouts = 0.01, .bursts_per_s = 1, .drift_s = 10};

static Script *two_steps(guint32 seed, double ratio, Noise noise)
{
    Script *script = script_new(seed, 2);
    script->steps[1].change = log(ratio);
    script->noise = noise;
    return script;
}

static const Pair *duel(Script *script)
{
    script->ends = contest_new(&script->bench, &(Rules){0});
    const Pair *pair =
        contest_pair(script->ends, script_entry(script, 0), script_entry(script, 1), (Aim){.wants_verdict = true});
    assert_true(contest_run(script->ends, NULL));
    return pair;
}

/* With no threshold to hide behind, every look is a chance to be wrong. */
static void test_false_alarms_are_rare(void **state G_GNUC_UNUSED)
{
    int alarms = 0;
    for (guint32 seed = 0; seed < 2000; seed++) {
        g_autoptr(Script) script = two_steps(seed, 1, NOISY);
        script->bench.threshold = 0;
        script->bench.budget_s = 2;
        alarms += duel(script)->verdict != VERDICT_INCONCLUSIVE;
    }
    assert_in_range(alarms, 0, 20);
}

static void test_verdicts_and_intervals_are_right(void **state G_GNUC_UNUSED)
{
    const double ratios[] = {[VERDICT_SAME] = 1, [VERDICT_SLOWER] = 1.05, [VERDICT_FASTER] = 0.5};
    for (Verdict verdict = VERDICT_SAME; verdict <= VERDICT_FASTER; verdict++) {
        int right = 0;
        for (guint32 seed = 0; seed < 500; seed++) {
            g_autoptr(Script) script = two_steps(seed, ratios[verdict], NOISY);
            const Pair *pair = duel(script);
            right += pair->verdict == verdict && pair->low <= ratios[verdict] && ratios[verdict] <= pair->high;
        }
        assert_in_range(right, 495, 500);
    }
}

static void test_constant_readings_settle(void **state G_GNUC_UNUSED)
{
    const struct {
        double ratio;
        Verdict verdict;
        int rounds;
    } rows[] = {{1, VERDICT_SAME, 32}, {1.01, VERDICT_SAME, 32}, {1.03, VERDICT_SLOWER, 32}, {2, VERDICT_SLOWER, 12}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Script) script = two_steps(0, rows[i].ratio, (Noise){0});
        const Pair *pair = duel(script);
        assert_int_equal(pair->verdict, rows[i].verdict);
        assert_int_equal(script->rounds, rows[i].rounds);
        assert_true(fabs(pair->low - rows[i].ratio) < 1e-6 && fabs(pair->high - rows[i].ratio) < 1e-6);
        assert_true(fabs(pair->baseline->high_ns - 1000) < 1e-6);
    }
}

static void test_one_cycle_gives_no_verdict(void **state G_GNUC_UNUSED)
{
    g_autoptr(Script) script = two_steps(0, 10, (Noise){0});
    script->bench.budget_s = 0.001;
    assert_int_equal(duel(script)->verdict, VERDICT_INCONCLUSIVE);
    assert_int_equal(script->rounds, LAB_CYCLE);
}

static void test_stops_at_the_default_budget(void **state G_GNUC_UNUSED)
{
    g_autoptr(Script) script = two_steps(0, 1, (Noise){.spread = 2});
    assert_int_equal(duel(script)->verdict, VERDICT_INCONCLUSIVE);
    assert_true(fabs(script->lab.timing_s - DEFAULT_BUDGET_S) < 0.05);
}

static void test_identical_entries_play_no_round(void **state G_GNUC_UNUSED)
{
    g_autoptr(Script) script = two_steps(0, 1, NOISY);
    script->steps[1].is_edit = false;
    const Pair *pair = duel(script);
    assert_true(pair->is_identical && pair->verdict == VERDICT_SAME && pair->ratio == 1);
    assert_int_equal(script->rounds, 0);
}

static void test_a_crash_in_a_round_is_an_outcome(void **state G_GNUC_UNUSED)
{
    g_autoptr(Script) script = two_steps(0, 2, NOISY);
    script->steps[1].crashes_late = true;
    const Pair *pair = duel(script);
    assert_int_equal(pair->candidate->status, STATUS_CRASHED);
    assert_true(pair->verdict == VERDICT_INCONCLUSIVE && isnan(pair->ratio));
    assert_int_equal(script->rounds, LAB_CYCLE);
}

static void test_a_time_out_is_a_bound(void **state G_GNUC_UNUSED)
{
    g_autoptr(Script) script = two_steps(0, 1000, NOISY);
    script->time_out_level = log(100);
    const Pair *pair = duel(script);
    assert_true(pair->verdict == VERDICT_SLOWER && pair->is_bound && pair->low > 2 && pair->high == INFINITY);
}

/* The first entry is the odd one out. */
static void expect_wrong(const Rules *rules, const bool *is_wrong)
{
    g_autoptr(Script) script = script_new(0, 3);
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(Contest) contest = contest_new(&script->bench, rules);
    for (guint i = 0; i < 3; i++) {
        GArray *own = g_array_new(FALSE, FALSE, sizeof(KernelResult));
        g_ptr_array_add(results, g_array_append_vals(own, &(KernelResult){NULL, i ? 7 + i * 1e-9 : 8, 1e-6}, 1));
        contest_seat(contest, script_entry(script, i))->entry->results = own;
    }
    assert_true(contest_run(contest, NULL));
    for (guint i = 0; i < 3; i++) {
        const Seat *seat = contest->seats->pdata[i];
        assert_int_equal(seat->status, is_wrong[i] ? STATUS_WRONG_RESULT : STATUS_OK);
        assert_int_equal(seat->readings->len == 0, is_wrong[i]);
    }
}

static void test_a_wrong_result_is_not_timed(void **state G_GNUC_UNUSED)
{
    expect_wrong(&(Rules){.agreement = AGREE_WITH_FIRST, .wants_times = true}, (bool[]){false, true, true});
    expect_wrong(&(Rules){.agreement = AGREE_WITH_MOST, .wants_times = true}, (bool[]){true, false, false});
    expect_wrong(&(Rules){.agreement = AGREE_NOT, .wants_times = true}, (bool[]){false, false, false});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_false_alarms_are_rare),
        cmocka_unit_test(test_verdicts_and_intervals_are_right),
        cmocka_unit_test(test_constant_readings_settle),
        cmocka_unit_test(test_one_cycle_gives_no_verdict),
        cmocka_unit_test(test_stops_at_the_default_budget),
        cmocka_unit_test(test_identical_entries_play_no_round),
        cmocka_unit_test(test_a_crash_in_a_round_is_an_outcome),
        cmocka_unit_test(test_a_time_out_is_a_bound),
        cmocka_unit_test(test_a_wrong_result_is_not_timed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
