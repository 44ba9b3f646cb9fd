#include "stats.h"

#include <math.h>

/* The index of the smallest value. Input with a NaN is refused, by returning n. */
size_t argmin(const double *x, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (isnan(x[i]))
            return n;

    double best = x[0];
    for (size_t i = 1; i < n; i++)
        best = x[i] < best ? x[i] : best;

    size_t at = 0;
    for (size_t i = n; i-- > 0;)
        at = x[i] == best ? i : at;
    return at;
}
