/* Whose a database is, and which version of the schema it has. For store/ alone. */
#pragma once

#include "store/database.h"

/* The version that this perfhunt writes. */
int schema_latest_version(void);

/* Sets `version`, to 0 for an empty database. Fails for one that is foreign, damaged or newer. Only reads. */
bool schema_read_version(Database *database, int *version, GError **error);

/* Brings an empty or older store to the latest version, whole or not at all. Several processes may try at once. */
bool schema_migrate(Database *database, GError **error);

/* Opens a store of the latest version for reading. For one that is missing or empty, the error says how to fill it. */
Database *schema_open_filled(const char *path, GError **error);
