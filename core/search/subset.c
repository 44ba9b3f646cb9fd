#include "core/search/subset.h"

#include "core/config/error.h"
#include "probes/text.h"

#include <math.h>

double inquiry_size(const Inquiry *inquiry, double ratio)
{
    return inquiry->sought == VERDICT_SLOWER ? log(ratio) : -log(ratio);
}

bool inquiry_carries(const Inquiry *inquiry, const Contest *contest, double size)
{
    const Pair *pair = contest->pairs->pdata[0];
    return pair->verdict == inquiry->sought && (pair->is_bound || inquiry_size(inquiry, pair->ratio) > 0.6 * size);
}

Contest *inquiry_duel(const Inquiry *inquiry, const Point *a, const Point *b, double size, GError **error)
{
    g_autoptr(GPtrArray) points = g_ptr_array_new();
    g_ptr_array_add(points, (gpointer)a);
    g_ptr_array_add(points, (gpointer)b);
    g_autoptr(GPtrArray) prepared = lab_prepare(inquiry->bench->lab, points, false, error);
    if (!prepared)
        return NULL;
    const GPtrArray *first = prepared->pdata[0], *second = prepared->pdata[1];
    if (!first->len || !second->len) {
        error_set(error, "a point between the ends does not have %s; let the ends differ on fewer axes",
                  first->len ? b->kernel : a->kernel);
        return NULL;
    }
    /* Changing the source may rightly change a result; changing how it is built may not. */
    bool is_same_source = !point_differs(a, b, AXIS_REVISION) && !a->edits && !b->edits;
    g_autoptr(Contest) contest = contest_new(
        inquiry->bench, &(Rules){.purpose = "confirm", .agreement = is_same_source ? AGREE_WITH_FIRST : AGREE_NOT});
    contest_pair(contest, first->pdata[0], second->pdata[0],
                 (Aim){.wants_verdict = true, .indifference = MIN(size, 1) / 2});
    return contest_run(contest, error) ? g_steal_pointer(&contest) : NULL;
}

/* Generated code can differ in a thousand hunks that all need each other. */
enum { MOST_PRUNINGS = 24 };

static guint count_of(const Subset *subset)
{
    return g_strv_length((char **)subset->names);
}

static Point *prefix_point(const void *data, guint length)
{
    const Subset *subset = data;
    g_autofree guint8 *chosen = g_new0(guint8, count_of(subset) + 1);
    memset(chosen, 1, length);
    return subset->point(subset->data, chosen);
}

typedef struct {
    const Inquiry *inquiry;
    const Subset *subset;
    Cause *cause;
    guint step_start; /* the members from here on are the step; those before it are its setting */
    double size;
    guint tries;
} Pruning;

/* Whether the step still does its harm among `members`. If its setting does not build alone, the good end stands in. */
static bool try_members(Pruning *pruning, const guint8 *members, bool *holds, GError **error)
{
    const Subset *subset = pruning->subset;
    g_autofree guint8 *setting = g_new0(guint8, count_of(subset));
    memcpy(setting, members, pruning->step_start);
    g_autoptr(Point) before = subset->point(subset->data, setting);
    g_autoptr(Point) after = subset->point(subset->data, members);
    g_autoptr(Point) good = prefix_point(subset, 0);
    progress_say(&pruning->inquiry->bench->progress, 0, "trying fewer %s", subset->plural);
    g_autoptr(Contest) contest = inquiry_duel(pruning->inquiry, before, after, pruning->size, error);
    const Pair *pair = contest ? contest->pairs->pdata[0] : NULL;
    if (pair && isnan(pair->ratio) && pair->candidate->status == STATUS_OK) {
        contest_free(contest);
        contest = inquiry_duel(pruning->inquiry, good, after, pruning->size, error);
    }
    *holds = contest && inquiry_carries(pruning->inquiry, contest, pruning->size);
    if (*holds)
        pruning->cause->effect = effect_of(contest->pairs->pdata[0]);
    return contest;
}

/* Drops what it can of the members from `start` to `end`: all at once, else by halves. `is_needed` says that dropping
 * them all is known to fail. */
