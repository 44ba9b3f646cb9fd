/* The statistics. Values are logarithms of times or of ratios, one for each round, in whole cycles of layouts. */
#pragma once

#include <stddef.h>

typedef struct {
    double mean;
    double error;   /* standard; infinite if there is only one value */
    double freedom; /* degrees of */
    double spread;  /* of one round, layouts included */
} Estimate;

/* Value i belongs to offset i % `cycle`. Each offset gets a 20% trimmed mean of its own and the offsets count equally,
 * so a slow layout is never trimmed as an outlier. */
Estimate estimate_of(const double *values, size_t count, size_t cycle);

/* Half the width of the interval that misses the truth with probability `alpha`. */
double estimate_margin(const Estimate *estimate, double alpha);

/* The evidence is looked at after ever more cycles: 1, 2, 3, 4, 6, 8, 12, 16... This gives the first such count
 * after `cycles`. */
size_t look_after(size_t cycles);

/* The share of the error rate that a look may spend. The shares of all the looks from two cycles on add up to 1,
 * which keeps a verdict valid however early it stops. */
double look_share(size_t cycles);

void sort_values(double *values, size_t count);

/* Sorts `values`. */
double median_of(double *values, size_t count);
