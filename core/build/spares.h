/* The objects of a project's build that are linked into none of its programs, as most members of an archive are not.
 * The next build is given them as if they were up to date, and is then checked to have had no use for them. */
#pragma once

#include "core/repo/snapshot.h"

typedef struct {
    char *path;   /* from the top of the tree */
    char *source; /* the name of its C file */
} Spare;

/* An array of Spare: those that were built at `top` from the files `given`, and whose sources are among the `next`. */
GPtrArray *spares_find(const char *top, const Snapshot *given, const Snapshot *next);

/* Whether no program at `top` holds one, or has a name that one's source among the files `given` now defines. */
bool spares_check(const GPtrArray *spares, const char *top, const Snapshot *given);

/* What has been built under a folder. */
typedef struct {
    GHashTable *objects; /* the name of a source to the path of its object; of the last, where several have that name */
    GPtrArray *programs; /* paths */
} Built;

Built *built_survey(const char *top, const Snapshot *given);
void built_free(Built *built);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Built, built_free)
