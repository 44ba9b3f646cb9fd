/* The user's `build` and `run`, as shell commands. */
#pragma once

#include "core/repo/project.h"

/* The words that start `command` in `folder`: its own if it needs no shell. The caller frees them. */
char **script_argv(const char *command, char *const *env, const char *folder);

/* The absolute paths of the programs, scripts and folders that it runs or works in by a path or from the PATH, as far
 * as its text shows. The caller frees them. */
char **script_outside_paths(const char *command, char *const *env);

/* Those, and the sources and libraries that it names by absolute paths. */
char **script_outside_inputs(const char *command, char *const *env);

/* Fails if one of those is in the work tree, and so is the same for every revision and variant. `key` is "run". */
bool script_check(const Project *project, const char *key, const char *command, char *const *env, GError **error);
