#include "core/search/case.h"

#include "core/config/glob.h"
#include "core/search/hints.h"
#include "probes/text.h"

#include <math.h>

/* With the work tree as the bad end, it is one more step, on top of HEAD. */
typedef struct {
    Space space;
    Range *range;
    Hints *hints;
    const Point *bad;
    guint tip; /* the last step that is a commit */
} Commits;

static char *commit_name(const Space *space, guint step)
{
    const Commits *commits = (const Commits *)space;
    return step > commits->tip ? g_strdup("") : range_id(commits->range, step);
}

static Point *commit_point(const Space *space, guint step)
{
    Point *point = point_copy(((const Commits *)space)->bad);
    g_autofree char *id = commit_name(space, step);
    point_set(&point->revision, *id ? id : NULL);
    point_set(&point->branch, NULL);
    return point;
}

static const guint *commit_parents(const Space *space, guint step, guint *count)
{
    const Commits *commits = (const Commits *)space;
    *count = 1;
    return step > commits->tip ? &commits->tip : range_parents(commits->range, step, count);
}

static bool commit_is_outside(const Space *space, guint step)
{
    const Commits *commits = (const Commits *)space;
    return step <= commits->tip && range_is_outside(commits->range, step);
}

static bool commit_weigh(Space *space, guint step, double *weight, GError **error)
{
    const Commits *commits = (const Commits *)space;
    *weight = 1;
    return step > commits->tip || hints_weigh(commits->hints, step, weight, error);
}

static GArray *commit_rivals(Space *space, guint step, GError **error)
{
    const Commits *commits = (const Commits *)space;
    return step > commits->tip ? g_array_new(FALSE, FALSE, sizeof(guint)) : hints_rivals(commits->hints, step, error);
}

/* What the searches of several kernels over the same commits share. */
typedef struct {
    Range *range;
    GArray *culprits;  /* steps */
    GHashTable *built; /* variant to an array of steps */
} Shared;

static void shared_free(Shared *shared)
{
    range_free(shared->range);
    g_array_unref(shared->culprits);
    g_hash_table_unref(shared->built);
    g_free(shared);
}

static Shared *shared_get(const Inquiry *inquiry, Finding *finding, const Point *good, const Point *bad, GError **error)
{
    Repo *repo = inquiry->project->repo;
    g_autofree char *tip = bad->revision ? g_strdup(bad->revision) : repo_resolve(repo, "HEAD", error);
    if (!finding->memory)
        finding->memory = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)shared_free);
    g_autofree char *key = g_strconcat(good->revision, tip, NULL);
    Shared *shared = g_hash_table_lookup(finding->memory, key);
    Range *range = shared || !tip ? NULL : range_read(repo, good->revision, tip, inquiry->first_parent, error);
    if (!range)
        return shared;
    shared = g_new(Shared, 1);
    *shared = (Shared){range, g_array_new(FALSE, FALSE, sizeof(guint)),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref)};
    g_hash_table_insert(finding->memory, g_steal_pointer(&key), shared);
    if (repo_has_replacements(repo))
        finding_note(finding,
                     "With refs/replace/ or info/grafts, `git log` may show another history than the one searched. "
                     "Replacements are not followed, as in `git --no-replace-objects log`.");
    return shared;
}

static GArray *built_with(Shared *shared, const Point *point)
{
    g_autofree char *variant =
        point_words(point, 1U << AXIS_SUITE | 1U << AXIS_CC | 1U << AXIS_FLAGS | 1U << AXIS_TARGET);
    if (!g_hash_table_contains(shared->built, variant))
        g_hash_table_insert(shared->built, g_strdup(variant), g_array_new(FALSE, FALSE, sizeof(guint)));
    return g_hash_table_lookup(shared->built, variant);
}

static char **changed_inputs(const Commits *commits, const Shift *shift, GError **error)
{
    g_autoptr(GHashTable) watched = text_set_new();
    for (int i = 0; i < 2; i++) {
        g_autofree const char **paths =
            text_sorted_keys((i ? shift->effect.candidate : shift->effect.baseline)->inputs);
        for (const char **path = paths; *path; path++)
            range_watch(watched, *path);
    }
    g_autoptr(GArray) changes =
        range_changes(commits->range, shift->base, MIN(shift_step(shift), commits->tip), watched, error);
    char **files = changes ? g_new0(char *, changes->len + 1) : NULL;
    for (guint i = 0; changes && i < changes->len; i++)
        files[i] = g_strdup(g_array_index(changes, Change, i).path);
    return files;
}

static bool add_culprit(const Commits *commits, const Trail *trail, const Shift *shift, GPtrArray *culprits,
                        GError **error)
{
    Culprit *culprit = culprit_new(&shift->effect, trail_share(trail, shift));
    g_ptr_array_add(culprits, culprit);
    culprit->commits = g_new0(char *, shift->steps->len + 1);
    for (guint i = 0; i < shift->steps->len; i++)
        culprit->commits[i] = commit_name(&commits->space, g_array_index(shift->steps, guint, i));
    culprit->files = changed_inputs(commits, shift, error);
    return culprit->files;
}

