/* A bisect's answer. */
#pragma once

#include "core/search/case.h"

typedef struct {
    const Inquiry *inquiry;
    const Finding *finding;
    const GPtrArray *pairs;
    const char *good, *bad; /* as typed */
    bool is_verbose;
    double elapsed_s;
    guint32 seed;
    const char *why; /* the command that explains it, or NULL */
} FindingView;

void finding_print(const FindingView *view);
void finding_print_json(const FindingView *view);

/* The points that a search measured, in a few lines. */
void chart_print(const Chart *chart, const char *good, const char *bad);
