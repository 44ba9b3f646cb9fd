#include "core/search/bisect.h"

#include "core/config/error.h"
#include "core/measure/results.h"
#include "core/repo/snapshot.h"
#include "core/repo/suites.h"
#include "core/search/axes.h"
#include "core/search/origin.h"
#include "probes/text.h"
#include "store/bisects.h"

#include <math.h>

char *culprit_name(const Culprit *culprit)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    char **const lists[] = {culprit->commits, culprit->compilers, culprit->flags, culprit->others};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (lists[i])
            g_strv_builder_addv(words, (const char **)lists[i]);
    g_auto(GStrv) all = g_strv_builder_end(words);
    for (char **word = all; *word; word++)
        if (!**word)
            point_set(word, "uncommitted");
    return g_strjoinv(" ", all);
}

static double size_of(double ratio)
{
    return fabs(log(ratio));
}

static int worst_harm_first(const void *a, const void *b)
{
    double x = size_of(((const Harm *)a)->effect.ratio), y = size_of(((const Harm *)b)->effect.ratio);
    return (x < y) - (x > y);
}

static int worst_culprit_first(const void *a, const void *b)
{
    return worst_harm_first(culprit_worst(*(Culprit *const *)a), culprit_worst(*(Culprit *const *)b));
}

/* A timed-out end's ratio is only a bound, and the largest of all. */
static int worst_duel_first(const void *a, const void *b)
{
    const Pair *x = *(const Pair *const *)a, *y = *(const Pair *const *)b;
    return x->is_bound != y->is_bound
               ? y->is_bound - x->is_bound
               : (size_of(x->ratio) < size_of(y->ratio)) - (size_of(x->ratio) > size_of(y->ratio));
}

/* Takes `culprit`. One that is known already gains a harm. */
static void merge_culprit(Finding *finding, Culprit *culprit)
{
    g_autofree char *name = culprit_name(culprit);
    for (guint i = 0; i < finding->culprits->len; i++) {
        Culprit *known = finding->culprits->pdata[i];
        g_autofree char *known_name = culprit_name(known);
        if (g_str_equal(name, known_name)) {
            g_array_sort(g_array_append_vals(known->harms, culprit_worst(culprit), 1), worst_harm_first);
            for (char **file = culprit->files; file && *file; file++)
                text_add_once(&known->files, *file);
            culprit_free(culprit);
            return;
        }
    }
    g_ptr_array_add(finding->culprits, culprit);
}

static bool search_duel(const Inquiry *inquiry, const Pair *ends, Finding *finding, GError **error)
{
    const Entry *bad = ends->candidate->entry;
    g_autofree char *variant = point_variant(bad->point), *change = ratio_words(inquiry->bench->metric, ends->ratio);
    g_autofree char *difference = ends->is_bound ? NULL : results_difference(ends->baseline->entry, bad);
    progress_say(&inquiry->bench->progress, 0, "%s is %s%s with %s", bad->point->kernel,
                 ends->is_bound ? "at least " : "", change, variant);
    if (difference)
        finding_note(finding, "The ends of %s do not compute the same thing: at the bad end %s.", bad->point->kernel,
                     difference);
    g_autoptr(GPtrArray) culprits = g_ptr_array_new_with_free_func((GDestroyNotify)culprit_free);
    if (!search_axes(inquiry, ends, culprits, finding, error))
        return false;
    while (culprits->len)
        merge_culprit(finding, g_ptr_array_steal_index(culprits, 0));
    return true;
}

static char *describe_failure(const Pair *pair)
{
    static const char *const FAILURES[] = {
        [STATUS_OK] = "could not be timed",       [STATUS_UNSUPPORTED] = "cannot run on this CPU",
        [STATUS_BUILD_FAILED] = "does not build", [STATUS_CRASHED] = "crashes",
        [STATUS_TIMED_OUT] = "times out",         [STATUS_WRONG_RESULT] = "gives a wrong result",
    };
    bool is_good = pair->baseline->status != STATUS_OK;
    const Seat *seat = is_good ? pair->baseline : pair->candidate;
    g_autofree char *variant = point_variant(seat->entry->point);
    return g_strdup_printf("%s with %s %s at the %s end%s%s", seat->entry->point->kernel, variant,
                           FAILURES[seat->status], is_good ? "good" : "bad", seat->detail ? ": " : "",
                           seat->detail ? seat->detail : "");
}

