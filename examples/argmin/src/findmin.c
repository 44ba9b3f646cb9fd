#include "stats.h"

#include <math.h>

/* The first NaN, or else the smallest value, with its index. */
Minimum findmin(const double *x, size_t n)
{
    Minimum best = {INFINITY, 0};
    for (size_t i = 0; i < n; i++) {
        if (x[i] >= best.value)
            continue;
        best = (Minimum){x[i], i};
        if (isnan(best.value))
            break;
    }
    return best;
}
