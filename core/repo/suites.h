/* The suites that a command works on: perfhunt.yaml's, or those of the kernel files that it names. */
#pragma once

#include "core/config/config.h"
#include "core/config/point.h"
#include "core/repo/project.h"

/* As --build, --run, --read, --pattern and --overlay give them; NULL where one is left out. */
typedef struct {
    char *build, *run, *read, *pattern;
    char **overlay;
} Commands;

/* `files` are paths as typed. One that a suite lists is built as that suite says, and so is any other within a project
 * that has a single suite; the rest are built on their own. With no files, `commands` make a suite in place of the
 * configured ones, and the current folder becomes the project's `folder`. */
Config *suites_load(Project *project, const GPtrArray *files, const Commands *commands, GError **error);

/* Sentences on the changes between two revisions that the work tree's files hide. The caller frees them. */
char **suites_hidden_changes(const Project *project, const Config *config, const Point *a, const Point *b,
                             GError **error);
