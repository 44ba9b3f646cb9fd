/* The SQL functions that a user's query may call beyond SQLite's own. For store/ alone. */
#pragma once

#include "store/database.h"

/* Adds median(x), percentile(x, 0..100) and geomean(x), as aggregate and window functions, and REGEXP. */
bool functions_register(Database *database, GError **error);
