/* The SQLite file that keeps what was measured.
 *
 * Open it, begin a run, add what is measured as it is finished, end the run. Each call is one transaction, so an
 * interrupted run keeps all that it had added. Strings are copied; NULL and NAN are stored as NULL. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Store Store;

/* Creates the file and its folder if need be. Refuses a foreign, damaged or newer database, and leaves it untouched. */
Store *store_open(const char *path, GError **error);
void store_close(Store *store);

typedef struct {
    const char *command;   /* "matrix" */
    const char *arguments; /* the command line, quoted for a shell */
    const char *version;   /* of perfhunt */
    uint32_t seed;
} StoreRun;

/* Everything added from here on belongs to this run. */
bool store_run_begin(Store *store, const StoreRun *run, GError **error);
bool store_run_end(Store *store, int exit_status, GError **error);

typedef struct {
    int round;      /* samples of one contest with the same number were interleaved */
    int layout;     /* which padding the program was linked with; -1 for none */
    uint64_t calls; /* timed in this round */
    double ns;      /* a call */
} StoreSample;

typedef struct {
    const char *host, *cpu; /* name and CPU model */
    const char *commit_id;  /* for the work tree, HEAD; NULL outside a repository */
    const char *subject;    /* the commit's first line */
    int64_t committed_at;   /* seconds since 1970 */
    const char *branch;     /* NULL where the revision was not named by a branch */
    bool dirty;             /* the kernel's inputs differed from the commit's */
    const char *suite, *kernel;
    const char *metric;                           /* NULL for "time" */
    const char *cc, *cc_version, *flags, *target; /* cc, flags and target as typed; "" for no flags or target */
    const char *target_meaning;                   /* the CPU, tuning and features that the compiler made of it */
    const char *compiler_flags;                   /* that the project's own build gave the compiler, or NULL */
    const char *env;                              /* NAME=VALUE words, or "" */
    const char *identity;                         /* equal for points that run the same code on the same input */
    const char *status;                           /* "ok", "unsupported", "build-failed", ... */
    const char *detail;                           /* why, where the status is not "ok" */
    double median_ns, low_ns, high_ns;
    double ratio_to_anchor;
    double cpu_ns, peak_bytes, allocations, allocated_bytes;
    double work;           /* a call, in `work_unit` */
    const char *work_unit; /* "bytes", "items" or "flops" */
    const StoreSample *samples;
    size_t sample_count;
} StoreTiming;

typedef struct {
    size_t baseline, candidate; /* indexes into the contest's timings */
    const char *verdict;        /* "slower", "faster", "same", "inconclusive"; NULL for a search's probe */
    double ratio, low, high;    /* candidate over baseline; `high` may be INFINITY */
} StoreComparison;

/* Points that were timed in the same interleaved rounds. */
typedef struct {
    const char *purpose; /* "matrix", "compare", "ends", "probe", "confirm", "placement" */
    const StoreTiming *timings;
    size_t timing_count;
    const StoreComparison *comparisons;
    size_t comparison_count;
    const char *anchor_id; /* a commit that has been stored by now, which `ratio_to_anchor` is over; or NULL */
    const char *node;      /* the name of the machine */
} StoreContest;

/* All or none, with one wait for the disk. */
bool store_contests_add(Store *store, const StoreContest *contests, size_t count, GError **error);

static inline bool store_contest_add(Store *store, const StoreContest *contest, GError **error)
{
    return store_contests_add(store, contest, 1, error);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)
