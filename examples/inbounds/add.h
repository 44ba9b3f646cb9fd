#pragma once

#include <stddef.h>

typedef struct {
    float *items;
    size_t length;
} Array;

/* Each sets all of sum to a + b. If a or b is too short, all but the first abort. */
void add_unchecked(Array sum, Array a, Array b);
void add_checked(Array sum, Array a, Array b);
void add_zipped(Array sum, Array a, Array b);
