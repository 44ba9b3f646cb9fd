/* Each scenario is played with many seeds, which move its steps about and draw its noise. */
#include "tests/support/script.h"

#include <glib/gstdio.h>
#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

enum { SEEDS = 200, COUNT = 400, LAST = COUNT - 1 };

/* A verdict may be wrong once in a hundred times, and so may a scenario. */
enum { MOST_FAILURES = SEEDS / 100 };

static const Noise NOISE = {.spread = 0.03, .layouts = 0.01, .bursts_per_s = 0.2, .drift_s = 30};

typedef bool Scenario(Script *script);

static guint draw(Script *script, guint from, guint until)
{
    return (guint)g_rand_int_range(script->random, (gint32)from, (gint32)until);
}

static guint plant(Script *script, guint from, guint until, double ratio)
{
    guint step = draw(script, from, until);
    script->steps[step].change = log(ratio);
    return step;
}

static const Shift *culprit_at(const Script *script, guint rank)
{
    for (guint i = 0; script->trail && i < script->trail->shifts->len; i++)
        if (shift_is_culprit(script->trail->shifts->pdata[i]) && !rank--)
            return script->trail->shifts->pdata[i];
    return NULL;
}

/* `steps` ends with a 0. */
static bool blames(Script *script, Verdict sought, const guint *steps)
{
    script_bisect(script, sought);
    guint rank = 0;
    for (; steps[rank]; rank++) {
        const Shift *shift = culprit_at(script, rank);
        if (!shift || shift->steps->len != 1 || shift_step(shift) != steps[rank])
            return false;
    }
    return script->trail && !culprit_at(script, rank) && script->trail->rest == REST_NONE;
}

static bool finds(Script *script, guint step)
{
    return blames(script, VERDICT_SLOWER, (guint[]){step, 0});
}

static bool clear_step_takes_few_builds(Script *script)
{
    return finds(script, plant(script, 1, COUNT, 2)) && script->lab.builds <= 13 && script->rounds <= 300;
}

static bool first_or_last_step(Script *script)
{
    guint step = script->seed % 2 ? 1 : LAST;
    return finds(script, plant(script, step, step + 1, 1.3));
}

static bool no_noise(Script *script)
{
    script->noise = (Noise){0};
    return finds(script, plant(script, 1, COUNT, script->seed % 2 ? 1.03 : 2));
}

static bool culprit_in_a_topic_branch(Script *script)
{
    script_branch(script, 50, 200, 300);
    return finds(script, plant(script, 200, 300, 1.3));
}

static bool culprit_is_a_merge(Script *script)
{
    guint merge = draw(script, 210, COUNT);
    script_branch(script, 50, 200, merge);
    return finds(script, plant(script, merge, merge + 1, 1.3));
}

/* The hints point at the merge, so that it is tried. */
static bool merge_slower_than_one_parent(Script *script)
{
    script_branch(script, 50, 200, 300);
    for (guint i = 1; i < COUNT; i++)
        script->steps[i].weight = i == 300 ? 1 : 1e-3;
    return finds(script, script->seed % 2 ? plant(script, 51, 200, 1.3) : plant(script, 200, 300, 1.3));
}

/* The merge is slower than both of its parents. */
static bool step_on_each_side_of_a_merge(Script *script)
{
    script_branch(script, 50, 200, 300);
    guint main_line = plant(script, 51, 200, script->seed % 2 ? 1.6 : 1.3),
          branch = plant(script, 200, 300, script->seed % 2 ? 1.3 : 1.6);
    return blames(script, VERDICT_SLOWER,
                  script->seed % 2 ? (guint[]){main_line, branch, 0} : (guint[]){branch, main_line, 0});
}

static bool step_and_then_a_guilty_merge(Script *script)
{
    script_branch(script, 50, 200, 300);
    script->steps[300].change = log(1.6);
    return blames(script, VERDICT_SLOWER, (guint[]){300, plant(script, 1, 300, 1.35), 0});
}

