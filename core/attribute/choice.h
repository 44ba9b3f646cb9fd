/* Which of the store's series a query asks for. For this folder alone. */
#pragma once

#include "core/attribute/history.h"

/* The matching ones among the array of ArchiveSeries. Fails, and names what there is, if none is left. */
GPtrArray *choice_make(const GArray *settings, const HistoryQuery *query, GError **error);
