/* Which hot spot of A's does the work of each of B's. */
#pragma once

#include "core/explain/side.h"

typedef struct {
    const Spot *a; /* NULL if B's has no counterpart, and so may be new work */
    const Spot *b;
} Match;

/* A Match for each of B's spots that holds a good part of the added time, the most first. */
GArray *matches_new(const Side *a, const Side *b);