/* Step 1 is where the ends' histories part. */
static void part_histories(Script *script)
{
    script->steps[1].parent_count = 0;
    script->steps[1].is_outside = true;
}

static bool good_end_is_no_ancestor(Script *script)
{
    part_histories(script);
    return finds(script, plant(script, 2, COUNT, 1.3));
}

static bool change_on_the_good_side(Script *script)
{
    part_histories(script);
    script->steps[0].change = -log(1.3);
    if (!blames(script, VERDICT_SLOWER, (guint[]){0}) || script->trail->shifts->len != 1)
        return false;
    const Shift *shift = script->trail->shifts->pdata[0];
    return shift->is_rootless && shift_step(shift) == 1;
}

/* A branch from before the good end brings back nothing that the good end has cured. */
static bool old_branch_is_slow(Script *script)
{
    script_branch(script, 0, 100, 300);
    script->steps[100].parent_count = 0;
    script->steps[100].is_outside = true;
    script->steps[100].change = log(1.3);
    script->steps[300].change = -log(1.3);
    return finds(script, script->seed % 2 ? plant(script, 1, 100, 1.3) : plant(script, 301, COUNT, 1.3));
}

static void break_steps(Script *script, guint from, guint until)
{
    for (guint i = from; i < until; i++) {
        script->steps[i].status = (Status[]){STATUS_BUILD_FAILED, STATUS_CRASHED, STATUS_OK}[script->seed % 3];
        script->steps[i].crashes_late = script->steps[i].status == STATUS_OK;
    }
}

static bool broken_beside_the_culprit(Script *script)
{
    guint step = plant(script, 100, 300, 1.5), length = draw(script, 1, 60);
    guint first = script->seed % 2 ? step + 1 : step - 1 - length;
    break_steps(script, first, first + length);
    return finds(script, step);
}

/* The search may give up before it comes across the two steps that work, but then its range holds them. */
static bool broken_on_both_sides(Script *script)
{
    guint step = plant(script, 100, 300, 1.5);
    break_steps(script, step - 1 - draw(script, 1, 60), step - 1);
    break_steps(script, step + 1, step + 1 + draw(script, 1, 60));
    script_bisect(script, VERDICT_SLOWER);
    const Shift *shift = culprit_at(script, 0);
    return shift && !culprit_at(script, 1) && g_array_index(shift->steps, guint, 0) <= step &&
           step <= shift_step(shift);
}

/* The culprit is any of the broken steps, or the first that works. */
static bool broken_around_the_culprit(Script *script)
{
    guint first = draw(script, 1, 300), working = first + draw(script, 1, 60);
    break_steps(script, first, working);
    plant(script, first, working + 1, 1.5);
    script_bisect(script, VERDICT_SLOWER);
    const Shift *shift = culprit_at(script, 0);
    return shift && !culprit_at(script, 1) && shift->steps->len == working - first + 1 &&
           g_array_index(shift->steps, guint, 0) == first && shift_step(shift) == working &&
           script->trail->skipped->len;
}

static bool scattered_crashes(Script *script)
{
    guint step = plant(script, 2, COUNT, 1.5);
    for (guint i = 1; i < LAST; i++)
        if (i != step && i != step - 1 && !draw(script, 0, 4))
            break_steps(script, i, i + 1);
    return finds(script, step);
}

static bool bad_end_times_out(Script *script)
{
    script->time_out_level = log(100);
    return finds(script, plant(script, 1, COUNT, 1000)) && culprit_at(script, 0)->effect.is_bound;
}

static bool step_before_a_time_out(Script *script)
{
    script->time_out_level = log(100);
    guint earlier = plant(script, 1, 200, 1.5), later = plant(script, 200, COUNT, 1000);
    return blames(script, VERDICT_SLOWER, (guint[]){later, earlier, 0});
}

static bool small_step_beside_a_large_one(Script *script)
{
    guint half = script->seed % 2 * 200;
    guint large = plant(script, 1 + half, 200 + half, 14), small = plant(script, 201 - half, 400 - half, 1.15);
    return blames(script, VERDICT_SLOWER, (guint[]){large, small, 0});
}

