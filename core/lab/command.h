/* The local lab's command suites: the project's own build and run. Their entries have `is_command`. */
#pragma once

#include "core/lab/runner.h"

/* As LabOps.prepare, for orders of command suites; the caller holds the host's lock. */
bool command_prepare(LocalLab *local, const Order *const *orders, size_t count, GError **error);

/* As LabOps.play, for entries that have `is_command`. */
bool command_play(LocalLab *local, Entry *const *entries, size_t count, const int *layouts, size_t rounds,
                  Reading *readings, GError **error);

/* How to start an entry's `run`, for its kernel alone where the harness can be told so. */
typedef struct {
    char **argv; /* argv[0] is a path */
    char **env;
    char *folder;
    char *top;       /* of the revision's tree */
    char **programs; /* the paths of the revision's executables and libraries that it uses */
    double timeout_s;
} Launch;

/* All builds take turns at one path, so the paths hold until the next call of this or of the lab. The entry must have
 * STATUS_OK. */
bool command_launch(LocalLab *local, const Entry *entry, Launch *launch, GError **error);
void launch_clear(Launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)
