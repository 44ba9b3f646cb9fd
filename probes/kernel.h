/* One process of a kernel program, driven batch by batch.
 *
 * Start it, which runs its set-up; ask for batches; finish it; free it. Whatever goes wrong with the kernel is in
 * `state` and `failure`, and makes the later calls do nothing; an error means that perfhunt cannot go on. */
#pragma once

#include "probes/process.h"

#include <stdint.h>

typedef enum {
    KERNEL_LIST,  /* reports its sweeps, and stops at the loop */
    KERNEL_TRIAL, /* reports its work, its results and its standard error */
    KERNEL_TIME,
} KernelMode;

typedef struct {
    const char *program;
    const char *name; /* of the case: "argmin/n=1000" */
    KernelMode mode;
    char *const *env;
    const char *folder;
    unsigned heap_padding;
    double timeout_s; /* of waiting for this process, in all */
} KernelPlan;

typedef struct {
    double wall_ns;  /* all that the batch took */
    double timed_ns; /* what counts of it */
    bool is_disturbed;
} Batch;

typedef struct {
    char *name;
    int64_t value;
} SweepValue;

typedef struct {
    char *exact; /* or NULL, and the next two count */
    double value, tolerance;
} KernelResult;

typedef struct {
    enum { KERNEL_RUNNING, KERNEL_CRASHED, KERNEL_TIMED_OUT, KERNEL_FOREIGN } state;
    char *failure;
    bool is_threaded, has_own_clock;
    double waited_s;
    double resident_bytes;         /* at their peak so far; in a trial only */
    double metered, metered_bytes; /* in the last batch, if PERFHUNT_METER named a descriptor */
    GArray *sweeps;                /* of SweepValue */
    GArray *results;               /* of KernelResult */
    GArray *batches;               /* of Batch: those of the last call to kernel_run() */
    double work;                   /* a call */
    char *work_unit;               /* or NULL */
    double empty_loop_ns;

    /* Private. */
    Process process;
    int channel_fd, error_fd;
    double timeout_s, own_ns;
    GString *unread, *last_words;
} Kernel;

Kernel *kernel_start(const KernelPlan *plan, GError **error);
bool kernel_run(Kernel *kernel, uint64_t calls, unsigned batches, GError **error);
bool kernel_finish(Kernel *kernel, GError **error);
void kernel_free(Kernel *kernel);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kernel, kernel_free)
