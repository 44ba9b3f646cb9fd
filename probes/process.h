/* Child processes that cannot outlive perfhunt, and the interrupt that stops every wait for one. */
#pragma once

#include <glib.h>
#include <poll.h>
#include <stdbool.h>

#define PROBE_ERROR g_quark_from_static_string("perfhunt-probe")
typedef enum { PROBE_FAILED, PROBE_INTERRUPTED, PROBE_CANNOT_EXECUTE } ProbeError;

/* Sets `error` to "`what`: " and the text of errno; returns false. */
bool probe_fail(GError **error, const char *what);

/* From now on SIGINT, SIGTERM and SIGHUP make waits fail with PROBE_INTERRUPTED, so that callers unwind. */
void interrupt_catch(void);

/* The signal that has arrived, or 0. */
int interrupt_signal(void);

/* Fails if one has. */
bool interrupt_check(GError **error);

/* poll() until an event or the deadline, which is on g_get_monotonic_time()'s scale. */
bool interrupt_poll(struct pollfd *fds, size_t count, gint64 deadline_us, GError **error);

enum { PROCESS_CHANNEL_FD = 100 };

typedef struct {
    char *const *argv;  /* argv[0] is a path */
    char *const *env;   /* the whole environment */
    const char *folder; /* where it starts */
    int output_fd;      /* this and the next two: 0 for none */
    int error_fd;
    int channel_fd; /* arrives as PROCESS_CHANNEL_FD */
} ProcessPlan;

typedef struct {
    pid_t pid; /* also its process group; 0 once reaped */
    int fd;    /* readable once it has ended */
} Process;

/* Standard input is empty. The child inherits this thread's CPUs. */
bool process_start(Process *process, const ProcessPlan *plan, GError **error);

/* Kills whatever is left of its group, and returns its wait status. */
int process_reap(Process *process);

/* "exited with status 3" or "was killed by SIGSEGV (Segmentation fault)". The caller frees it. */
char *process_describe(int wait_status);
