#include "core/search/axes.h"

#include "core/repo/patch.h"
#include "core/search/spelled.h"
#include "probes/text.h"

/* More hunks than this are generated code, whose parts seldom build apart. */
enum { MOST_HUNKS = 500 };

/* The changes are the patch's files, or some of its hunks. */
typedef struct {
    const Point *base;
    const Patch *patch;
    guint count;    /* of hunks */
    guint *changes; /* for each hunk, the change that it is part of; G_MAXUINT for none */
} Hunks;

static guint8 *chosen_hunks(const Hunks *hunks, const guint8 *chosen)
{
    guint8 *marks = g_new0(guint8, hunks->count + 1);
    for (guint i = 0; i < hunks->count; i++)
        marks[i] = hunks->changes[i] != G_MAXUINT && chosen[hunks->changes[i]];
    return marks;
}

static Point *patched_point(const void *data, const guint8 *chosen)
{
    const Hunks *hunks = data;
    g_autofree guint8 *marks = chosen_hunks(hunks, chosen);
    Point *point = point_copy(hunks->base);
    point->edits = patch_apply(hunks->patch, marks);
    return point;
}

static void add_path(gpointer path, gpointer value G_GNUC_UNUSED, gpointer paths)
{
    g_hash_table_add(paths, path);
}

static Patch *read_patch(const Project *project, const Entry *base, const Entry *top, GError **error)
{
    g_autoptr(Snapshot) before = snapshot_of_commit(project->repo, base->point->revision, error);
    g_autoptr(Snapshot) after = !before                ? NULL
                                : top->point->revision ? snapshot_of_commit(project->repo, top->point->revision, error)
                                                       : snapshot_of_folder(project->root);
    g_autoptr(GHashTable) inputs = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_foreach(base->inputs, add_path, inputs);
    g_hash_table_foreach(top->inputs, add_path, inputs);
    bool is_open = top->point->revision && (base->has_unknown_inputs || top->has_unknown_inputs);
    return after ? patch_between(before, after, is_open ? NULL : inputs, error) : NULL;
}

/* Sets `*guilty` to a byte for each hunk, unless no change could be shown to matter. */
static bool find_changes(const Inquiry *inquiry, const Hunks *hunks, char *const *names, const char *plural,
                         const Effect *effect, guint8 **guilty, Finding *finding, GError **error)
{
    bool adds_up;
    Subset subset = {names, plural, patched_point, hunks};
    g_autoptr(GPtrArray) causes =
        subset_search_within(inquiry, &subset, inquiry_size(inquiry, effect->ratio), &adds_up, finding, error);
    if (!causes || !causes->len)
        return causes;
    g_autofree guint8 *members = g_new0(guint8, hunks->count + 1);
    for (guint i = 0; i < causes->len; i++)
        for (guint j = 0; names[j]; j++)
            members[j] |= ((Cause *)causes->pdata[i])->members[j];
    g_free(*guilty);
    *guilty = chosen_hunks(hunks, members);
    return true;
}

static bool find_hunks(const Inquiry *inquiry, Culprit *culprit, Finding *finding, GError **error)
{
    const Effect *effect = &culprit_worst(culprit)->effect;
    g_autoptr(Patch) patch = read_patch(inquiry->project, effect->baseline, effect->candidate, error);
    if (!patch)
        return false;
    guint count = g_strv_length((char **)patch_names(patch)), kept = 0;
    g_autofree guint *changes = g_new(guint, count + 1);
    g_autofree guint8 *guilty = NULL;
    g_auto(GStrv) paths = patch_paths(patch);
    Hunks hunks = {effect->baseline->point, patch, count, changes};
    for (guint i = 0; i < count; i++)
        changes[i] = patch_file_of(patch, i);
    if (!find_changes(inquiry, &hunks, paths, "files", effect, &guilty, finding, error))
        return false;
    if (!guilty) {
        finding_note(finding, "No set of the commit's files could be shown to carry the change.");
        return true;
    }

    g_autofree char **names = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++) {
        changes[i] = guilty[i] ? kept : G_MAXUINT;
        if (!guilty[i])
            continue;
        names[kept++] = patch_names(patch)[i];
        text_add_once(&culprit->sources, paths[patch_file_of(patch, i)]);
    }
    if (kept > MOST_HUNKS) {
        finding_note(finding, "The guilty files differ in %u hunks; over %d are not searched.", kept, MOST_HUNKS);
        return true;
    }
    if (kept > 1 && !find_changes(inquiry, &hunks, names, "hunks", effect, &guilty, finding, error))
        return false;
    culprit->patch = patch_text(patch, guilty);
    return true;
}

typedef struct {
    const Point *good, *bad;
    char **paths;
} Sources;

