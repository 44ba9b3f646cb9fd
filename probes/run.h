/* Running one of the user's commands to its end: timed, bounded in time and output, and leaving no process behind. */
#pragma once

#include "probes/process.h"

typedef struct {
    char *const *argv; /* argv[0] is a path */
    char *const *env;
    const char *folder;
    double timeout_s; /* 0 for none */
    double idle_s;    /* how long it may go without printing or computing; 0 for ever */
    bool wants_peak;  /* which takes a few milliseconds more, outside the timing */
    bool is_heard;    /* else its output is dropped */
    void (*feed)(void *data, const char *bytes, size_t size); /* gets both streams; may be NULL */
    void *data;
} RunPlan;

typedef struct {
    int wait_status;
    double wall_ns;    /* if `is_single`, less the time for which other processes kept it from a CPU */
    double cpu_ns;     /* with that of its threads, and of the children that it waited for */
    double peak_bytes; /* of the largest of those processes; NAN unless it was wanted */
    bool is_single;    /* one thread did all the work */
} Usage;

typedef struct {
    enum { RUN_SUCCEEDED, RUN_FAILED, RUN_TIMED_OUT } state;
    char *failure; /* "exited with status 3" */
    char *words;   /* the start and the end of what was heard */
    Usage usage;
} Run;

/* Whatever goes wrong with the command is in `run`; an error means that perfhunt cannot go on. */
bool run_command(const RunPlan *plan, Run *run, GError **error);
void run_clear(Run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* A process's peak memory includes that of the one that started it, so a new perfhunt does the starting. main() calls
 * this first; in such a perfhunt it does not return. */
void run_serve_as_launcher(char **argv);
