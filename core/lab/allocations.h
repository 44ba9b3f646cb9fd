/* Counting the allocations of any dynamically linked process and its children, by a preloaded library. */
#pragma once

#include "core/build/workshop.h"

/* Makes a process with `*env` count, and returns the descriptor of the counts: two 64-bit words, calls and bytes, which
 * start at 0. Children inherit it; the caller closes it. The library is built with `driver`, a C compiler's path. */
int allocations_open(Workshop *workshop, const char *driver, char ***env, GError **error);