static bool slow_layouts(Script *script)
{
    script->noise.layouts = 0.05;
    return finds(script, plant(script, 1, COUNT, 1.3));
}

static bool good_end_times_out(Script *script)
{
    script->time_out_level = log(100);
    script->steps[0].change = log(1000);
    return blames(script, VERDICT_FASTER, (guint[]){plant(script, 1, COUNT, 0.001), 0}) &&
           culprit_at(script, 0)->effect.is_bound;
}

static bool speed_up(Script *script)
{
    return blames(script, VERDICT_FASTER, (guint[]){plant(script, 1, COUNT, 0.8), 0}) &&
           culprit_at(script, 0)->effect.high < 1;
}

static bool several_steps(Script *script)
{
    const double ratios[] = {3, 1.5, 1.15};
    guint steps[4] = {0};
    for (guint i = 0; i < 3; i++) {
        guint third = (script->seed % 2 ? script->seed + i : script->seed + 2 * i) % 3;
        steps[i] = plant(script, 1 + 133 * third, 134 + 133 * third, ratios[i]);
    }
    bool is_right = blames(script, VERDICT_SLOWER, steps);
    for (guint i = 0; is_right && i < 3; i++)
        is_right =
            fabs(trail_share(script->trail, culprit_at(script, i)) - log(ratios[i]) / log(3 * 1.5 * 1.15)) < 0.05;
    return is_right;
}

static bool step_undone_and_a_later_one(Script *script)
{
    plant(script, 1, 200, 1.5);
    script->steps[plant(script, 200, 300, 1 / 1.5)].is_rival = true;
    return finds(script, plant(script, 300, COUNT, 1.5));
}

static bool step_mostly_undone_is_all_there_is(Script *script)
{
    script->steps[plant(script, 200, COUNT, 0.3)].is_rival = true;
    return finds(script, plant(script, 1, 200, 4.4));
}

/* The search need not come across the speed-up, but must not invent anything to make up for it. */
static bool speed_up_hides_part_of_a_step(Script *script)
{
    guint half = script->seed % 2 * 200;
    plant(script, 201 - half, 400 - half, 10.0 / draw(script, 11, 16));
    return finds(script, plant(script, 1 + half, 200 + half, 2));
}

static bool slow_drift(Script *script)
{
    for (guint i = 1; i < COUNT; i++)
        script->steps[i].change = log(1.3) / LAST;
    script_bisect(script, VERDICT_SLOWER);
    return script->trail && script->trail->rest == REST_DRIFT && !culprit_at(script, 0) &&
           script->lab.builds < COUNT / 3;
}

static bool one_bad_reading(Script *script)
{
    script->noise.bad_contest = (int)draw(script, 2, 9);
    script->noise.bad_size = log(2) * g_rand_double_range(script->random, -1.5, 1.5);
    return finds(script, plant(script, 1, COUNT, 2));
}

static bool wrong_hints(Script *script)
{
    guint step = plant(script, 1, COUNT, 1.3);
    for (guint i = 1; i < COUNT; i++) {
        script->steps[i].is_edit = i != step && !draw(script, 0, 10);
        script->steps[i].weight = script->steps[i].is_edit ? 1 : WEIGHT_UNTOUCHED;
    }
    return finds(script, step);
}

static bool probes_cut_a_corner(Script *script)
{
    guint step = plant(script, 1, COUNT, 1.3);
    script->steps[step].is_hidden = true;
    return finds(script, step);
}

/* The budget is cut once the ends are known to differ. */
static bool budget_too_small(Script *script)
{
    plant(script, 1, COUNT, 1.3);
    const Pair *ends = script_bisect(script, VERDICT_SLOWER);
    script->bench.budget_s = 0.001;
    g_autoptr(Trail) trail =
        ordered_search(&script->bench, &script->space, ends, &(OrderedRules){.sought = VERDICT_SLOWER}, NULL);
    bool is_suspected = false;
    for (guint i = 0; i < trail->suspects->len; i++)
        is_suspected |= script->steps[g_array_index(trail->suspects, Mark, i).step].change > 0;
    return trail->rest == REST_UNSURE && !trail->shifts->len && is_suspected;
}

