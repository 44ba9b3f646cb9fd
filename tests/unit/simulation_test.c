/* Bisects made-up histories on a noisy machine.
 *
 *   simulation_test                  a quick part, as a test
 *   simulation_test COUNT FIRST_SEED prints the figures, and the seeds that went wrong */
#include "tests/support/script.h"

#include <math.h>
#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

typedef struct {
    int histories, wrong, settled, searches, builds;
    int ends_covered, culprits, culprits_covered;
    double spent_s;
    bool is_verbose;
} Tally;

static guint draw(Script *script, guint from, guint until)
{
    return (guint)g_rand_int_range(script->random, (gint32)from, (gint32)until);
}

static void draw_branches(Script *script)
{
    for (guint merge = 0; merge + 80 < script->space.count;) {
        guint fork = merge + draw(script, 0, 20), first = fork + draw(script, 1, 20);
        merge = first + draw(script, 1, 40);
        script_branch(script, fork, first, merge);
    }
}

/* Returns the culprit, or 0. The hints tell which steps are edits, and nothing more. */
static guint draw_history(Script *script)
{
    GRand *random = script->random;
    if (g_rand_boolean(random))
        draw_branches(script);
    double edits = g_rand_double_range(random, 0.25, 1);
    guint culprit = draw(script, 0, 5) ? draw(script, 1, script->space.count) : 0;
    for (guint i = 1; i < script->space.count; i++) {
        Step *step = &script->steps[i];
        step->is_edit = i == culprit || g_rand_double(random) < edits;
        step->weight = step->is_edit ? g_rand_double_range(random, 0.1, 1) : WEIGHT_UNTOUCHED;
    }
    if (culprit)
        script->steps[culprit].change = log1p(exp(g_rand_double_range(random, log(0.03), 0)));
    script->lab.width = (int)draw(script, 1, 3);
    script->noise.spread = g_rand_double_range(random, 0.01, 0.15);
    script->noise.layouts = g_rand_double_range(random, 0, 0.02);
    script->noise.drift_s = g_rand_double_range(random, 5, 120);
    script->noise.bursts_per_s = 1;
    return culprit;
}

static bool covers(double low, double high, double size)
{
    return low <= exp(size) && exp(size) <= high;
}

/* Settled is the right step or a rightful "none"; a range or a drift is not. */
static void simulate(guint32 seed, Tally *tally)
{
    g_autoptr(Script) script = script_new(seed, 900 + seed % 201);
    guint culprit = draw_history(script);
    double size = script->steps[culprit].change;
    const Pair *ends = script_bisect(script, VERDICT_SLOWER);
    const Trail *trail = script->trail;
    bool is_wrong = false, is_found = false;
    for (guint i = 0; trail && i < trail->shifts->len; i++) {
        const Shift *shift = trail->shifts->pdata[i];
        if (!shift_is_culprit(shift))
            continue;
        is_found = true;
        is_wrong |= shift->steps->len > 1 || shift_step(shift) != culprit;
        tally->culprits++;
        tally->culprits_covered +=
            covers(shift->effect.low, shift->effect.high, script->steps[shift_step(shift)].change);
    }
    bool is_none = trail ? trail->rest == REST_VANISHED : ends->high <= 1 + DEFAULT_THRESHOLD;
    bool is_settled = culprit ? is_found && !is_wrong : is_none;
    tally->histories++;
    tally->wrong += is_wrong;
    tally->settled += is_settled;
    tally->ends_covered += covers(ends->low, ends->high, size);
    tally->searches += trail != NULL;
    tally->builds += trail ? script->lab.builds : 0;
    tally->spent_s += trail ? script->lab.building_s + script->lab.timing_s : 0;
    if (tally->is_verbose && !is_settled)
        printf("seed %u: %s; step %.1f%%, noise %.1f%%, ends %s, rest %d, %d builds\n", seed,
               is_wrong ? "wrong" : "unsettled", 100 * expm1(size), 100 * script->noise.spread,
               verdict_name(ends->verdict), trail ? (int)trail->rest : -1, script->lab.builds);
}

static void test_meets_the_targets(void **state G_GNUC_UNUSED)
{
    Tally tally = {0};
    for (guint32 seed = 0; seed < 600; seed++)
        simulate(seed, &tally);
    assert_true(tally.wrong <= 0.005 * tally.histories);
    assert_true(tally.settled >= 0.9 * tally.histories);
    assert_true(tally.ends_covered >= 0.98 * tally.histories);
    assert_true(tally.culprits_covered >= 0.98 * tally.culprits);
    assert_true(tally.builds <= 16 * tally.searches);
}

static void print_figures(guint32 count, guint32 first_seed)
{
    Tally tally = {.is_verbose = true};
    for (guint32 i = 0; i < count; i++)
        simulate(first_seed + i, &tally);
    printf("%d histories: %d wrong (%.2f%%), %.2f%% settled\n", tally.histories, tally.wrong,
           100.0 * tally.wrong / tally.histories, 100.0 * tally.settled / tally.histories);
    printf("99%% intervals cover the truth: %.2f%% of the ends', %.2f%% of %d culprits'\n",
           100.0 * tally.ends_covered / tally.histories, 100.0 * tally.culprits_covered / tally.culprits,
           tally.culprits);
    printf("%d searches: a mean of %.1f builds, the ends included, and %.1f simulated seconds\n", tally.searches,
           (double)tally.builds / tally.searches, tally.spent_s / tally.searches);
}

int main(int argc, char **argv)
{
    if (argc == 3) {
        print_figures((guint32)g_ascii_strtoull(argv[1], NULL, 10), (guint32)g_ascii_strtoull(argv[2], NULL, 10));
        return 0;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_meets_the_targets)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
