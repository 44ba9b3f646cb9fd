/* Turns a series' strands and duels into steps between commits. For this folder alone. */
#pragma once

#include "core/attribute/strands.h"

/* Fills in `series->steps`, but for their commands. `duels` is an array of ArchiveDuel, newest first, in which
 * `series` is an index into the history's settings. */
bool blame_series(const History *history, Archive *archive, HistorySeries *series, const GPtrArray *strands,
                  const GArray *duels, double threshold, GError **error);
