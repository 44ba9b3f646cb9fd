/* The object that the report's script reads. Its types are in report_data.js. */
#pragma once

#include "cmd/view/page.h"

#include <jansson.h>

typedef struct {
    guint stride; /* one point in this many is kept, beside the ends and those at a step, a switch or a new failure */
    guint series, steps; /* the most; the worst steps and their series are kept first */
} PageLimits;

/* `thinnable_bytes` becomes about what the points take that a longer stride could leave out, with their commits. */
json_t *page_data(const PageSource *source, const PageLimits *limits, size_t *thinnable_bytes, GError **error);