/* An interval that rules out a change in the sought direction is an answer, whatever it says of the other. */
static bool is_ruled_out(const Inquiry *inquiry, const Pair *pair)
{
    double least = 1 + bench_threshold(inquiry->bench, pair->candidate->entry);
    return inquiry->sought == VERDICT_SLOWER ? pair->high <= least : pair->low >= 1 / least;
}

/* Fails if no duel could be timed. */
static bool note_ends(const Inquiry *inquiry, Finding *finding, bool *is_undecided, GError **error)
{
    const GPtrArray *duels = finding->ends->all;
    guint failed = 0;
    for (guint i = 0; i < duels->len; i++) {
        const Pair *pair = ((Duel *)duels->pdata[i])->pair;
        *is_undecided |= pair_is_undecided(pair) && !is_ruled_out(inquiry, pair);
        if (!isnan(pair->ratio))
            continue;
        g_autofree char *why = describe_failure(pair);
        if (++failed == duels->len)
            return error_set(error, "%s", why);
        finding_note(finding, "Not searched: %s", why);
    }
    return true;
}

static bool note_hidden_changes(const Inquiry *inquiry, const Config *config, const GPtrArray *pairs, Finding *finding,
                                GError **error)
{
    g_auto(GStrv) notes = suites_hidden_changes(inquiry->project, config, pairs->pdata[0], pairs->pdata[1], error);
    for (char **note = notes; notes && *note; note++)
        finding_note(finding, "%s", *note);
    return notes;
}

static bool is_edited(const Project *project, const Snapshot *head, const char *path)
{
    TreeFile *committed = snapshot_find(head, path);
    if (!committed)
        return false;
    g_autofree char *disk_path = g_build_filename(project->root, path, NULL);
    g_autoptr(TreeFile) on_disk = tree_file_on_disk(path, disk_path, committed->kind);
    return !g_str_equal(tree_file_id(on_disk), tree_file_id(committed));
}

/* Whoever has just made something slower may not have committed it. */
static bool note_edits(const Project *project, const char *bad, Finding *finding, GError **error)
{
    g_autofree char *id = bad ? repo_resolve(project->repo, "HEAD", NULL) : NULL;
    if (!id || !g_str_equal(id, bad))
        return true;
    g_autoptr(Snapshot) head = snapshot_of_commit(project->repo, id, error);
    for (guint i = 0; head && i < finding->ends->all->len; i++) {
        GHashTable *inputs = ((Duel *)finding->ends->all->pdata[i])->pair->candidate->entry->inputs;
        g_autofree const char **paths = inputs ? text_sorted_keys(inputs) : NULL;
        for (const char **path = paths; path && *path; path++)
            if (is_edited(project, head, *path)) {
                finding_note(finding,
                             "%s has uncommitted changes, which were not timed. To time them, give '' as the bad end.",
                             *path);
                return true;
            }
    }
    return head;
}

/* Where no kernel changed in the way that is sought: what the user may have seen instead. */
static bool note_nothing(const Inquiry *inquiry, const Config *config, const GPtrArray *pairs, Finding *finding,
                         GError **error)
{
    if (duels_count(finding->ends, VERDICT_FASTER))
        finding_note(finding, "To find what made it faster, add --faster.");
    if (duels_count(finding->ends, VERDICT_SLOWER))
        finding_note(finding, "To find what made it slower, leave out --faster.");
    return duels_check_placement(inquiry->bench, finding->ends, error) &&
           note_hidden_changes(inquiry, config, pairs, finding, error) &&
           note_edits(inquiry->project, ((Point *)pairs->pdata[1])->revision, finding, error);
}

