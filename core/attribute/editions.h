/* Which timings of a series are of one benchmark. For this folder alone.
 *
 * A run's set-up covers every suite and kernel file, so most changes to it leave a given kernel alone. Two set-ups are
 * one edition of the benchmark if they ever gave the same program, as an anchor does in every run. */
#pragma once

#include "core/attribute/strands.h"

/* Sets each `edition` in the array of Trace, which is oldest first. The more recently timed has the higher number. */
void editions_number(GArray *traces);
