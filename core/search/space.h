/* What the ordered search searches: steps that lead from a good point to a bad one, each built on its parents.
 * Step 0 is the good end and the last is the bad one; parents come before their children. */
#pragma once

#include "core/config/point.h"

typedef struct Space Space;

/* A step that is weighed at no more than this is taken to change nothing that the kernel is made of. */
#define WEIGHT_UNTOUCHED 1e-4

/* What is returned is the caller's to free, but for the parents. The last three may be NULL. */
typedef struct {
    Point *(*point)(const Space *space, guint step);
    char *(*name)(const Space *space, guint step);
    const guint *(*parents)(const Space *space, guint step, guint *count);

    /* Whether the good end already contains it. */
    bool (*is_outside)(const Space *space, guint step);

    /* A hint of how likely the step is to be guilty, up to 1. */
    bool (*weigh)(Space *space, guint step, double *weight, GError **error);

    /* An array of the later steps that touch the same code, those most likely to have undone it first. */
    GArray *(*rivals)(Space *space, guint step, GError **error);
} SpaceOps;

struct Space {
    const SpaceOps *ops;
    guint count;
    const char *plural; /* what steps are: "commits" */
};

/* A space that is one line. */
typedef struct {
    Space space;
    Point *(*point)(const void *data, guint step);
    const void *data;
    char *const *names; /* of the steps after the first */

    /* Private. */
    guint *numbers;
} Chain;

Chain *chain_new(char *const *names, const char *plural, Point *(*point)(const void *data, guint step),
                 const void *data);
void chain_free(Chain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chain, chain_free)

/* A step's name for a sentence, for the caller to free. */
char *space_label(const Space *space, guint step);

/* A byte for each step: 1 for `step` and all that it is built on, or all that is built on it. The caller frees it. */
guint8 *space_ancestors(const Space *space, guint step);
guint8 *space_heirs(const Space *space, guint step);
