/* A queue of commands, run several at a time, whose output is captured. */
#pragma once

#include "probes/process.h"

typedef struct Jobs Jobs;

typedef struct {
    bool succeeded;
    int wait_status;
    const char *output; /* both end with a NUL, and last only for the callback */
    size_t output_size;
    const char *errors;
    double elapsed_s;
} JobResult;

/* May add jobs. Failing stops the queue. */
typedef bool JobDone(const JobResult *result, void *data, GError **error);

/* `env` is the environment of every job. Output is held in unnamed files in `scratch`. */
Jobs *jobs_new(int width, char *const *env, const char *scratch);
void jobs_free(Jobs *jobs);

/* Takes `argv`, whose first word is a path. */
void jobs_add(Jobs *jobs, char **argv, const char *folder, JobDone *done, void *data);

bool jobs_are_idle(const Jobs *jobs);

/* Starts what there is room for, waits until a job has ended, and calls its callback. On failure, every job is
 * killed or dropped. */
bool jobs_step(Jobs *jobs, GError **error);

/* Steps until idle. */
bool jobs_finish(Jobs *jobs, GError **error);
