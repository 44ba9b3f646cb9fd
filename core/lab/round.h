/* The local lab's rounds: a new process for each entry, started in random order, taking turns on one CPU. */
#pragma once

#include "core/lab/lab.h"

/* As LabOps.play. */
bool round_play(Lab *lab, Entry *const *entries, size_t count, const int *layouts, size_t rounds, Reading *readings,
                GError **error);
