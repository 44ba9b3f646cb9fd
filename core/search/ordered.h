/* The ordered search: which steps of a space make its bad end differ from its good one.
 *
 * Sizes and levels are logarithms of ratios, positive in the direction that is sought. Each step that is found is
 * taken out of what was measured, and the search goes on until the ends' difference is accounted for. */
#pragma once

#include "core/measure/contest.h"
#include "core/search/space.h"

/* A measured ratio, candidate over baseline. */
typedef struct {
    Entry *baseline, *candidate;
    double ratio, low, high;
    double before_ns, after_ns;
    bool is_bound; /* one side timed out */
    bool may_be_placement;
} Effect;

Effect effect_of(const Pair *pair);

/* A change of speed, confirmed by fresh rounds of a step against each of its nearest ancestors that work. */
typedef struct Shift Shift;
struct Shift {
    GArray *steps; /* one; or, where its ancestors do not work, all that may be guilty, ending with the one that does */
    guint base;    /* the ancestor that `effect` is against */
    Effect effect;
    double size, error;
    bool is_rootless;    /* it has no parent in the space, so it was timed against the good end and convicts nothing */
    bool is_placement;   /* the same code has only moved, which convicts nothing either */
    bool is_standing;    /* it counts at the bad end */
    const Shift *undoer; /* the later shift that gave it back, if one did */
    guint unchecked;     /* later steps that touch the same code and were not timed against their parents */

    /* Private. */
    guint8 *affected;
};

guint shift_step(const Shift *shift);

typedef struct {
    guint step;
    double value; /* a level, or a probability */
} Mark;

typedef struct {
    GPtrArray *shifts; /* of Shift, largest first */
    double whole;      /* the difference between the ends */
    enum {
        REST_NONE,     /* the shifts account for it */
        REST_DRIFT,    /* the rest builds up in steps too small to confirm */
        REST_UNSURE,   /* the rest could not be pinned down; see `suspects` */
        REST_VANISHED, /* timed again, the ends were the same */
    } rest;
    double rest_size;
    GArray *levels;     /* of Mark, in order of step */
    GArray *suspects;   /* of Mark, most probable first */
    GArray *built;      /* the steps that were prepared */
    GPtrArray *skipped; /* of strings: a step's name, and why it could not be timed */
    guint candidates;   /* how many steps were weighed as touching the kernel; 0 if not all were weighed */
} Trail;

typedef struct {
    Verdict sought;
    const GArray *try_first; /* steps, or NULL: culprits of another kernel */
    const GArray *built;     /* steps, or NULL: cheap to probe, as another kernel's search has built them */
} OrderedRules;

/* `ends` is the verdict that was sought, between the first and the last step. */
Trail *ordered_search(Bench *bench, Space *space, const Pair *ends, const OrderedRules *rules, GError **error);
void trail_free(Trail *trail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trail, trail_free)

/* Whether it is a cause of the ends' difference: in the sought direction, with a parent, not placement, and not undone.
 */
bool shift_is_culprit(const Shift *shift);

/* Its part of the difference between the ends. */
double trail_share(const Trail *trail, const Shift *shift);
