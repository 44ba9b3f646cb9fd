#include "core/search/axes.h"

#include "core/search/subset.h"
#include "probes/text.h"

/* An axis with nothing to search inside it is its own answer. */
static bool name_axis(const Inquiry *inquiry G_GNUC_UNUSED, const Pair *ends, GPtrArray *culprits,
                      Finding *finding G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    Effect effect = effect_of(ends);
    const Point *good = effect.baseline->point, *bad = effect.candidate->point;
    Culprit *culprit = culprit_new(&effect, 1);
    g_autofree char *words = point_words(bad, point_differences(good, bad)),
                    *before = point_words(good, point_differences(good, bad));
    g_autofree char *lack = g_strconcat("without ", before, NULL);
    text_add_once(&culprit->others, *words ? words : lack);
    g_ptr_array_add(culprits, culprit);
    return true;
}

static AxisSearch *const SEARCHES[AXIS_COUNT] = {
    [AXIS_REVISION] = search_commits, [AXIS_SUITE] = name_axis,    [AXIS_KERNEL] = name_axis,
    [AXIS_CC] = search_compilers,     [AXIS_FLAGS] = search_flags, [AXIS_TARGET] = search_target,
    [AXIS_HOST] = name_axis,          [AXIS_ENV] = name_axis,
};

typedef struct {
    const Point *good, *bad;
    Axis axes[AXIS_COUNT]; /* those that differ */
    guint count;
} Axes;

static Point *crossed_point(const void *data, const guint8 *chosen)
{
    const Axes *axes = data;
    Point *point = point_copy(axes->good);
    for (guint i = 0; i < axes->count; i++)
        if (chosen[i])
            point_take(point, axes->bad, axes->axes[i]);
    return point;
}

static void add_all(char ***list, char *const *more)
{
    for (; more && *more; more++)
        text_add_once(list, *more);
}

/* The revision is the first axis, so a partner brings no commits. */
static void add_partner(Culprit *culprit, const Culprit *partner)
{
    add_all(&culprit->compilers, partner->compilers);
    add_all(&culprit->flags, partner->flags);
    add_all(&culprit->removed, partner->removed);
    add_all(&culprit->others, partner->others);
    if (partner->cure && !culprit->cure) {
        culprit->cure = g_strdup(partner->cure);
        culprit->cured = partner->cured;
    }
}

/* Searches one axis of a cause with its others held at the bad end. */
static GPtrArray *search_one(const Inquiry *inquiry, const Axes *axes, const Cause *cause, guint member,
                             Finding *finding, GError **error)
{
    g_autofree guint8 *others = g_memdup2(cause->members, axes->count);
    others[member] = 0;
    g_autoptr(Point) good = crossed_point(axes, others);
    g_autoptr(Point) bad = crossed_point(axes, cause->members);
    g_autoptr(Contest) contest = inquiry_duel(inquiry, good, bad, inquiry_size(inquiry, cause->effect.ratio), error);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)culprit_free);
    const Pair *ends = contest ? contest->pairs->pdata[0] : NULL;
    if (!ends ||
        (ends->verdict == inquiry->sought && !SEARCHES[axes->axes[member]](inquiry, ends, found, finding, error)))
        return NULL;
    if (!found->len) {
        g_autofree char *words = point_words(bad, 1U << axes->axes[member]);
        finding_note(finding, "The change of %s to '%s' matters, but could not be narrowed down.",
                     axis_name(axes->axes[member]), words);
        finding->is_unsure = true;
    }
    return g_steal_pointer(&found);
}

static bool search_cause(const Inquiry *inquiry, const Axes *axes, const Cause *cause, GPtrArray *culprits,
                         Finding *finding, GError **error)
{
    guint known = culprits->len;
    for (guint i = 0; i < axes->count; i++) {
        g_autoptr(GPtrArray) found =
            cause->members[i] ? search_one(inquiry, axes, cause, i, finding, error) : g_ptr_array_new();
        if (!found)
            return false;
        for (guint j = known; found->len && j < culprits->len; j++)
            add_partner(culprits->pdata[j], found->pdata[0]);
        for (bool is_first = culprits->len == known; is_first && found->len;) {
            culprit_worst(found->pdata[0])->share *= cause->share;
            g_ptr_array_add(culprits, g_ptr_array_steal_index(found, 0));
        }
    }
    g_autofree char *names = g_strjoinv(" and the ", cause->names);
    finding_note(finding,
                 cause->names[1] ? "It takes the %s together: neither does it alone."
                                 : "Of the axes on which the ends differ, the %s matters.",
                 names);
    return true;
}

bool search_axes(const Inquiry *inquiry, const Pair *ends, GPtrArray *culprits, Finding *finding, GError **error)
{
    Axes axes = {.good = ends->baseline->entry->point, .bad = ends->candidate->entry->point};
    const char *names[AXIS_COUNT + 1] = {0};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (point_differs(axes.good, axes.bad, axis)) {
            names[axes.count] = axis == AXIS_CC ? "compiler" : axis_name(axis);
            axes.axes[axes.count++] = axis;
        }
    /* Half of the way to another suite or kernel there may be no such case. */
    if (point_differs(axes.good, axes.bad, AXIS_SUITE) || point_differs(axes.good, axes.bad, AXIS_KERNEL))
        return name_axis(inquiry, ends, culprits, finding, error);
    if (axes.count < 2)
        return !axes.count || SEARCHES[axes.axes[0]](inquiry, ends, culprits, finding, error);
    g_autoptr(GPtrArray) causes =
        subset_search(inquiry, &(Subset){(char **)names, "axes", crossed_point, &axes}, ends, finding, error);
    for (guint i = 0; causes && i < causes->len; i++)
        if (!search_cause(inquiry, &axes, causes->pdata[i], culprits, finding, error))
            return false;
    return causes;
}
