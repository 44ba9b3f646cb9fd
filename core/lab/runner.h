/* What the local lab knows about running one identity, shared by all the entries that have it. */
#pragma once

#include "core/build/program.h"
#include "core/lab/local.h"
#include "probes/host.h"
#include "probes/kernel.h"

typedef struct {
    Lab lab;
    LocalSettings settings;
    Workshop *workshop;
    GRand *random;
    char *cpu;
    char *empty_folder;  /* where kernels start that cannot tell where they are */
    GHashTable *first_s; /* kernel or case to the seconds that its first good process took */
    double slowest_link_s;
    bool has_waited;
} LocalLab;

/* host_lock(), saying so the first time that it has to wait. */
HostLock *local_lock(LocalLab *local, HostUse use, GError **error);

typedef struct {
    const Program *program;
    guint kernel; /* among the program's */
    char *name;   /* of the case */
    char **env;
    bool reads_files;
    Kernel *trial;
    double call_ns; /* by the wall clock, resets included */
    double setup_s;
    bool is_calibrated, is_threaded;
} Runner;

/* The `handle` of an Entry. */
typedef struct {
    Runner *runner;
    const Program *program; /* the entry's own, which differs from the runner's in what it cannot reach */
} Handle;

Runner *runner_new(const Program *program, guint kernel, const Point *point, const char *name);
void runner_free(Runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

/* Of all that makes two runners the same. */
Digest runner_identity(const Runner *runner, guint kernel, const Point *point);

Kernel *runner_start(LocalLab *local, const Runner *runner, const char *executable, KernelMode mode, GError **error);

/* Starts it in the first layout. */
Kernel *runner_start_plain(LocalLab *local, const Runner *runner, KernelMode mode, GError **error);

/* Runs the loop once, and sets `trial`. */
bool runner_try(LocalLab *local, Runner *runner, GError **error);

/* Gives `entry` the failure of `kernel`, if it has one, and then returns true. */
bool runner_take_failure(Entry *entry, const Kernel *kernel);
