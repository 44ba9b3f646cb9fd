/* How a seat's rounds were spread, for -v. */
#pragma once

#include "core/measure/contest.h"

typedef struct {
    double min_ns, median_ns, mean_ns, max_ns;
} Spread;

/* The seat must have been timed. */
Spread spread_of(const Seat *seat);

/* A line for each timed seat, with a histogram; then what each compiler and target were. */
void spread_print(const Contest *contest);
