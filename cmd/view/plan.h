/* What --dry-run prints. */
#pragma once

#include "cmd/job.h"

/* `points` are taken `width` at a time: 1 for a grid, 2 for comparisons. With `is_search`, each may be bisected. */
bool plan_print(const Job *job, const GPtrArray *points, guint width, bool is_search, GError **error);
