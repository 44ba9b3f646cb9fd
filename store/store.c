/* Opening the store, and its runs. */
#include "store/private.h"
#include "store/schema.h"

Store *store_open(const char *path, GError **error)
{
    g_autoptr(Database) database = database_open(path, DATABASE_WRITE, error);
    if (!database || !schema_migrate(database, error))
        return NULL;

    Store *store = g_new0(Store, 1);
    store->database = g_steal_pointer(&database);
    return store;
}

void store_close(Store *store)
{
    if (!store)
        return;
    database_close(store->database);
    g_free(store);
}

bool store_run_begin(Store *store, const StoreRun *run, GError **error)
{
    return database_insert(store->database,
                           "INSERT INTO run (command, arguments, version, seed, started_at) "
                           "VALUES (?, ?, ?, ?, strftime('%s', 'now'))",
                           PARAMETERS(value_text(run->command), value_text(run->arguments), value_text(run->version),
                                      value_integer(run->seed)),
                           &store->run_id, error);
}

bool store_run_end(Store *store, int exit_status, GError **error)
{
    return database_run(store->database,
                        "UPDATE run SET ended_at = strftime('%s', 'now'), exit_status = ? WHERE id = ?",
                        PARAMETERS(value_integer(exit_status), value_integer(store->run_id)), error);
}
