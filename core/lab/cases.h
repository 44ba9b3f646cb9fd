/* Which kernels to build for what the user chose, and which cases their sweeps make. */
#pragma once

#include "probes/kernel.h"

enum { MOST_CASES = 10000 };

typedef struct {
    const char *name;     /* one kernel or case; if NULL: */
    const GRegex *filter; /* those that match; if NULL, all */
} Selection;

/* A Choice of core/build/program.h, on a Selection. Cases are only known once their kernel is built. */
bool selection_may_want(const char *kernel, const void *selection);

/* Whether the case `name` of `kernel` is wanted. Fails if the filter passes PCRE2's limits on it. */
bool selection_test(const Selection *selection, const char *kernel, const char *name, bool *is_wanted, GError **error);

/* "sum/n=10/k=1", "sum/n=10/k=2"... from the SweepValue that a kernel listed; NULL if over MOST_CASES.
 * The caller frees them. */
char **cases_of(const char *kernel, const GArray *sweeps);
