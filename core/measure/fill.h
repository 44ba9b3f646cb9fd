/* Filling in a range: every commit gets an outcome in the store for each case and variant, with its ratio to an anchor.
 *
 * What the store has is skipped, so an interrupted fill goes on. Every other commit is prepared in full, which the
 * lab's cache makes cheap, so only an identity, never a guess from the files that changed, makes a commit the twin of
 * one that was timed. A twin is stored with that one's figures. */
#pragma once

#include "core/measure/bench.h"
#include "store/fills.h"

typedef struct {
    const GPtrArray *commits; /* ids, parents first; at least one */
    const GPtrArray *points;  /* their revisions are ignored */
    const char *start; /* the anchor of a series that the bench and the store give none; NULL for the first commit */
    bool is_again;     /* what earlier runs stored does not count */

    /* Replaces the bench's lab with a fresh one, which is what bounds memory. May be NULL. */
    bool (*renew)(void *data, GError **error);
    void *data;
} FillOrder;

typedef struct {
    Point *point; /* a case and a variant, with no revision */
    char *cpu, *cc_version, *target_meaning;
    char *anchor; /* the first that has the case: the bench's, the stored one, `start`, or the first commit that does */

    /* Private. */
    int64_t id;
    StoreOutcome twin; /* the last that was found */
} FillSeries;

/* The counts are of cells: a commit in a series. */
typedef struct {
    GPtrArray *series; /* of FillSeries */
    guint timed, twins, failed, skipped;
} Fill;

/* The bench must have a store and a repository. */
Fill *fill_run(Bench *bench, const FillOrder *order, GError **error);
Fill *fill_new(void);
void fill_free(Fill *fill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fill, fill_free)

/* What the store has for a commit of the series. */
bool fill_recall(const Bench *bench, FillSeries *series, const char *commit, StoreOutcome *outcome, GError **error);
