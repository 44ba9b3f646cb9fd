/* Kernels for perfhunt. Each PH_KERNEL is one benchmark: its set-up is not timed, and its PH_LOOP is.
 * This file is copied over every revision, so it can time commits older than itself. */
#include <perfhunt.h>

#include <stdint.h>
#include <stdlib.h>

/* Include the project's header here, and call the project in place of this function. */
static uint32_t sum(const uint32_t *values, size_t count)
{
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    return total;
}

PH_KERNEL(sum)
{
    size_t n = PH_SWEEP(n, 1000, 512000); /* one case for each size */
    uint32_t *values = (uint32_t *)malloc(n * sizeof *values);
    ph_random_fill(values, n * sizeof *values);

    PH_BYTES(n * sizeof *values); /* work per call, for throughput */
    PH_LOOP {
        PH_HIDE(values);         /* or the compiler may do the work once, outside the loop */
        PH_KEEP(sum(values, n)); /* or it may not do the work at all */
    }
    PH_RESULT(sum(values, n)); /* must agree across compilers, flags and revisions */
    free(values);
}
