/* The object that the report's script reads. Its types are in report_data.js. */
#pragma once

#include "cmd/view/page.h"

#include <jansson.h>

typedef struct {
    guint stride; /* one point in this many is kept, beside the ends and those at a step, a switch or a new failure */
    guint series, steps; /* the most; the worst steps and their series are kept first */
} PageLimits;

/* Of the points that were kept. */
typedef struct {
    size_t count, bytes;
    size_t thinnable; /* how many a longer stride could leave out */
} PagePoints;

json_t *page_data(const PageSource *source, const PageLimits *limits, PagePoints *points, GError **error);
