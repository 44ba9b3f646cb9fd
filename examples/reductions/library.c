/* Finishes one element of the output at a time. */
#include "reduce.h"

#include <math.h>

/* The largest value in the box of `size` that starts at `corner`. */
static float box_max(const float *corner, const size_t size[3], const size_t shape[3])
{
    float best = -INFINITY;
    for (size_t i = 0; i < size[0]; i++)
        for (size_t j = 0; j < size[1]; j++) {
            const float *row = corner + (i * shape[1] + j) * shape[2];
            best = size[2] == 1 ? larger(best, *row) : row_max(best, row, size[2]);
        }
    return best;
}

void max_over(float *out, const float *in, const size_t shape[3], const bool reduced[3])
{
    size_t box[3], kept[3];
    for (size_t axis = 0; axis < 3; axis++) {
        box[axis] = reduced[axis] ? shape[axis] : 1;
        kept[axis] = reduced[axis] ? 1 : shape[axis];
    }
    for (size_t i = 0; i < kept[0]; i++)
        for (size_t j = 0; j < kept[1]; j++)
            for (size_t k = 0; k < kept[2]; k++)
                *out++ = box_max(in + (i * shape[1] + j) * shape[2] + k, box, shape);
}