static BisectVerdict judge(const Finding *finding, bool is_undecided)
{
    for (guint i = 0; i < finding->culprits->len; i++)
        if (culprit_is_range(finding->culprits->pdata[i]))
            return BISECT_RANGE;
    return finding->culprits->len               ? BISECT_FOUND
           : finding->is_unsure || is_undecided ? BISECT_INCONCLUSIVE
                                                : BISECT_NONE;
}

bool bisect_check_ends(const Project *project, const GPtrArray *pairs, GError **error)
{
    const Point *good = pairs->pdata[0], *bad = pairs->pdata[pairs->len - 1];
    if (!point_differs(good, bad, AXIS_REVISION))
        return true;
    if (!good->revision)
        return error_set(error,
                         "the good end is the work tree, which no commit leads from; name a revision in both points");
    if (bad->revision && repo_is_ancestor(project->repo, bad->revision, good->revision))
        return error_set(error,
                         "the bad end, %.10s, is an ancestor of the good one; give the older first, and add --faster "
                         "to look for a speed-up",
                         bad->revision);
    return true;
}

Finding *bisect_run(const Inquiry *inquiry, const Config *config, const GPtrArray *pairs, bool finds_origin,
                    GError **error)
{
    g_autoptr(Finding) finding = finding_new();
    if (finds_origin && !origin_choose(inquiry, pairs, finding, error))
        return NULL;
    /* A commit may well change a result, and be the culprit for it. */
    bool is_history = point_differs(pairs->pdata[0], pairs->pdata[1], AXIS_REVISION);
    bool is_undecided = false;
    finding->ends = duels_run(inquiry->bench, pairs, &(DuelRules){"ends", is_history, inquiry->sought, NULL}, error);
    if (!finding->ends || !note_ends(inquiry, finding, &is_undecided, error))
        return NULL;

    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    for (guint i = 0; i < finding->ends->all->len; i++)
        if (((Duel *)finding->ends->all->pdata[i])->pair->verdict == inquiry->sought)
            g_ptr_array_add(changed, (gpointer)((Duel *)finding->ends->all->pdata[i])->pair);
    g_ptr_array_sort(changed, worst_duel_first);
    for (guint i = 0; i < changed->len; i++)
        if (!search_duel(inquiry, changed->pdata[i], finding, error))
            return NULL;
    g_ptr_array_sort(finding->culprits, worst_culprit_first);
    for (guint i = 0; inquiry->is_deep && i < finding->culprits->len; i++)
        if (!search_deeper(inquiry, finding->culprits->pdata[i], finding, error))
            return NULL;
    if (!changed->len && !note_nothing(inquiry, config, pairs, finding, error))
        return NULL;
    finding->verdict = judge(finding, is_undecided);
    return g_steal_pointer(&finding);
}

static const char *kind_of(const Culprit *culprit)
{
    return culprit->commits     ? culprit_is_range(culprit) ? "range" : "commit"
           : culprit->compilers ? "cc"
           : culprit->flags     ? "flags"
                                : "other";
}

bool bisect_record(const Bench *bench, const GPtrArray *pairs, const Finding *finding, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(StoreCulprit));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < finding->culprits->len; i++) {
        const Culprit *culprit = finding->culprits->pdata[i];
        const Harm *worst = culprit_worst(culprit);
        const Point *point = worst->effect.candidate->point;
        g_ptr_array_add(names, culprit_name(culprit));
        g_array_append_vals(rows,
                            &(StoreCulprit){kind_of(culprit), names->pdata[i], point->suite, point->kernel, point->cc,
                                            point->flags, point->target, worst->effect.ratio, worst->effect.low,
                                            worst->effect.high, worst->share},
                            1);
    }
    unsigned axes = point_differences(pairs->pdata[0], pairs->pdata[1]) | 1U << AXIS_REVISION;
    g_autofree char *good = point_words(pairs->pdata[0], axes | POINT_FULL_IDS),
                    *bad = point_words(pairs->pdata[1], axes | POINT_FULL_IDS);
    StoreBisect row = {
        good, bad, bisect_verdict_name(finding->verdict), bench->lab->builds, (StoreCulprit *)rows->data, rows->len};
    return store_bisect_add(bench->store, &row, error);
}
