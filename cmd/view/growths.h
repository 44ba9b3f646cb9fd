/* How the times of a matrix grow along its sweeps. */
#pragma once

#include "core/measure/grid.h"

#include <jansson.h>

typedef struct Growths Growths;

Growths *growths_new(void);
void growths_free(Growths *growths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Growths, growths_free)

void growths_add(Growths *growths, const Row *row);

/* A table, or nothing if no time grows with a sweep. */
void growths_print(const Growths *growths);
json_t *json_of_growths(const Growths *growths);
