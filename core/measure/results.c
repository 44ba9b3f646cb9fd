#include "core/measure/results.h"

#include "probes/kernel.h"
#include "probes/text.h"

#include <math.h>

static bool agrees(const KernelResult *a, const KernelResult *b)
{
    if (a->exact || b->exact)
        return !g_strcmp0(a->exact, b->exact);
    if (!isfinite(a->value) || !isfinite(b->value))
        return a->value == b->value || (isnan(a->value) && isnan(b->value));
    return fabs(a->value - b->value) <= a->tolerance * fmax(fabs(a->value), fabs(b->value));
}

static char *spell(const KernelResult *result)
{
    return result->exact ? g_strdup(result->exact) : g_strdup_printf("%.17g", result->value);
}

char *results_difference(const Entry *reference, const Entry *entry)
{
    const GArray *right = reference->results, *given = entry->results;
    if (!right || !given || !g_str_equal(reference->point->kernel, entry->point->kernel) ||
        !g_str_equal(reference->point->suite, entry->point->suite))
        return NULL;
    if (right->len != given->len)
        return g_strdup_printf("it gives %u results, not %u", given->len, right->len);
    for (guint i = 0; i < right->len; i++) {
        const KernelResult *a = &g_array_index(right, KernelResult, i), *b = &g_array_index(given, KernelResult, i);
        if (!agrees(a, b)) {
            g_autofree char *expected = spell(a), *found = spell(b);
            return right->len > 1 ? g_strdup_printf("result %u is %s, not %s", i + 1, found, expected)
                                  : g_strdup_printf("its result is %s, not %s", found, expected);
        }
    }
    return NULL;
}

/* Flags that give up exact arithmetic have a say only among themselves. */
static double support_for(const Contest *contest, const Seat *seat)
{
    double votes = 0;
    for (guint i = 0; i < contest->seats->len; i++) {
        const Seat *voter = contest->seats->pdata[i];
        g_autofree char *difference = results_difference(seat->entry, voter->entry);
        if (voter->status == STATUS_OK && !difference)
            votes +=
                text_matches("-Ofast|-f(fast|unsafe|associative|reciprocal|finite)-math", voter->entry->point->flags)
                    ? 1e-6
                    : 1;
    }
    return votes;
}

static const Seat *choose_reference(const Contest *contest)
{
    const Seat *best = NULL;
    double most = 0;
    for (guint i = 0; i < (contest->rules.agreement == AGREE_WITH_MOST ? contest->seats->len : 1); i++) {
        const Seat *seat = contest->seats->pdata[i];
        double votes = seat->status == STATUS_OK && seat->twin == seat ? support_for(contest, seat) : 0;
        if (votes > most) {
            most = votes;
            best = seat;
        }
    }
    return best;
}

void results_check(Contest *contest)
{
    const Seat *reference = contest->rules.agreement == AGREE_NOT ? NULL : choose_reference(contest);
    for (guint i = 0; reference && i < contest->seats->len; i++) {
        Seat *seat = contest->seats->pdata[i];
        g_autofree char *difference =
            seat->status == STATUS_OK ? results_difference(reference->entry, seat->entry) : NULL;
        if (!difference)
            continue;
        unsigned axes = point_differences(reference->entry->point, seat->entry->point);
        g_autofree char *where = axes & 1U << AXIS_REVISION ? point_words(reference->entry->point, axes)
                                                            : point_variant(reference->entry->point);
        seat->status = STATUS_WRONG_RESULT;
        seat->detail = g_strdup_printf("%s as with %s", difference, *where ? where : "the work tree");
    }
}
