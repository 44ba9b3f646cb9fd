/* What `report` shows beside the histories. Each excerpt is a file excerpt_NAME.sql, which names its columns. */
#pragma once

#include "store/archive.h"
#include "store/value.h"

typedef enum {
    /* Of the row whose id is given. */
    EXCERPT_TIMING,
    EXCERPT_SAMPLES,  /* of a timing, least first */
    EXCERPT_CULPRITS, /* of a bisect, largest first */
    EXCERPT_TRAIL,    /* of a run: its comparisons, oldest first */
    EXCERPT_SERIES,   /* of a run */

    /* Newest first, among the series whose ids are given. */
    EXCERPT_SLOWDOWNS,
    EXCERPT_BISECTS,
    EXCERPT_EXPLANATIONS,
} Excerpt;

/* The strings last until the visitor returns. */
typedef void ExcerptVisit(const char *const *names, const Value *values, int count, void *data);

/* `series` is "[1,2,5]", or NULL for all. */
bool excerpt_visit(Archive *archive, Excerpt excerpt, int64_t id, const char *series, ExcerptVisit *visit, void *data,
                   GError **error);
