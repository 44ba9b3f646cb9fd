#include "stats.h"

/* Kahan's summation keeps the rounding error from growing with n. */
double mean(const double *x, size_t n)
{
    double sum = 0, lost = 0;
    for (size_t i = 0; i < n; i++) {
        double term = x[i] - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    return sum / (double)n;
}
