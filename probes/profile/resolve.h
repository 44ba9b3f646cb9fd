/* From samples to a profile: callers, names, lines and listings. */
#pragma once

#include "probes/jobs.h"
#include "probes/profile/profile.h"
#include "probes/profile/samples.h"

typedef struct {
    Jobs *jobs;                 /* idle; runs objdump and c++filt */
    const char *kernel_program; /* its path, if a kernel was sampled: then only what PH_LOOP times is kept */
    const char *top;            /* the folder that source files are named from, or NULL */
    bool skips_start;           /* what comes before main() and after it is not timed */
} ResolvePlan;

/* `sources` gets the names, without folders, of the files that the listed functions were compiled from, or NULL; the
 * caller frees them. What cannot be found out is a note in the profile. */
Profile *resolve_samples(const Samples *samples, const ResolvePlan *plan, char ***sources, GError **error);
