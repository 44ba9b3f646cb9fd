#include "reduce.h"

enum { LANES = 16 };

/* A compiler may not reorder one chain of floating-point comparisons, but it can vectorise independent ones. */
float row_max(float best, const float *row, size_t length)
{
    float lanes[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        lanes[lane] = best;
    for (; length >= LANES; row += LANES, length -= LANES)
#ifndef __clang__
#pragma GCC unroll 1 /* gcc leaves this loop scalar once it has unrolled it */
#endif
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] = larger(lanes[lane], row[lane]);
    for (size_t i = 0; i < length; i++)
        best = larger(best, row[i]);
    for (size_t lane = 0; lane < LANES; lane++)
        best = larger(best, lanes[lane]);
    return best;
}
