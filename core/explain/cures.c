#include "core/explain/cures.h"

#include "probes/text.h"

#include <math.h>

/* A remedy wins back at least this part of the slowdown; those within NEARLY of the best are as good as it. */
static const double LEAST_PART = 0.25, NEARLY = 1.1;
static const double LEAST_BUDGET_S = 2, BUDGET_ROUNDS = 24, BUILDING_S = 60;
enum { AT_ONCE = 4 };

static bool changes_floats(const char *flags)
{
    return text_matches("fast-math|reciprocal-math|fp-contract|daz-ftz|math-errno", flags);
}

static GPtrArray *cured_points(const Point *slow, char *const *cures)
{
    GPtrArray *points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (; *cures; cures++) {
        Point *point = point_copy(slow);
        g_autofree char *flags = g_strconcat(slow->flags, *slow->flags ? " " : "", *cures, NULL);
        point_set(&point->flags, flags);
        g_ptr_array_add(points, point);
    }
    return points;
}

static bool changes_nothing(const Entry *slow, const Entry *cured)
{
    return entry_is_same(slow, cured) || (*slow->code.hex && digest_equal(&slow->code, &cured->code));
}

/* A later flag that gives the same code gives up more for nothing. */
static bool has_candidate(const Contest *contest, const Entry *cured)
{
    for (guint i = 0; i < contest->pairs->len; i++)
        if (changes_nothing(((Pair *)contest->pairs->pdata[i])->candidate->entry, cured))
            return true;
    return false;
}

static void judge(Explanation *explanation, const Pair *pair, const char *flags)
{
    const Seat *seat = pair->candidate;
    Remedy remedy = {NULL,
                     pair->ratio,
                     pair->low,
                     pair->high,
                     seat->entry->results && seat->entry->results->len,
                     changes_floats(flags)};
    if (seat->status == STATUS_WRONG_RESULT)
        explanation_note(explanation, "%s is no cure, as it changes the kernel's results.", flags);
    else if (pair->verdict == VERDICT_FASTER && -log(pair->ratio) >= LEAST_PART * log(explanation->ratio)) {
        remedy.flags = g_strdup(flags);
        g_array_append_val(explanation->remedies, remedy);
    } else
        text_add_once(&explanation->tried, flags);
}

/* The sort is stable, so among equals the one that gives up least stays first. */
static int best_first(const void *a, const void *b, void *best)
{
    double x = MAX(((const Remedy *)a)->ratio, *(double *)best * NEARLY),
           y = MAX(((const Remedy *)b)->ratio, *(double *)best * NEARLY);
    return (x > y) - (x < y);
}

static void sort_remedies(GArray *remedies)
{
    double best = 1;
    for (guint i = 0; i < remedies->len; i++)
        best = MIN(best, g_array_index(remedies, Remedy, i).ratio);
    g_array_sort_with_data(remedies, best_first, &best);
}

/* A few at a time, so that slow builds can be cut short. */
static GPtrArray *prepare_some(Bench *bench, Explanation *explanation, const GPtrArray *points, GError **error)
{
    g_autoptr(GPtrArray) prepared = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    double most_s = MAX(BUILDING_S, bench->budget_s), deadline_s = bench->lab->building_s + most_s;
    while (prepared->len < points->len && bench->lab->building_s < deadline_s) {
        g_autoptr(GPtrArray) some = g_ptr_array_new();
        for (guint i = prepared->len; i < points->len && some->len < AT_ONCE; i++)
            g_ptr_array_add(some, points->pdata[i]);
        progress_say(&bench->progress, 0, "trying cures (%u of %u)", prepared->len + some->len, points->len);
        GPtrArray *more = lab_prepare(bench->lab, some, false, error);
        if (!more)
            return NULL;
        g_ptr_array_extend_and_steal(prepared, more);
    }
    if (prepared->len < points->len)
        explanation_note(explanation,
                         "Only %u of %u cures were tried, as building took over %.0f s; a larger --budget allows more.",
                         prepared->len, points->len, most_s);
    return g_steal_pointer(&prepared);
}

bool cures_try(Bench *bench, Explanation *explanation, char *const *cures, GError **error)
{
    Entry *slow = explanation->duel->pair->candidate->entry;
    g_autoptr(GPtrArray) points = cured_points(slow->point, cures);

    g_autoptr(GPtrArray) prepared = prepare_some(bench, explanation, points, error);
    if (!prepared)
        return false;
    Bench brief = *bench;
    g_autoptr(Contest) contest = contest_new(
        &brief, &(Rules){.purpose = "cure", .alpha = ERROR_RATE / MAX(points->len, 1), .spares_links = true});
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    Aim aim = {.wants_verdict = true, .indifference = LEAST_PART * log(explanation->ratio)};
    for (guint i = 0; i < prepared->len; i++) {
        const GPtrArray *entries = prepared->pdata[i];
        Entry *cured = entries->len ? entries->pdata[0] : NULL;
        if (!cured || cured->status != STATUS_OK || changes_nothing(slow, cured) || has_candidate(contest, cured))
            continue;
        contest_pair(contest, slow, cured, aim);
        g_ptr_array_add(names, cures[i]);
    }
    if (!brief.budget_s)
        brief.budget_s = MAX(LEAST_BUDGET_S, BUDGET_ROUNDS * contest->seats->len * slow->run_s);
    if (names->len && !contest_run(contest, error))
        return false;
    for (guint i = 0; i < names->len; i++)
        judge(explanation, contest->pairs->pdata[i], names->pdata[i]);
    sort_remedies(explanation->remedies);
    return true;
}
