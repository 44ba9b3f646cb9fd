/* Building several points at once. */
#pragma once

#include "core/build/program.h"

typedef struct {
    const Suite *suite;
    const Point *point;
    Choice choice;
    Depth depth;
    GPtrArray *programs; /* the caller's; receives a Program for each kernel file, or for each kernel after a failure */
} Build;

/* The caller holds the host's lock. */
bool build_all(Workshop *workshop, const Build *builds, size_t count, GError **error);
