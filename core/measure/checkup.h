/* What a machine is good for: the compilers and targets that work on it, and the smallest change that it can tell. */
#pragma once

#include "core/measure/bench.h"
#include "probes/noise.h"

/* Of one kernel, from timing two builds that do the same work. Changes are fractions: 0.02. */
typedef struct {
    const Entry *entry;
    double ns;
    size_t rounds;
    double spent_s;
    double spread;        /* of the ratio, from round to round */
    double ratio;         /* between the two builds, where 1 is right */
    double least;         /* the smallest change that a comparison as long as this one would tell 9 times in 10 */
    double least_default; /* the same for the default budget, extrapolated */
} Resolution;

typedef struct {
    GPtrArray *variants;  /* of the lab's Entry: one kernel at each of the points, in their order */
    GArray *resolutions;  /* of Resolution, with the first variant that works; empty if none does */
    int cpus;             /* that this process may use */
    NoiseSources sources; /* of those CPUs */
    double stolen_share;  /* of the time that they wanted to run, while the kernels were timed; NAN if unknown */
    double others_cpus;   /* how many of them other programs kept busy meanwhile; NAN likewise */
} Checkup;

/* The points name a suite whose kernels do the same work with and without -DEDITED. `first_kernel` is a quick one.
 * The bench's budget is for each kernel. */
bool checkup_run(Bench *bench, const GPtrArray *points, const char *first_kernel, Checkup *checkup, GError **error);
void checkup_clear(Checkup *checkup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checkup, checkup_clear)
