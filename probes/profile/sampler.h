/* Samples the programs that this thread starts, with their threads and children: by perf events where they are
 * allowed, else by ptrace.
 *
 * Start it, start the programs, call sampler_begin() when what they do begins to matter, and end it. */
#pragma once

#include "probes/profile/samples.h"

typedef struct Sampler Sampler;

/* `expected_s` is how long it will sample for. */
Sampler *sampler_start(double expected_s);
void sampler_begin(Sampler *sampler);

/* Frees the sampler. There are no samples where both ways are forbidden. */
Samples *sampler_end(Sampler *sampler);
