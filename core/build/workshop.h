/* What the steps of building share: the cache, the queue of jobs, and all that has been asked for so far.
 *
 * A step is asked for and comes back at once, the same one for the same request. While its `is_busy` is set, stepping
 * the queue moves it on. Then it has either its product or a `failure`, which is an outcome and not an error. */
#pragma once

#include "core/build/checkout.h"
#include "core/config/config.h"
#include "core/repo/project.h"
#include "probes/jobs.h"

typedef struct {
    Project *project;
    Cache *cache;
    Checkouts *checkouts;
    Jobs *jobs;
    int width;           /* jobs at a time */
    char *folder;        /* of perfhunt.yaml, in the work tree */
    char *header_folder; /* of perfhunt.h */
    bool is_listed;      /* the project has bounds, so its files are listed; else all files count as outside it */
    Snapshot *work_tree;
    Digest nonce; /* in the key of whatever must not be found by a later run */
    int64_t started_ns;
    double timeout_s; /* as the user gave it, or 0 */

    /* Private. */
    GHashTable *stamps, *name_stamps, *kept;
    GPtrArray *kept_order;
} Workshop;

Workshop *workshop_new(Project *project, GError **error);
void workshop_free(Workshop *workshop);

/* A memo whose values live as long as the workshop. Keys of different kinds must differ; with no key, a value is only
 * kept. */
void *workshop_find(const Workshop *workshop, const Digest *key);
void *workshop_keep(Workshop *workshop, const Digest *key, void *value, GDestroyNotify free_value);

/* files_stamp() and files_stamp_names(), taken once for each path. */
const char *workshop_stamp(Workshop *workshop, const char *path);
const char *workshop_stamp_names(Workshop *workshop, const char *folder);

/* Logs a failed job, and gives its first error and the log's path for the caller to free. */
char *workshop_describe_failure(Workshop *workshop, char *const *argv, const JobResult *result, GError **error);