static bool prune(Pruning *pruning, guint start, guint end, bool is_needed, bool *is_dropped, GError **error)
{
    guint8 *members = pruning->cause->members;
    g_autofree guint8 *fewer = g_memdup2(members, count_of(pruning->subset));
    memset(fewer + start, 0, end - start);
    *is_dropped = start == end;
    if (start < end && !is_needed && ++pruning->tries > MOST_PRUNINGS)
        return true;
    if (!is_needed && start < end && !try_members(pruning, fewer, is_dropped, error))
        return false;
    if (*is_dropped)
        memset(members + start, 0, end - start);
    if (*is_dropped || end - start == 1)
        return true;
    bool is_later_dropped, is_earlier_dropped;
    guint middle = (start + end) / 2;
    return prune(pruning, middle, end, false, &is_later_dropped, error) &&
           prune(pruning, start, middle, is_later_dropped, &is_earlier_dropped, error);
}

static void cause_free(Cause *cause)
{
    g_free(cause->members);
    g_strfreev(cause->names);
    g_free(cause);
}

/* Step n of the chain makes change n - 1. A shift has several steps where those before the last did not work. */
static bool add_cause(const Inquiry *inquiry, const Subset *subset, const Trail *trail, const Shift *shift,
                      GPtrArray *causes, GError **error)
{
    Cause *cause = g_new(Cause, 1);
    *cause = (Cause){g_new0(guint8, count_of(subset)), NULL, shift->effect, trail_share(trail, shift), true};
    g_ptr_array_add(causes, cause);
    guint end = shift_step(shift);
    memset(cause->members, 1, end);
    Pruning pruning = {inquiry, subset, cause, shift->base, inquiry_size(inquiry, shift->effect.ratio), 0};
    bool is_dropped;
    if (!prune(&pruning, 0, shift->base, false, &is_dropped, error) ||
        !prune(&pruning, shift->base, end, true, &is_dropped, error))
        return false;
    /* A member may only have been needed by one that was dropped after it. */
    for (guint i = end; i-- > 0 && end - shift->base > 2;) {
        bool has_fellow = memchr(cause->members + shift->base, 1, MAX(i, shift->base) - shift->base) ||
                          memchr(cause->members + i + 1, 1, end - i - 1);
        if (cause->members[i] && has_fellow && !prune(&pruning, i, i + 1, false, &is_dropped, error))
            return false;
    }
    cause->is_minimal = pruning.tries <= MOST_PRUNINGS;
    for (guint i = 0; i < end; i++)
        if (cause->members[i])
            text_add_once(&cause->names, subset->names[i]);
    return true;
}

GPtrArray *subset_search(const Inquiry *inquiry, const Subset *subset, const Pair *ends, Finding *finding,
                         GError **error)
{
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func((GDestroyNotify)cause_free);
    if (count_of(subset) == 1) {
        Cause only = {g_memdup2((guint8[]){1}, 1), g_strdupv((char **)subset->names), effect_of(ends), 1, true};
        g_ptr_array_add(causes, g_memdup2(&only, sizeof only));
        return g_steal_pointer(&causes);
    }
    g_autoptr(Chain) chain = chain_new(subset->names, subset->plural, prefix_point, subset);
    g_autoptr(Trail) trail =
        ordered_search(inquiry->bench, &chain->space, ends, &(OrderedRules){.sought = inquiry->sought}, error);
    if (!trail)
        return NULL;
    finding_add_trail(finding, inquiry, &chain->space, ends, trail);
    for (guint i = 0; i < trail->shifts->len; i++)
        if (shift_is_culprit(trail->shifts->pdata[i]) &&
            !add_cause(inquiry, subset, trail, trail->shifts->pdata[i], causes, error))
            return NULL;
    for (guint i = 0; i < causes->len; i++)
        if (!((Cause *)causes->pdata[i])->is_minimal)
            finding_note(finding, "These %s depend on each other so much that fewer may do.", subset->plural);
    return g_steal_pointer(&causes);
}

GPtrArray *subset_search_within(const Inquiry *inquiry, const Subset *subset, double size, bool *adds_up,
                                Finding *finding, GError **error)
{
    g_autoptr(Point) none = prefix_point(subset, 0);
    g_autoptr(Point) all = prefix_point(subset, count_of(subset));
    g_autoptr(Contest) ends = inquiry_duel(inquiry, none, all, size, error);
    *adds_up = ends && *subset->names && inquiry_carries(inquiry, ends, size);
    return *adds_up ? subset_search(inquiry, subset, ends->pairs->pdata[0], finding, error)
           : ends   ? g_ptr_array_new()
                    : NULL;
}
