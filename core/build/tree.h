/* The files that a suite is built from at one revision: its own, with the work tree's laid over them, prepared. */
#pragma once

#include "core/build/workshop.h"
#include "core/config/point.h"

typedef enum { LANGUAGE_NONE, LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_ASSEMBLY, LANGUAGE_PLAIN_ASSEMBLY } Language;
Language language_of(const char *path);

/* A path is from the top of the tree, or absolute if it lies outside. */
typedef struct {
    const Suite *suite;
    Digest name;   /* trees with the same name have the same files */
    char *failure; /* of `prepare` */
    Snapshot *snapshot;
    bool is_in_place; /* it is the work tree itself: compilers may read it, but only a `run` with no `build` starts
                         there */
    bool has_cxx;
    GPtrArray *kernel_files, *sources, *data;
    GHashTable *borrowed, *generated; /* the paths that came from the work tree, and from `prepare` */

    /* From supply.h. */
    struct Product *product;   /* NULL if the suite has no `build` */
    char **libraries;          /* the words for the link; or NULL */
    GHashTable *library_needs; /* the set of all the names that they call on; NULL unless they are plain archives */
    char *compiler;            /* the path of the one under test; or NULL */

    /* Private. */
    Snapshot *copy;
} Tree;

/* The paths of a suite's kernel files, those outside the work tree included. */
GPtrArray *tree_kernel_files(const Snapshot *work_tree, const Suite *suite);

/* `prepare` runs before this returns. */
Tree *tree_get(Workshop *workshop, const Suite *suite, const Point *point, GError **error);

/* For supply.c: a tree with the same files, which the workshop keeps under `name`; and sorting those into its lists. */
Tree *tree_derive(Workshop *workshop, const Tree *plain, const Digest *name);
bool tree_list_files(Workshop *workshop, Tree *tree, GError **error);

/* The top of a folder that holds the tree until checkouts_release(). */
const char *tree_top(Workshop *workshop, Tree *tree, bool is_to_run_in, GError **error);

/* The folder of perfhunt.yaml under that, where commands start. The caller frees it. */
char *tree_folder(Workshop *workshop, Tree *tree, bool is_to_run_in, GError **error);

/* `path` as seen from that folder. The caller frees it. */
char *tree_spell(const Workshop *workshop, const char *path);

/* Whether any of `paths`, a set, is not as it is in HEAD. Untracked files that every revision borrows do not count. */
bool tree_differs_from_head(Workshop *workshop, const Tree *tree, GHashTable *paths);
