/* libgit2, for the files of this folder alone. */
#pragma once

#include "core/config/error.h"
#include "core/repo/snapshot.h"

#include <git2.h>

struct Repo {
    git_repository *git;    /* NULL where there is a stand-in */
    GHashTable *submodules; /* path to Repo */
    GHashTable
        *last_files; /* path to the TreeFile that was met last, which the next commit most often shares; or NULL */
    const StandIn *stand_in;
    void *stand_in_data;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree_entry, git_tree_entry_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_blob, git_blob_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_patch, git_patch_free)

/* True if `code` is a success. Otherwise sets `error` to "cannot read `what`", with the cause and any cure. */
bool git_succeeded(int code, const char *what, GError **error);

git_commit *repo_commit(Repo *repo, const char *id, GError **error);

/* The repository of the submodule at `path` in `tree`, if it has been cloned. `repo` keeps it. */
Repo *repo_submodule(Repo *repo, const git_tree *tree, const char *path);
