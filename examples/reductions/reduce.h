#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Sets `out` to the maxima of `in` over the reduced axes. The last axis is the contiguous one, `out` has length 1 on
 * each reduced axis, and no value is NaN. */
void max_over(float *out, const float *in, const size_t shape[3], const bool reduced[3]);

/* The largest of `best` and the row. */
float row_max(float best, const float *row, size_t length);

static inline float larger(float a, float b)
{
    return a > b ? a : b;
}
