/* Putting contests in the store. */
#pragma once

#include "core/measure/contest.h"

/* They share a bench. */
bool record_contests(Contest *const *contests, size_t count, GError **error);
