/* All the processes that a child starts, those that leave its process group included. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* From now on orphans become this process's children. Returns those that it has already. */
GArray *family_open(void);

/* Kills and reaps every child but the `elders`, which it frees. */
void family_close(GArray *elders);

/* The CPU time of a process and of all below it. */
uint64_t family_cpu_ticks(pid_t pid);
