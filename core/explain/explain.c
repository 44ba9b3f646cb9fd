#include "core/explain/explain.h"

#include "core/config/error.h"
#include "core/explain/cures.h"
#include "core/explain/rules.h"
#include "core/measure/results.h"

#include <math.h>

static bool is_timed(const Pair *pair)
{
    return pair->baseline->status == STATUS_OK && pair->candidate->status == STATUS_OK;
}

/* The project's own programs can only be timed as they are linked, if their layouts cannot be drawn. */
static bool has_only_moved(const Duel *duel)
{
    const Entry *a = duel->pair->baseline->entry, *b = duel->pair->candidate->entry;
    bool is_same_code = duel->pair->is_identical || (*a->code.hex && digest_equal(&a->code, &b->code));
    if (duel->has_moved)
        return is_same_code || duel->as_linked > 1;
    return is_same_code && b->is_as_linked && !digest_equal(&a->placement, &b->placement);
}

/* What most needs explaining ranks highest. */
static int rank_of(const Duel *duel)
{
    Verdict verdict = duel->pair->verdict;
    return !is_timed(duel->pair)             ? 0
           : verdict == VERDICT_SLOWER       ? 6
           : duel->as_linked > 1             ? 5
           : verdict == VERDICT_INCONCLUSIVE ? 4
           : verdict == VERDICT_FASTER       ? 3
           : has_only_moved(duel)            ? 2
                                             : 1;
}

static double size_of(const Duel *duel)
{
    return fabs(log(duel->as_linked ? duel->as_linked : duel->pair->ratio));
}

static const Duel *choose_duel(const Duels *duels)
{
    const Duel *best = NULL;
    for (guint i = 0; i < duels->all->len; i++) {
        const Duel *duel = duels->all->pdata[i];
        if (!best || rank_of(duel) > rank_of(best) || (rank_of(duel) == rank_of(best) && size_of(duel) > size_of(best)))
            best = duel;
    }
    return best;
}

static char *describe_failure(const Pair *pair)
{
    const Seat *seat = pair->candidate->status != STATUS_OK ? pair->candidate : pair->baseline;
    g_autofree char *variant = point_variant(seat->entry->point);
    return g_strdup_printf("%s with %s cannot be profiled at %s: %s: %s", seat->entry->point->kernel, variant,
                           seat == pair->candidate ? "B" : "A", status_name(seat->status), seat->detail);
}

static bool is_same_variant(const Pair *a, const Pair *b)
{
    return !(point_differences(a->candidate->entry->point, b->candidate->entry->point) & ~(1U << AXIS_KERNEL));
}

/* A's times come from different moments, but each ratio is from interleaved rounds: so B's are A's times the ratio. */
bool explain_growth(const Duels *duels, const Pair *chosen, Growth *a_growth, Growth *b_growth)
{
    const char *name = chosen->candidate->entry->point->kernel;
    g_autoptr(Sweep) a = sweep_new();
    g_autoptr(Sweep) b = sweep_new();
    for (guint i = 0; i < duels->all->len; i++) {
        const Pair *pair = ((Duel *)duels->all->pdata[i])->pair;
        if (!is_timed(pair) || !is_same_variant(pair, chosen))
            continue;
        sweep_add(a, pair->candidate->entry->point->kernel, pair->baseline->ns);
        sweep_add(b, pair->candidate->entry->point->kernel, pair->baseline->ns * pair->ratio);
    }
    bool has_growth = false;
    for (guint i = 0; i < growth_parameters(name); i++) {
        Growth before, after;
        if (!growth_fit(a, name, i, &before) || !growth_fit(b, name, i, &after) ||
            !(growth_is_real(&before) || growth_is_real(&after)) ||
            (has_growth && !growth_is_steeper(&before, &after) && !growth_is_steeper(&after, &before)))
            continue;
        has_growth = true;
        *a_growth = before;
        *b_growth = after;
    }
    return has_growth;
}

static Profile *take_profile(Bench *bench, const Entry *entry, const char *side, GError **error)
{
    progress_say(&bench->progress, 0, "profiling %s at %s", entry->point->kernel, side);
    g_auto(GStrv) lines = bench->lab->ops->inspect(bench->lab, entry->point, QUESTION_PROFILE, error);
    Profile *profile = lines && *lines ? profile_read(*lines) : NULL;
    if (lines && !profile)
        error_set(error, "the profile of %s at %s cannot be read", entry->point->kernel, side);
    return profile;
}

/* Identical code has had no need of a time so far. */
static bool find_time(Bench *bench, const Seat *seat, double *ns, GError **error)
{
    *ns = seat->ns;
    if (!isnan(*ns))
        return true;
    g_autoptr(Contest) contest = contest_new(bench, &(Rules){.purpose = "explain", .wants_times = true});
    const Seat *own = contest_seat(contest, seat->entry);
    if (!contest_run(contest, error))
        return false;
    *ns = own->ns;
    return !isnan(*ns) || error_set(error, "%s failed when it was timed: %s", seat->entry->point->kernel, own->detail);
}

