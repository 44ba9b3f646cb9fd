/* A kernel's metrics other than its time. None depends on the layout, so all are taken in the first. */
#pragma once

#include "core/lab/runner.h"
#include "probes/counter.h"

/* Makes an entry that has its Handle fit the lab's metric. `kernel` is its index in the entry's own program. Fails if
 * this machine cannot measure that. */
bool gauge_fit(LocalLab *local, Entry *entry, guint kernel, GError **error);

/* As LabOps.play. */
bool gauge_play(LocalLab *local, Entry *const *entries, size_t count, size_t rounds, Reading *readings, GError **error);

/* What one of `calls` calls of a kernel counts after a first, warming one: in `*count` of `counter`, or of allocations
 * with their `*bytes`. If the kernel fails, `entry` says so and they are NAN. */
bool gauge_allocations(LocalLab *local, Entry *entry, uint64_t calls, double *count, double *bytes, GError **error);
bool gauge_counter(LocalLab *local, Entry *entry, Counter counter, uint64_t calls, double *count, GError **error);
