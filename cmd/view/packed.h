/* Long lists of numbers as short texts, for the report's page. report_data.js unpacks them.
 *
 * A number is written as in a source map: its sign in the lowest bit, then five bits to a digit of base 64, least
 * first. A value is packed as its level: 2000 times its logarithm, or for an exact metric, 1000 times itself. */
#pragma once

#include "core/attribute/history.h"

/* For each HistoryPoint: 16 times the places skipped since the last, plus its PackedFlags. Then, if it failed, the
 * index of its status in `failures`, which grows; else the change of level, and any interval as two distances. */
typedef enum { PACKED_FAILED = 1, PACKED_INTERVAL = 2, PACKED_ASIDE = 4, PACKED_ANCHORED = 8 } PackedFlags;
char *packed_points(const GPtrArray *points, Metric metric, GPtrArray *failures);

/* The changes of level of the rising doubles; of evenly spaced quantiles, if there are more than `most`. */
char *packed_samples(const GArray *samples, Metric metric, guint most);
