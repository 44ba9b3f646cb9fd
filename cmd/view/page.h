/* The report: one HTML file that holds its style, its script and its data. The script draws everything. */
#pragma once

#include "core/attribute/history.h"

typedef struct {
    const char *title;
    const char *range; /* as typed, or NULL */
    Archive *archive;
    const History *history;
    const GPtrArray *chosen; /* the ArchiveSeries that pass the command's filters */
} PageSource;

/* Thins the data until the page is under 10 MB, and says so on it. The caller frees it. */
GString *page_write(const PageSource *source, GError **error);