static bool compare_profiles(Bench *bench, Explanation *explanation, GError **error)
{
    const Pair *pair = explanation->duel->pair;
    double ns;
    g_autoptr(Profile) a =
        find_time(bench, pair->baseline, &ns, error) ? take_profile(bench, pair->baseline->entry, "A", error) : NULL;
    Profile *b = a ? take_profile(bench, pair->candidate->entry, "B", error) : NULL;
    if (b)
        explanation_compare(explanation, side_new(g_steal_pointer(&a), ns), side_new(b, ns * explanation->ratio));
    return b;
}

static void note_side(Explanation *explanation, const Side *side, const Side *other, const char *name)
{
    for (char **note = side->profile->notes; *note; note++)
        if (g_strv_contains((const char *const *)other->profile->notes, *note))
            explanation_note(explanation, "%s", *note);
        else
            explanation_note(explanation, "%s: %s", name, *note);
    if (side->profile->waiting >= 0.5)
        explanation_note(
            explanation,
            "%s waits for %.0f%% of its time, as for a device, a disk or a timer. What it waits for cannot be "
            "sampled; a GPU's time needs its maker's profiler.",
            name, 100 * side->profile->waiting);
    if (side->profile->system > 0)
        explanation_note(explanation,
                         SIDE_SYSTEM " is time in the operating system, which this user may not sample (see "
                                     "kernel.perf_event_paranoid).");
}

static void note_others(Explanation *explanation)
{
    const Pair *chosen = explanation->duel->pair;
    guint slower = duels_count(explanation->duels, VERDICT_SLOWER);
    if (chosen->verdict == VERDICT_SLOWER && slower > 1)
        explanation_note(explanation, "This is the worst of %u slower cases and variants; -k and --cc choose another.",
                         slower);
    if (chosen->verdict == VERDICT_FASTER && !explanation->is_placement)
        explanation_note(explanation, "Findings are about what makes B slower: swap A and B to have them.");
    for (guint i = 0; i < explanation->duels->all->len; i++) {
        const Pair *pair = ((Duel *)explanation->duels->all->pdata[i])->pair;
        g_autofree char *failure = is_timed(pair) ? NULL : describe_failure(pair);
        if (failure)
            explanation_note(explanation, "%s", failure);
    }
    g_autofree char *difference = results_difference(chosen->baseline->entry, chosen->candidate->entry);
    if (difference)
        explanation_note(explanation, "B does not compute what A does: %s.", difference);
}

static void note_likeness(Explanation *explanation)
{
    const Match *match = explanation->matches->len ? &g_array_index(explanation->matches, Match, 0) : NULL;
    if (match && match->a && spot_is_like(match->a, match->b))
        explanation_note(explanation,
                         "The hot instructions of %s are the same on both sides, so B runs them more often, or on data "
                         "that takes longer.",
                         match->b->function);
}

static bool diagnose(Bench *bench, Explanation *explanation, bool tries_cures, GError **error)
{
    const Pair *pair = explanation->duel->pair;
    explanation->has_growth = explain_growth(explanation->duels, pair, &explanation->a_growth, &explanation->b_growth);
    if (!compare_profiles(bench, explanation, error))
        return false;
    note_side(explanation, explanation->a, explanation->b, "A");
    note_side(explanation, explanation->b, explanation->a, "B");
    if (pair->verdict != VERDICT_SLOWER && !explanation->is_placement)
        return true;
    rules_apply(explanation);
    if (!explanation->diagnoses->len)
        note_likeness(explanation);
    g_auto(GStrv) cures = rules_suggest(explanation, pair->candidate->entry);
    return !tries_cures || cures_try(bench, explanation, cures, error);
}

Explanation *explain_run(Bench *bench, const GPtrArray *pairs, bool tries_cures, GError **error)
{
    g_autoptr(Explanation) explanation = explanation_new();
    Duels *duels = explanation->duels = duels_run(
        bench, pairs, &(DuelRules){.purpose = "explain", .ignores_results = true, .sought = VERDICT_SLOWER}, error);
    if (!duels || (!duels_count(duels, VERDICT_SLOWER) && !duels_check_placement(bench, duels, error)))
        return NULL;
    const Duel *duel = explanation->duel = choose_duel(duels);
    if (!duel)
        return g_steal_pointer(&explanation);
    if (!is_timed(duel->pair)) {
        g_autofree char *failure = describe_failure(duel->pair);
        error_set(error, "%s", failure);
        return NULL;
    }
    explanation->is_placement = has_only_moved(duel);
    explanation->ratio = duel->as_linked                                                    ? duel->as_linked
                         : explanation->is_placement && duel->pair->verdict == VERDICT_SAME ? 1
                                                                                            : duel->pair->ratio;
    note_others(explanation);
    bool is_equal = duel->pair->is_identical && !explanation->is_placement;
    return is_equal || diagnose(bench, explanation, tries_cures, error) ? g_steal_pointer(&explanation) : NULL;
}
