/* An anchor is one fixed commit whose builds play in the same rounds as other points. A machine's speed drifts and
 * runners differ, but a ratio to the anchor can be set beside any other ratio to it. */
#pragma once

#include "core/measure/contest.h"

/* Adds a copy of each of `points`, at `commit`, to an array that owns them. */
void anchor_add_points(GPtrArray *all, const GPtrArray *points, const char *commit);

/* All that an entry's point says but for the revision. The caller frees it. */
char *anchor_key(const Entry *entry);

/* Builds `points` at `commit`, and gives a table from anchor_key() to the lab's Entry. */
GHashTable *anchor_prepare(Bench *bench, const GPtrArray *points, const char *commit, GError **error);

/* The anchor's entry for the same case and variant; NULL if it has none that works. */
Entry *anchor_find(GHashTable *anchor, const Entry *entry);

/* Seats the anchor's entry for each seat that works, and pairs them. The results of the seats so far are checked first,
 * among themselves: what a kernel computes may have changed since the anchor. */
void anchor_seat_all(Contest *contest, GHashTable *anchor);
