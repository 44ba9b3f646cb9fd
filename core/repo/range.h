/* The commits on the way from a good one to a bad one, as a graph, and what each of them changed. */
#pragma once

#include "core/repo/repo.h"

/* Commit 0 is the good one and the last is the bad one; parents come before their children, and a first parent's
 * line before a merged branch. A commit with no parents here is outside the range, or where history ends. */
typedef struct Range Range;

Range *range_read(Repo *repo, const char *good, const char *bad, bool first_parent, GError **error);
void range_free(Range *range);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Range, range_free)

guint range_count(const Range *range);

/* As `git rev-list --count good..bad`. */
guint range_count_inside(const Range *range);

/* The caller frees it. */
char *range_id(const Range *range, guint commit);
const guint *range_parents(const Range *range, guint commit, guint *count);

/* Whether the good commit already contains it. */
bool range_is_outside(const Range *range, guint commit);

typedef struct {
    char *path;
    char before[41], after[41]; /* ids of content, or of a submodule's commit; "" where there is no file */
} Change;

/* Adds `path` and each folder above it to a text_set_new(), for range_changes(). */
void range_watch(GHashTable *watched, const char *path);

#define RANGE_NOTHING G_MAXUINT

/* The array of Change between two commits of the range; `before` may be RANGE_NOTHING. With `watched`, only there. */
GArray *range_changes(Range *range, guint before, guint after, GHashTable *watched, GError **error);

/* The text of a Change's side: "" for no file, NULL if it is not to be had. The caller frees it. */
char *range_text(Range *range, const char *id);
