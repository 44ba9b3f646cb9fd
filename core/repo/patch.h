/* The difference between two snapshots as hunks, any of which can be applied without the rest. */
#pragma once

#include "core/repo/snapshot.h"

typedef struct Patch Patch;

/* With `only`, a set of paths, other files are left out. A file that is new, removed or binary is one hunk. */
Patch *patch_between(const Snapshot *before, const Snapshot *after, GHashTable *only, GError **error);
void patch_free(Patch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patch, patch_free)

/* "src/a.c:12" for each hunk, in order of file and line. The patch keeps them. */
char *const *patch_names(const Patch *patch);

/* The paths of the files, for the caller to free; and the index among them of a hunk's. */
char **patch_paths(const Patch *patch);
guint patch_file_of(const Patch *patch, guint hunk);

/* `chosen` has a byte for each hunk. This gives a Point's `edits`, */
GHashTable *patch_apply(const Patch *patch, const guint8 *chosen);

/* and this what `git apply` reads. The caller frees it. */
char *patch_text(const Patch *patch, const guint8 *chosen);
