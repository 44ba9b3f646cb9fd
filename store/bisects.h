/* What the store keeps for `bisect`: each answer, and the readings that tell a later search where to look. */
#pragma once

#include "store/store.h"

/* One step of a search, timed against the search's good end. */
typedef struct {
    const char *step; /* a commit's id, or whatever else names a step within its search */
    double log_ratio, standard_error;
} StoreReading;

/* `search` is a digest of the two ends: searches with the same one ask the same question. */
bool store_reading_add(Store *store, const char *search, const StoreReading *reading, GError **error);

/* Visits the latest reading of each step that any run has added for `search`. */
typedef void StoreReadingVisit(const StoreReading *reading, void *data);
bool store_readings_visit(Store *store, const char *search, StoreReadingVisit *visit, void *data, GError **error);

typedef struct {
    const char *kind; /* "commit", "range", "flags", "cc" */
    const char *name; /* the commit's id, the range's ids with spaces between, the flags, or the compiler */
    const char *suite, *kernel, *cc, *flags, *target;
    double ratio, low, high;
    double share; /* of the difference between the ends, 0 to 1 */
} StoreCulprit;

typedef struct {
    const char *good, *bad; /* the ends, as points */
    const char *verdict;    /* "found", "range", "none", "inconclusive" */
    int builds;
    const StoreCulprit *culprits; /* largest first */
    size_t culprit_count;
} StoreBisect;

bool store_bisect_add(Store *store, const StoreBisect *bisect, GError **error);

/* Visits, for each series (suite, kernel, variant, environment) and commit that `host` has timed "ok" and not dirty,
 * the least median. `series` is a number that is equal for the rows of one series; rows come ordered by it. */
typedef void StoreTimeVisit(int64_t series, const char *commit_id, double median_ns, void *data);
bool store_times_visit(Store *store, const char *host, const char *cpu, const char *metric, StoreTimeVisit *visit,
                       void *data, GError **error);
