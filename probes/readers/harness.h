/* How one harness's output is read. To add a harness, define one of these and list it in HARNESSES in reader.c. */
#pragma once

#include "probes/readers/fields.h"

/* Every rule whose pattern matches a line acts on it, in order: once, or for each match if the pattern starts with \G.
 * sheet.h has the usual actions. */
typedef struct {
    const char *pattern;
    void (*action)(Sheet *sheet, const Pattern *match);
} Rule;

typedef struct {
    const char *name;
    const Rule *rules; /* ended by an empty one */

    /* The rest is optional. */
    FieldAction *read_field; /* for its JSON */
    size_t state_size;       /* of Sheet.state */
    const char *advice;      /* for when no result is found */

    /* Adds the settings that format_environment() describes. A harness that has this can run one kernel alone. */
    void (*steer)(GStrvBuilder *settings, const char *kernel, double run_s);
    const char *filter_variable; /* that takes a POSIX regular expression for the kernels to run */
} Harness;

/* The ranks of readings, for an output that gives one result in several forms. */
enum { RANK_PRINTED_SUMMARY = -1, RANK_PRINTED, RANK_EXACT_SUMMARY, RANK_EXACT };

extern const Harness GOOGLE_BENCHMARK, HYPERFINE, GO, CRITERION, LIBTEST, CATCH2, NANOBENCH, PYTEST_BENCHMARK, PYPERF,
    TIMEIT, BENCHMARKTOOLS, CHAIRMARKS, MOJO;
