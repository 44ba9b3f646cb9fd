#pragma once

#include <stddef.h>

/* Each takes at least one value. */
size_t argmin(const double *x, size_t n);
double mean(const double *x, size_t n);
