/* A guess at a first kernel suite, from the files of the work tree. It only reads. */
#pragma once

#include "core/repo/project.h"

/* Paths start at the project's root. The lists are sorted, NULL-terminated, and hold only what perfhunt.yaml accepts.
 */
typedef struct {
    char *kernel;       /* where the first kernel belongs: a .c file, or .cpp in a C++ project */
    bool kernel_exists; /* that file already holds kernels */
    char **sources;     /* patterns */
    char **exclude;     /* patterns: tests, examples and programs that `sources` would take in */
    char **include;     /* folders */
    guint source_count; /* the files that `sources` less `exclude` match now */
    bool partial;       /* the tree was too large to look at whole */
} Survey;

/* Skips hidden, ignored and unreadable files, and follows no link. */
Survey *survey_project(const Project *project);
void survey_free(Survey *survey);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)
