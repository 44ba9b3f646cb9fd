/* Reads the input once, in the order in which it lies in memory. */
#include "reduce.h"

#include <math.h>

static void merge_row(float *restrict best, const float *restrict row, size_t length)
{
    for (size_t k = 0; k < length; k++)
        best[k] = larger(best[k], row[k]);
}

static void max_by_rows(float *out, const float *in, const size_t shape[3], const bool reduced[3])
{
    size_t kept[3];
    for (size_t axis = 0; axis < 3; axis++)
        kept[axis] = reduced[axis] ? 1 : shape[axis];
    for (size_t i = 0; i < kept[0] * kept[1] * kept[2]; i++)
        out[i] = -INFINITY;

    for (size_t i = 0; i < shape[0]; i++)
        for (size_t j = 0; j < shape[1]; j++, in += shape[2]) {
            float *best = out + ((reduced[0] ? 0 : i) * kept[1] + (reduced[1] ? 0 : j)) * kept[2];
            if (reduced[2])
                *best = row_max(*best, in, shape[2]);
            else
                merge_row(best, in, shape[2]);
        }
}

void max_over(float *out, const float *in, const size_t shape[3], const bool reduced[3])
{
    /* Each row that is reduced ends with folding the lanes, so one long row beats many short ones. */
    size_t joined[3] = {shape[0], 1, shape[1] * shape[2]};
    max_by_rows(out, in, reduced[1] && reduced[2] ? joined : shape, reduced);
}
