/* What every measurement of one command shares. */
#pragma once

#include "core/config/progress.h"
#include "core/config/thresholds.h"
#include "core/lab/lab.h"
#include "core/repo/repo.h"
#include "store/store.h"

/* Of one command's verdicts together. */
#define ERROR_RATE 0.01
#define DEFAULT_THRESHOLD 0.02
#define DEFAULT_BUDGET_S 10.0

/* Where several labs share a grid or a range, this is asked before each row, with its entries, or each commit. */
typedef struct {
    bool (*take)(void *data, const GPtrArray *cells, bool *is_wanted, GError **error); /* NULL if all are wanted */
    void *data;
} Claim;

typedef struct {
    Lab *lab;
    Store *store;     /* NULL to keep nothing */
    Repo *repo;       /* NULL outside a repository */
    double threshold; /* the least change that counts: 0.02 */
    double budget_s;  /* of one comparison; 0 for the default, which also allows 20 rounds however long they take */
    Metric metric;
    Progress progress;
    GHashTable *timed;        /* receives the identities that have been timed, if not NULL; a text_set_new() */
    const GArray *thresholds; /* of Threshold, for the kernels that have their own; may be NULL */
    const char *anchor;       /* the commit that a grid is timed beside, or NULL */
    Claim claim;
} Bench;

static inline bool bench_claim(const Bench *bench, const GPtrArray *cells, bool *is_wanted, GError **error)
{
    *is_wanted = true;
    return !bench->claim.take || bench->claim.take(bench->claim.data, cells, is_wanted, error);
}

static inline double bench_threshold(const Bench *bench, const Entry *entry)
{
    return thresholds_find(bench->thresholds, entry->point->kernel, bench->threshold);
}
