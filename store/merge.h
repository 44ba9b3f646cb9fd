/* Bringing another store into this one. */
#pragma once

#include "store/store.h"

typedef struct {
    int64_t runs, timings; /* that were new */
} StoreMerged;

/* Whole or not at all. What this store has already, from the same source or by way of a third, is not added again.
 * `other` is only read, and is refused before the store at `path` is opened or made. */
bool store_merge(const char *path, const char *other, StoreMerged *merged, GError **error);
