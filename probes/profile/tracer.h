/* Sampling by stopping a thread for a moment with ptrace. It needs nothing of the program, which may be static. */
#pragma once

#include "probes/profile/samples.h"

typedef struct {
    pid_t pid, tid;
} Task;

/* Adds to `running` the threads that want a CPU, of all the processes under this process's thread `parent`.
 * False if there is no such process. */
bool tracer_list(pid_t parent, GArray *running);

/* Notes the thread's floating-point state and, if asked, adds a sample. Does nothing if it is gone or forbidden. */
void tracer_visit(Task task, bool takes_sample, Samples *samples);
