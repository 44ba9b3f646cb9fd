/* The processor's counters, through perf events. Only user code is counted, which needs no privilege. */
#pragma once

#include <glib.h>

typedef enum { COUNTER_INSTRUCTIONS, COUNTER_CYCLES, COUNTER_BRANCH_MISSES, COUNTER_CACHE_MISSES } Counter;

/* A descriptor that counts in every program that this thread starts until it is closed, and in their threads and
 * children; they inherit it. Where there is no such counter it is -1, and the error says why. */
int counter_open_for_children(Counter counter, GError **error);

/* The count so far. */
double counter_read(int fd);
