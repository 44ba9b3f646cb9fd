#include "core/explain/match.h"

#include "core/explain/sums.h"

enum { MOST_MATCHES = 3 };
static const double LEAST_ADDED_SHARE = 0.25;

typedef enum { KIN_NONE, KIN_REPLACED, KIN_FUNCTION, KIN_LINE, KIN_CODE } Kinship;

/* The remainder of a vector loop looks just like the scalar loop that may have replaced both. */
static bool is_minor(const Side *side, const Spot *spot)
{
    for (guint i = 0; i < side->spots->len; i++) {
        const Spot *other = side->spots->pdata[i];
        if (g_str_equal(other->function, spot->function) && other->ns > 3 * spot->ns)
            return true;
    }
    return false;
}

static Kinship kinship_of(const Side *a, const Side *b, const Spot *old, const Spot *new)
{
    if (new->ns < old->ns / 3 || is_minor(a, old))
        return KIN_NONE;
    if (spot_is_like(old, new))
        return KIN_CODE;
    bool is_gone = sums_get(b->functions, old->function) < old->ns / 3;
    /* What little is left in the caller of a function that has gone is not its heir. */
    bool is_remnant = is_gone && new->ns < b->ns / 10;
    if ((spot_has_function(old, new->function) && !is_remnant) || spot_has_function(new, old->function))
        return spot_has_line(old, new->function, spot_place(new).line) ? KIN_LINE : KIN_FUNCTION;
    return is_gone && old->ns > a->ns / 4 ? KIN_REPLACED : KIN_NONE;
}

static double added_ns(const Match *match)
{
    return match->b->ns - (match->a ? match->a->ns : 0);
}

static int most_added_first(const void *a, const void *b)
{
    return (added_ns(a) < added_ns(b)) - (added_ns(a) > added_ns(b));
}

/* The closest kin pair off first, so that a loop which is still there is not also taken for a new one's forebear. */
GArray *matches_new(const Side *a, const Side *b)
{
    guint count = a->spots->len;
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(Match));
    g_autofree Kinship *kinships = g_new0(Kinship, (gsize)count * b->spots->len);
    g_autofree bool *is_taken = g_new0(bool, count);
    for (guint i = 0; i < b->spots->len; i++) {
        g_array_append_vals(matches, &(Match){NULL, b->spots->pdata[i]}, 1);
        for (guint j = 0; j < count; j++)
            kinships[i * count + j] = kinship_of(a, b, a->spots->pdata[j], b->spots->pdata[i]);
    }
    for (Kinship kinship = KIN_CODE; kinship > KIN_NONE; kinship--)
        for (guint i = 0; i < matches->len; i++) {
            Match *match = &g_array_index(matches, Match, i);
            for (guint j = 0; !match->a && j < count; j++)
                if (kinships[i * count + j] == kinship && !is_taken[j]) {
                    match->a = a->spots->pdata[j];
                    is_taken[j] = true;
                }
        }
    g_array_sort(matches, most_added_first);
    guint kept = 0;
    while (kept < MIN(matches->len, MOST_MATCHES) &&
           added_ns(&g_array_index(matches, Match, kept)) >= LEAST_ADDED_SHARE * (b->ns - a->ns))
        kept++;
    return g_array_set_size(matches, kept);
}
