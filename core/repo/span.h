/* A span of history as the user types it: "A..B", or "A...B" for the way from their merge base to B. */
#pragma once

#include "core/repo/repo.h"

bool span_is_spelled(const char *text);

/* The two ends, as revisions: as typed, HEAD for one that is left out, or the merge base's id. `repo` may be NULL.
 * The caller frees them. */
char **span_ends(Repo *repo, const char *text, GError **error);

typedef struct {
    bool first_parent;
    guint sample; /* at most so many, evenly spread and ending in the last; 0 for all */
} SpanRules;

/* The id of `start`, then those of the commits that `end` has and `start` lacks, parents first. */
GPtrArray *span_commits(Repo *repo, const char *start, const char *end, SpanRules rules, GError **error);
