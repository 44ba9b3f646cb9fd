/* The bisect that would confirm a step or dismiss it. For this folder alone. */
#pragma once

#include "core/attribute/history.h"

/* Sets `step->command`, quoted for a shell. */
bool settle_step(const History *history, Archive *archive, const HistoryQuery *query, HistoryStep *step,
                 GError **error);
