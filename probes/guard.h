/* A watcher process that kills every descendant of perfhunt once perfhunt has gone, however it went.
 *
 * Process groups are not enough: ninja, timeout and daemons leave theirs. So each child gets a mark that all of its
 * descendants inherit and that outlasts setsid(), `env -i` and closed descriptors: a random value of RLIMIT_LOCKS,
 * which Linux keeps but does not enforce. The watcher sleeps on a pipe until perfhunt's end closes it. */
#pragma once

#include <stdbool.h>

/* Starts the watcher, unless it is running. False, with errno set, if it cannot. */
bool guard_start(void);

/* Marks the calling process. One system call, for a child on its way to execve(). */
void guard_mark(void);

/* Has the watcher do its work now, and waits for it, so that not even the watcher outlives an orderly exit. */
void guard_stop(void);
