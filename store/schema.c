#include "store/schema.h"

#include <errno.h>
#include <unistd.h>

extern const char embedded_schema_sql[];

enum { APPLICATION_ID = 0x50485354 }; /* "PHST" */

/* Row N takes a store from version N to N + 1. Stores exist at every version, so rows are only ever appended. */
static const char *const migrations[] = {
    embedded_schema_sql,
};

int schema_latest_version(void)
{
    return G_N_ELEMENTS(migrations);
}

typedef struct {
    int application_id, version, objects;
} Header;

static void read_header(sqlite3_stmt *row, void *header)
{
    *(Header *)header = (Header){sqlite3_column_int(row, 0), sqlite3_column_int(row, 1), sqlite3_column_int(row, 2)};
}

bool schema_read_version(Database *database, int *version, GError **error)
{
    /* One statement, so that a store that another process is creating is seen either empty or whole. */
    const char *sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                      "FROM pragma_application_id, pragma_user_version";
    Header header = {0};
    if (!database_visit(database, sql, NO_PARAMETERS, read_header, &header, error))
        return false;

    *version = header.version;
    bool empty = header.application_id == 0 && header.version == 0 && header.objects == 0;
    bool ours = header.application_id == APPLICATION_ID && header.version > 0;
    if (!empty && !ours)
        return store_error_set(error, "%s: not a perfhunt store, but another program's database; " ANOTHER_FILE,
                               database->path);
    if (header.version > schema_latest_version())
        return store_error_set(
            error, "%s: a newer perfhunt wrote this store (version %d; this one knows %d); upgrade perfhunt",
            database->path, header.version, schema_latest_version());
    return true;
}

static bool migrate_under_lock(Database *database, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_begin(database, error);
    int version;
    if (!transaction || !schema_read_version(database, &version, error))
        return false;

    for (; version < schema_latest_version(); version++) {
        g_autofree char *stamp =
            g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID, version + 1);
        if (!database_run_script(database, migrations[version], error) || !database_run_script(database, stamp, error))
            return false;
    }
    return transaction_commit(transaction, error);
}

bool schema_migrate(Database *database, GError **error)
{
    int version;
    return schema_read_version(database, &version, error) &&
           (version == schema_latest_version() || migrate_under_lock(database, error));
}

static bool fail_as_unfilled(const char *path, GError **error)
{
    return store_error_set(error,
                           "%s: nothing has been measured yet; perfhunt matrix, compare and bisect fill the store, "
                           "and --db names another",
                           path);
}

static bool check_version(Database *database, GError **error)
{
    int version;
    if (!schema_read_version(database, &version, error))
        return false;
    if (version == 0)
        return fail_as_unfilled(database->path, error);
    return version == schema_latest_version() ||
           store_error_set(error, "%s: an older perfhunt wrote this store; the next run that measures will upgrade it",
                           database->path);
}

Database *schema_open_filled(const char *path, GError **error)
{
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        fail_as_unfilled(path, error);
        return NULL;
    }
    g_autoptr(Database) database = database_open(path, DATABASE_READ, error);
    return database && check_version(database, error) ? g_steal_pointer(&database) : NULL;
}
