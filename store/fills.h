/* What filling in a range asks of the store: what a series has already, and against which anchor. */
#pragma once

#include "store/store.h"

/* An outcome of a commit is found again only by runs with the same digest of their suites. */
bool store_run_set_setup(Store *store, const char *digest, GError **error);

/* Sets `id` to the series that `timing` would be added to, or to 0 if there is none yet. */
bool store_series_find(Store *store, const StoreTiming *timing, int64_t *id, GError **error);

/* Sets `commit_id` to the anchor of the series' latest ratio, for the caller to free; or to NULL. */
bool store_series_anchor(Store *store, int64_t series, char **commit_id, GError **error);

typedef struct {
    int64_t series;
    const char *anchor_id; /* may be NULL */
    bool is_this_run;      /* programs that earlier runs timed do not count */
} StoreScope;

typedef struct {
    char *status; /* NULL if nothing was found */
    char *detail, *identity;
    double median_ns, low_ns, high_ns;
    double ratio_to_anchor; /* NAN unless it is over the scope's anchor */
    double cpu_ns, peak_bytes, allocations, allocated_bytes;
} StoreOutcome;

void store_outcome_clear(StoreOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoreOutcome, store_outcome_clear)

/* The latest that a matrix stored for the commit, preferring a failure or a ratio to the anchor over a bare time. */
bool store_outcome_of_commit(Store *store, const StoreScope *scope, const char *commit_id, StoreOutcome *outcome,
                             GError **error);

/* The latest ratio to the anchor of a program with this identity, at any commit. */
bool store_outcome_of_program(Store *store, const StoreScope *scope, const char *identity, StoreOutcome *outcome,
                              GError **error);