/* Only the ends' difference is confirmed, so every commit between them is a candidate. */
static void add_drift(const Commits *commits, const Pair *ends, GPtrArray *culprits)
{
    Effect effect = effect_of(ends);
    Culprit *culprit = culprit_new(&effect, 1);
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    for (guint i = 1; i < commits->space.count; i++) {
        g_autofree char *id = commit_name(&commits->space, i);
        if (!commit_is_outside(&commits->space, i))
            g_strv_builder_add(ids, id);
    }
    culprit->commits = g_strv_builder_end(ids);
    culprit->is_drift = true;
    g_ptr_array_add(culprits, culprit);
}

static void note_rootless(const Inquiry *inquiry, const Commits *commits, const Pair *ends, const Shift *shift,
                          Finding *finding)
{
    guint step = g_array_index(shift->steps, guint, 0);
    g_autofree char *id = commit_name(&commits->space, step),
                    *change = ratio_words(inquiry->bench->metric, shift->effect.ratio);
    const Point *good = ends->baseline->entry->point;
    finding->is_unsure = true;
    if (commit_is_outside(&commits->space, step))
        finding_note(
            finding,
            "%s is already %s at %.10s, where the two ends' histories part: the change is on the good end's side. "
            "`perfhunt bisect %s%.10s %.10s` finds it.",
            good->kernel, change, id, inquiry->sought == VERDICT_SLOWER ? "--faster " : "", id, good->revision);
    else
        finding_note(
            finding,
            "%s is already %s at %.10s, which has no parent here; if this clone is shallow, `git fetch --unshallow` "
            "completes it.",
            good->kernel, change, id);
}

/* What may surprise a user about a single guilty commit. */
static bool note_culprit(const Inquiry *inquiry, const Commits *commits, const Shift *shift, Finding *finding,
                         GError **error)
{
    guint step = shift_step(shift), parent_count;
    if (shift->steps->len > 1 || step > commits->tip)
        return true;
    g_autofree char *label = space_label(&commits->space, step);
    range_parents(commits->range, step, &parent_count);
    if (parent_count > 1)
        finding_note(finding, "%s is a merge, and is %s than each of its parents.", label,
                     verdict_name(inquiry->sought));
    if (!inquiry->paths)
        return true;
    g_autoptr(GArray) changes = range_changes(commits->range, shift->base, step, NULL, error);
    bool is_named = false;
    for (guint i = 0; changes && i < changes->len; i++)
        is_named |= glob_any_matches(inquiry->paths, g_array_index(changes, Change, i).path);
    if (!is_named)
        finding_note(finding, "%s touches none of the paths that were given.", label);
    return changes;
}

static bool report(const Inquiry *inquiry, const Commits *commits, const Pair *ends, const Trail *trail, Shared *shared,
                   GPtrArray *culprits, Finding *finding, GError **error)
{
    guint before = culprits->len;
    finding_add_trail(finding, inquiry, &commits->space, ends, trail);
    for (guint i = 0; i < trail->shifts->len; i++) {
        const Shift *shift = trail->shifts->pdata[i];
        if (shift->is_rootless && shift->is_standing && shift->size > 0)
            note_rootless(inquiry, commits, ends, shift, finding);
        if (!shift_is_culprit(shift))
            continue;
        if (!add_culprit(commits, trail, shift, culprits, error) ||
            !note_culprit(inquiry, commits, shift, finding, error))
            return false;
        guint step = shift_step(shift), known = 0;
        while (known < shared->culprits->len && g_array_index(shared->culprits, guint, known) != step)
            known++;
        if (known == shared->culprits->len)
            g_array_append_val(shared->culprits, step);
    }
    if (trail->rest == REST_DRIFT && culprits->len == before)
        add_drift(commits, ends, culprits);
    finding->commit_count = range_count_inside(commits->range);
    /* The work tree and the steps outside the range are always candidates, but are not among its commits. */
    guint others = commits->space.count - 1 - finding->commit_count;
    finding->candidate_count = MAX(trail->candidates, others) - others;
    return true;
}

bool search_commits(const Inquiry *inquiry, const Pair *ends, GPtrArray *culprits, Finding *finding, GError **error)
{
    static const SpaceOps OPS = {commit_point,      commit_name,  commit_parents,
                                 commit_is_outside, commit_weigh, commit_rivals};
    const Entry *good = ends->baseline->entry, *bad = ends->candidate->entry;
    Shared *shared = shared_get(inquiry, finding, good->point, bad->point, error);
    g_autoptr(Hints) hints = shared ? hints_new(shared->range, good, bad, inquiry->paths, error) : NULL;
    if (!hints)
        return false;
    guint count = range_count(shared->range);
    Commits commits = {{&OPS, count + !bad->point->revision, "commits"}, shared->range, hints, bad->point, count - 1};
    OrderedRules rules = {inquiry->sought, shared->culprits, built_with(shared, bad->point)};
    g_autoptr(Trail) trail = ordered_search(inquiry->bench, &commits.space, ends, &rules, error);
    if (!trail)
        return false;
    g_array_append_vals(built_with(shared, bad->point), trail->built->data, trail->built->len);
    return report(inquiry, &commits, ends, trail, shared, culprits, finding, error);
}
