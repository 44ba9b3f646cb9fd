#include "stats.h"

#include <math.h>

/* The index of the first NaN, or else of the smallest value. */
size_t argmin(const double *x, size_t n)
{
    double best = x[0];
    size_t at = 0;
    for (size_t i = 1; i < n; i++) {
        int smaller = (x[i] < best) | (isnan(x[i]) & !isnan(best));
        best = smaller ? x[i] : best;
        at = smaller ? i : at;
    }
    return at;
}
