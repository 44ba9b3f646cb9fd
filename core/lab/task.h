/* A suite's `run` at one point, shared by the entries of all the kernels that it reports. It is their `handle`. */
#pragma once

#include "core/build/product.h"
#include "core/lab/command.h"
#include "probes/reader.h"
#include "probes/run.h"

typedef struct {
    Tree *tree;
    Product *product;     /* NULL if it runs in the user's own folder */
    const Format *format; /* NULL if the process is measured whole */
    char **env;
    Digest identity;
    const Toolchain *toolchain; /* NULL if no compiler was asked for */

    /* From its first run. */
    Status status;
    char *detail;
    GArray *results; /* of Result; later runs lower their times */
    Usage usage;
    char *compiler_flags;
    GHashTable *reads; /* the set of the files in the tree that it read */
    char **programs;   /* those among them that are executables or libraries */

    /* From traits.c. */
    Digest likeness, code, placement;
    GHashTable *functions, *inputs;
    double code_bytes;
} Task;

void task_free(Task *task);

/* What one run gave. */
typedef struct {
    Status status;
    char *detail;
    GArray *results; /* of Result, whose `ns` holds the lab's metric; NULL after a failure */
    Usage usage;
    const char *harness; /* whose results it printed with no reader to take them; or NULL */
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* `kernel` is NULL for all. `home` is the product's own or a shifted one. */
bool task_launch(LocalLab *local, const Task *task, const char *kernel, const char *home, Launch *launch,
                 GError **error);

/* Measures it once. Until it has `results`, the run is a trial, which also tells its peak memory and why it failed. */
bool task_measure(LocalLab *local, const Task *task, const char *kernel, const char *home, Outcome *outcome,
                  GError **error);

/* The name of the one kernel of a suite that is measured whole. */
const char *task_whole_name(const Suite *suite, Metric metric);

/* NULL if there is none of that name. */
Result *results_find(const GArray *results, const char *name);

/* Sets what the search can use of a task that has been run at `top` since `started_ns`. */
bool task_find_traits(LocalLab *local, Task *task, const char *top, int64_t started_ns, GError **error);