static Point *mixed_point(const void *data, const guint8 *chosen)
{
    const Sources *sources = data;
    Point *point = point_copy(sources->good);
    for (guint i = 0; sources->paths[i]; i++)
        if (chosen[i])
            text_add_once(&point->other_paths, sources->paths[i]);
    point->other = point->other_paths ? point_copy(sources->bad) : NULL;
    return point;
}

/* `whole` has one source built the bad way; step n lets `first` + n of its passes run. */
typedef struct {
    const Point *whole;
    guint first, count;
} Passes;

static Point *limited_point(const void *data, guint step)
{
    const Passes *passes = data;
    Point *point = point_copy(passes->whole);
    g_autofree char *limit = g_strdup_printf("-mllvm -opt-bisect-limit=%u", passes->first + step);
    if (passes->first + step < passes->count) {
        point_free(point->other);
        point->other = point_with_option(passes->whole->other, limit);
    }
    return point;
}

/* With few passes the code is slow for want of them, so the search needs a count at which it is fast: the latest of a
 * spread of them. NULL in `*ends` if there is none. */
static bool find_fast_count(const Inquiry *inquiry, Passes *passes, double size, Contest **ends, GError **error)
{
    enum { TRIES = 16 };
    for (guint i = TRIES; i-- > 1;) {
        passes->first = passes->count * i / TRIES;
        progress_say(&inquiry->bench->progress, 0, "trying the first %u of %u passes", passes->first, passes->count);
        g_autoptr(Point) limited = limited_point(passes, 0);
        g_autoptr(Contest) contest = inquiry_duel(inquiry, limited, passes->whole, size, error);
        if (!contest)
            return false;
        if (inquiry_carries(inquiry, contest, size)) {
            *ends = g_steal_pointer(&contest);
            break;
        }
    }
    return true;
}

static bool find_pass(const Inquiry *inquiry, Culprit *culprit, const Effect *effect, Finding *finding, GError **error)
{
    Lab *lab = inquiry->bench->lab;
    g_auto(GStrv) names = lab->ops->inspect(lab, effect->candidate->point, QUESTION_PASSES, error);
    if (!names || !*names)
        return names;
    double size = inquiry_size(inquiry, effect->ratio);
    Passes passes = {effect->candidate->point, 0, g_strv_length(names)};
    g_autoptr(Contest) ends = NULL;
    if (!find_fast_count(inquiry, &passes, size, &ends, error))
        return false;
    g_autoptr(Chain) chain = chain_new(names + passes.first, "passes", limited_point, &passes);
    g_autoptr(Trail) trail = ends ? ordered_search(inquiry->bench, &chain->space, ends->pairs->pdata[0],
                                                   &(OrderedRules){.sought = inquiry->sought}, error)
                                  : NULL;
    const Shift *shift = NULL;
    for (guint i = 0; trail && !shift && i < trail->shifts->len; i++)
        shift = shift_is_culprit(trail->shifts->pdata[i]) ? trail->shifts->pdata[i] : NULL;
    if (shift && shift->steps->len == 1 && shift->size > size / 2)
        culprit->pass =
            g_strdup_printf("%u, %s", passes.first + shift_step(shift), names[passes.first + shift_step(shift) - 1]);
    else
        finding_note(finding, "No single pass is to blame: %s.",
                     ends ? "the change builds up over several"
                          : "stopping the optimiser early does not avoid it, as when an optimisation is missed");
    return trail || !ends;
}

static bool find_sources(const Inquiry *inquiry, Culprit *culprit, Finding *finding, GError **error)
{
    Lab *lab = inquiry->bench->lab;
    const Effect *effect = &culprit_worst(culprit)->effect;
    g_auto(GStrv) paths = lab->ops->inspect(lab, effect->candidate->point, QUESTION_SOURCES, error);
    if (!paths)
        return false;
    bool adds_up;
    Subset subset = {paths, "sources", mixed_point,
                     &(Sources){effect->baseline->point, effect->candidate->point, paths}};
    g_autoptr(GPtrArray) causes =
        subset_search_within(inquiry, &subset, inquiry_size(inquiry, effect->ratio), &adds_up, finding, error);
    if (causes && !adds_up)
        finding_note(
            finding,
            "No source file is to blame: compiled the bad way but linked the good way, the program does not show it.");
    for (guint i = 0; causes && i < causes->len; i++)
        for (char **path = ((Cause *)causes->pdata[i])->names; *path; path++)
            text_add_once(&culprit->sources, *path);
    const Cause *largest = causes && causes->len ? causes->pdata[0] : NULL;
    return largest && !largest->names[1] ? find_pass(inquiry, culprit, &largest->effect, finding, error)
                                         : causes != NULL;
}

bool search_deeper(const Inquiry *inquiry, Culprit *culprit, Finding *finding, GError **error)
{
    if (culprit->commits)
        return culprit->is_drift || find_hunks(inquiry, culprit, finding, error);
    return !(culprit->flags || culprit->compilers) || find_sources(inquiry, culprit, finding, error);
}
