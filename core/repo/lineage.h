/* Stored commits, put in the order of one revision's history.
 *
 * Each gets a place. Parents come before their children, and a first parent's line before a merged branch. Commits
 * that this clone lacks, or that a shallow clone has cut off, are placed by their dates. */
#pragma once

#include "core/repo/repo.h"

#define LINEAGE_NOWHERE G_MAXUINT

typedef struct {
    const char *id;
    int64_t committed_at;
    guint place;   /* set: LINEAGE_NOWHERE if it is no part of this history */
    bool is_dated; /* set: only its date gave it its place */
} Descendant;

typedef struct Lineage Lineage;

/* Places the array of Descendant in the history of `tip`. `repo` and `tip` may be NULL. With `takes_later`, commits
 * that the clone lacks may follow the tip. */
Lineage *lineage_read(Repo *repo, const char *tip, bool takes_later, GPtrArray *commits);
void lineage_free(Lineage *lineage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lineage, lineage_free)

/* Places are below this. */
guint lineage_count(const Lineage *lineage);

/* Finds the longest chain of ancestors among the rising `places`, and returns the index of its last. `previous[i]`
 * becomes the index before i on the longest chain that ends at i, or LINEAGE_NOWHERE. */
guint lineage_chain(const Lineage *lineage, const guint *places, guint count, guint *previous);

/* The places of `from..to`, as git means that, falling; or NULL unless `from` is an ancestor of `to`. */
GArray *lineage_between(const Lineage *lineage, guint from, guint to);
