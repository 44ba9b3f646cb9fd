/* Where perfhunt was started: the work tree, its repository if there is one, and where its files belong. */
#pragma once

#include "core/repo/repo.h"

typedef struct {
    Repo *repo;        /* NULL outside a repository */
    char *root;        /* absolute: the top of the work tree; else the folder of perfhunt.yaml; else the current one */
    char *folder;      /* where perfhunt.yaml lies within `root`: "" at the top, or if there is none */
    char *config_path; /* the nearest perfhunt.yaml at or above the current folder, or NULL */
    char *client_root; /* on a host, the `root` of the project that this is a copy of; else NULL */
} Project;

Project *project_open(GError **error);
void project_free(Project *project);

/* The store's file: `option` (--db) if not NULL, else $PERFHUNT_DB, else the project's own. The caller frees it. */
char *project_store_path(const Project *project, const char *option);

/* The same for a command that needs nothing else of the project, which is not opened if the store is named. */
char *project_find_store(const char *option, GError **error);

/* Whether git ignores `path`, given from `root`. */
bool project_ignores(const Project *project, const char *path);

/* The part of a canonical path that is below `root`, or NULL if it lies elsewhere. On a host, a path
 * into the client's project counts as one into the copy. */
const char *project_relative(const Project *project, const char *absolute);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)
