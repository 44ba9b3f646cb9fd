/* The subset search: which of the changes between two points carry their difference.
 *
 * The ordered search finds the change at which the difference appears as the changes are made one after another.
 * Then every change before it that it can do without is dropped, which leaves those that only matter together. */
#pragma once

#include "core/search/case.h"

typedef struct {
    char *const *names; /* of the changes; one that needs or implies another should come after it */
    const char *plural;
    Point *(*point)(const void *data, const guint8 *chosen); /* `chosen` has a byte for each change */
    const void *data;
} Subset;

typedef struct {
    guint8 *members; /* a byte for each change */
    char **names;
    Effect effect;
    double share;
    bool is_minimal; /* else there were too many ways to drop members for all to be tried */
} Cause;

/* An array of Cause, largest first. `ends` is none of the changes against all of them. */
GPtrArray *subset_search(const Inquiry *inquiry, const Subset *subset, const Pair *ends, Finding *finding,
                         GError **error);

/* The same, timing the ends first. No causes, and `*adds_up` false, if they differ by well under `size`. */
GPtrArray *subset_search_within(const Inquiry *inquiry, const Subset *subset, double size, bool *adds_up,
                                Finding *finding, GError **error);

/* Times two points until it is clear whether they differ by about `size`. The contest has that one pair. */
Contest *inquiry_duel(const Inquiry *inquiry, const Point *a, const Point *b, double size, GError **error);

/* The logarithm of a ratio, positive in the direction that is sought. */
double inquiry_size(const Inquiry *inquiry, double ratio);

/* Whether the contest's pair differs as sought by most of `size`. */
bool inquiry_carries(const Inquiry *inquiry, const Contest *contest, double size);
