#include "store/merge.h"

#include "store/private.h"
#include "store/schema.h"

extern const char embedded_merge_sql[];

static void read_count(sqlite3_stmt *row, void *count)
{
    *(int64_t *)count = sqlite3_column_int64(row, 0);
}

/* A row that refers to nothing would be left out without a word. */
static bool check_source(Database *source, GError **error)
{
    int version;
    int64_t faults = 0;
    if (!schema_read_version(source, &version, error))
        return false;
    if (version != schema_latest_version())
        return store_error_set(error, "%s: not a store of this version of perfhunt%s", source->path,
                               version ? "" : ", but an empty database");
    return database_visit(source,
                          "SELECT (SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok') "
                          "+ (SELECT count(*) FROM pragma_foreign_key_check)",
                          NO_PARAMETERS, read_count, &faults, error) &&
           (!faults || store_error_set(error,
                                       "%s: the store is damaged, or has rows that refer to deleted ones; "
                                       "sqlite3's PRAGMA integrity_check and foreign_key_check name them",
                                       source->path));
}

static Database *open_source(const char *path, GError **error)
{
    g_autoptr(Database) source = database_open(path, DATABASE_READ, error);
    if (source && check_source(source, error))
        return g_steal_pointer(&source);
    /* That advice is for the store that is written to. */
    char *advice = error && *error ? strstr((*error)->message, "; " ANOTHER_FILE) : NULL;
    if (advice)
        *advice = '\0';
    return NULL;
}

/* A private copy is one moment of the source, and a transaction here then takes no lock there. */
static bool attach_copy(Database *database, Database *source, GError **error)
{
    if (!database_run_script(database, "PRAGMA trusted_schema = OFF; ATTACH '' AS other", error))
        return false;
    sqlite3_backup *backup = sqlite3_backup_init(database->handle, "other", source->handle, "main");
    int step = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
    sqlite3_backup_finish(backup);
    return step == SQLITE_DONE || store_error_set(error, "%s: cannot copy it: %s", source->path, sqlite3_errstr(step));
}

static bool count_rows(Database *database, StoreMerged *counts, GError **error)
{
    return database_visit(database, "SELECT count(*) FROM main.run", NO_PARAMETERS, read_count, &counts->runs, error) &&
           database_visit(database, "SELECT count(*) FROM main.timing", NO_PARAMETERS, read_count, &counts->timings,
                          error);
}

bool store_merge(const char *path, const char *other, StoreMerged *merged, GError **error)
{
    g_autoptr(Database) source = open_source(other, error);
    g_autoptr(Store) store = source ? store_open(path, error) : NULL;
    if (!store || !attach_copy(store->database, source, error))
        return false;
    Database *database = store->database;
    g_autoptr(Transaction) transaction = transaction_begin(database, error);
    StoreMerged before = {0}, after = {0};
    if (!transaction || !count_rows(database, &before, error) ||
        !database_run_script(database, embedded_merge_sql, error) || !count_rows(database, &after, error) ||
        !transaction_commit(transaction, error)) {
        g_prefix_error(error, "nothing of %s was merged: ", other);
        return false;
    }
    *merged = (StoreMerged){after.runs - before.runs, after.timings - before.timings};
    return true;
}
