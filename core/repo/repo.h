/* A git repository, only ever read. Commits are named by their full ids. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Repo Repo;

/* Opens the repository that holds the current folder. Outside any, succeeds and leaves `*repo` NULL. */
bool repo_discover(Repo **repo, GError **error);
void repo_free(Repo *repo);

/* The id of the commit that `name` spells, as git would read it. The caller frees it. */
char *repo_resolve(Repo *repo, const char *name, GError **error);

/* The branch that `name` is, or that it points at as HEAD does; or NULL. The caller frees it. */
char *repo_branch(Repo *repo, const char *name);

typedef struct {
    char *subject;
    int64_t committed_at; /* seconds since 1970 */
} CommitFacts;

bool repo_describe(Repo *repo, const char *id, CommitFacts *facts, GError **error);
void commit_facts_clear(CommitFacts *facts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommitFacts, commit_facts_clear)

/* The ids of `id` and its first parents, newest first, as far back as the clone goes or `limit` of them. */
GPtrArray *repo_first_parents(Repo *repo, const char *id, guint limit, GError **error);

bool repo_is_shallow(Repo *repo);

/* Whether refs/replace/ or info/grafts may have git show a history other than the one that is read here. */
bool repo_has_replacements(Repo *repo);

/* False also if the clone is too shallow to tell. */
bool repo_is_ancestor(Repo *repo, const char *ancestor, const char *id);