/* Nothing is cached here, so each step that is prepared would be a build. */
static bool resumes_from_the_store(Script *script)
{
    g_autofree char *folder = g_dir_make_tmp("perfhunt-ordered-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "timings.db", NULL);
    Store *store = script->bench.store = store_open(path, NULL);
    assert_true(store && store_run_begin(store, &(StoreRun){"bisect", "", "", script->seed}, NULL));
    guint step = plant(script, 1, COUNT, 1.5);
    bool is_right =
        finds(script, step) && script->trail->built->len >= 7 && finds(script, step) && script->trail->built->len <= 3;
    store_close(store);
    g_remove(path);
    g_rmdir(folder);
    return is_right;
}

static void describe(const Script *script)
{
    print_message("seed %u, %d builds, %d rounds, rest %d; planted", script->seed, script->lab.builds, script->rounds,
                  script->trail ? (int)script->trail->rest : -1);
    for (guint i = 0; i < COUNT; i++)
        if (fabs(script->steps[i].change) > DEFAULT_THRESHOLD)
            print_message(" %u (%.2f)", i, script->steps[i].change);
    print_message("; found");
    for (guint i = 0; script->trail && i < script->trail->shifts->len; i++) {
        const Shift *shift = script->trail->shifts->pdata[i];
        print_message(" %u-%u (%.2f)", g_array_index(shift->steps, guint, 0), shift_step(shift), shift->size);
    }
    print_message("\n");
}

static void play(void **state)
{
    Scenario *scenario = *(Scenario **)*state;
    int failures = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Script) script = script_new(seed, COUNT);
        script->noise = NOISE;
        if (!scenario(script) && ++failures <= MOST_FAILURES + 1)
            describe(script);
    }
    assert_in_range(failures, 0, MOST_FAILURES);
}

/* With few seeds, as the store waits for the disk. */
static void test_resumes(void **state G_GNUC_UNUSED)
{
    for (guint32 seed = 0; seed < 8; seed++) {
        g_autoptr(Script) script = script_new(seed, COUNT);
        script->noise = NOISE;
        assert_true(resumes_from_the_store(script));
    }
}

#define SCENARIO(function)                                                                                             \
    {                                                                                                                  \
#function, play, NULL, NULL, (Scenario *[])                                                                    \
        {                                                                                                              \
            function                                                                                                   \
        }                                                                                                              \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENARIO(clear_step_takes_few_builds),
        SCENARIO(first_or_last_step),
        SCENARIO(no_noise),
        SCENARIO(culprit_in_a_topic_branch),
        SCENARIO(culprit_is_a_merge),
        SCENARIO(merge_slower_than_one_parent),
        SCENARIO(step_on_each_side_of_a_merge),
        SCENARIO(step_and_then_a_guilty_merge),
        SCENARIO(good_end_is_no_ancestor),
        SCENARIO(change_on_the_good_side),
        SCENARIO(old_branch_is_slow),
        SCENARIO(broken_beside_the_culprit),
        SCENARIO(broken_on_both_sides),
        SCENARIO(step_before_a_time_out),
        SCENARIO(small_step_beside_a_large_one),
        SCENARIO(slow_layouts),
        SCENARIO(broken_around_the_culprit),
        SCENARIO(scattered_crashes),
        SCENARIO(bad_end_times_out),
        SCENARIO(good_end_times_out),
        SCENARIO(speed_up),
        SCENARIO(several_steps),
        SCENARIO(step_undone_and_a_later_one),
        SCENARIO(step_mostly_undone_is_all_there_is),
        SCENARIO(speed_up_hides_part_of_a_step),
        SCENARIO(slow_drift),
        SCENARIO(one_bad_reading),
        SCENARIO(wrong_hints),
        SCENARIO(probes_cut_a_corner),
        SCENARIO(budget_too_small),
        cmocka_unit_test(test_resumes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
