#pragma once

#include <stddef.h>

typedef struct {
    double value;
    size_t index;
} Minimum;

/* Each takes at least one value. */
size_t argmin(const double *x, size_t n);
Minimum findmin(const double *x, size_t n);
double mean(const double *x, size_t n);
