#include "store/database.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { LOCK_WAIT_MS = 30000, LAST_WAIT_MS = 1000, NAP_MS = 5 };

bool store_error_set(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(STORE_ERROR, 0, format, arguments));
    va_end(arguments);
    return false;
}

static bool fail_as_no_database(const char *path, GError **error)
{
    return store_error_set(error, "%s: not a perfhunt store, nor any SQLite database; " ANOTHER_FILE, path);
}

static bool fail_as_read_only(const char *path, GError **error)
{
    return store_error_set(error, "%s: the store or its folder is read-only; make both writable, or " ANOTHER_FILE,
                           path);
}

bool database_fail(const Database *database, GError **error)
{
    const char *path = database->path;
    const char *message = sqlite3_errmsg(database->handle);

    if (sqlite3_extended_errcode(database->handle) == SQLITE_READONLY_ROLLBACK)
        return store_error_set(
            error, "%s: a write to the store was cut short; the next run that may write to it will repair that", path);

    switch (sqlite3_errcode(database->handle)) {
    case SQLITE_NOTADB:
        return fail_as_no_database(path, error);
    case SQLITE_READONLY:
        return fail_as_read_only(path, error);
    case SQLITE_CORRUPT:
        return store_error_set(
            error, "%s: the store is damaged (%s); rescue it with sqlite3's .recover, or move it away to start anew",
            path, message);
    case SQLITE_BUSY:
        return store_error_set(
            error, "%s: the store is locked; end the program that holds a transaction open on it, or " ANOTHER_FILE,
            path);
    case SQLITE_FULL:
        return store_error_set(
            error, "%s: the store's disk is full; what it already holds is safe; make room, or " ANOTHER_FILE, path);
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
        return store_error_set(error, "%s: cannot use the store: %s (%s); check its disk, or " ANOTHER_FILE, path,
                               message, g_strerror(sqlite3_system_errno(database->handle)));
    default:
        return store_error_set(error, "%s: %s", path, message);
    }
}

static bool check_file(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return store_error_set(error, "%s: not a regular file; " ANOTHER_FILE, path);
    /* SQLite takes a file of one byte for an empty one, and would write over it. */
    return status.st_size != 1 || fail_as_no_database(path, error);
}

static bool make_folder(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return g_mkdir_with_parents(folder, 0777) == 0 ||
           store_error_set(error, "%s: cannot create the store's folder (%s); " ANOTHER_FILE, path, g_strerror(errno));
}

static bool configure_writing(Database *database, GError **error)
{
    if (sqlite3_db_readonly(database->handle, "main"))
        return fail_as_read_only(database->path, error);
    /* The journal stays a rollback journal: WAL fails on the network file systems where clusters keep their homes. */
    return database_run_script(database, "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL", error);
}

/* Once a wait has been in vain, or a signal has cut one short, the user is not kept waiting again for long. */
static int wait_for_lock(void *data, int naps)
{
    Database *database = data;
    bool goes_on = naps * NAP_MS < database->lock_wait_ms;
    if (!goes_on || nanosleep(&(struct timespec){.tv_nsec = NAP_MS * 1000000L}, NULL) < 0)
        database->lock_wait_ms = LAST_WAIT_MS;
    return goes_on;
}

/* A killed writer leaves a journal that only a connection that may write can roll back. */
static void finish_interrupted_write(const char *file)
{
    g_autofree char *journal = g_strconcat(file, "-journal", NULL);
    sqlite3 *handle = NULL;
    if (g_file_test(journal, G_FILE_TEST_EXISTS) &&
        sqlite3_open_v2(file, &handle, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK)
        sqlite3_exec(handle, "PRAGMA schema_version", NULL, NULL, NULL);
    sqlite3_close(handle);
}

static void statement_free(void *statement)
{
    sqlite3_finalize(statement);
}

Database *database_open(const char *path, DatabaseAccess access, GError **error)
{
    /* SQLite gives a meaning of its own to "", ":memory:" and "file:...". */
    g_autofree char *file = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
    bool writing = access == DATABASE_WRITE;
    if (!check_file(path, error) || (writing && !make_folder(path, error)))
        return NULL;

    if (!writing)
        finish_interrupted_write(file);

    g_autoptr(Database) database = g_new0(Database, 1);
    database->lock_wait_ms = LOCK_WAIT_MS;
    database->path = g_strdup(path);
    database->statements = g_hash_table_new_full(NULL, NULL, NULL, statement_free);

    int flags = writing ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    if (sqlite3_open_v2(file, &database->handle, flags, NULL) != SQLITE_OK) {
        store_error_set(error, "%s: cannot open the store (%s); " ANOTHER_FILE, path,
                        g_strerror(sqlite3_system_errno(database->handle)));
        return NULL;
    }
    sqlite3_busy_handler(database->handle, wait_for_lock, database);
    if (writing && !configure_writing(database, error))
        return NULL;
    return g_steal_pointer(&database);
}

void database_close(Database *database)
{
    if (!database)
        return;
    g_hash_table_unref(database->statements);
    sqlite3_close(database->handle);
    g_free(database->path);
    g_free(database);
}

Value value_integer(int64_t integer)
{
    return (Value){.type = VALUE_INTEGER, .integer = integer};
}

Value value_real(double real)
{
    return (Value){.type = VALUE_REAL, .real = real};
}

Value value_text(const char *text)
{
    return text ? (Value){.type = VALUE_TEXT, .bytes = text, .size = strlen(text)} : value_null();
}

Value value_null(void)
{
    return (Value){.type = VALUE_NULL};
}

static int bind_value(sqlite3_stmt *statement, int position, const Value *value)
{
    switch (value->type) {
    case VALUE_INTEGER:
        return sqlite3_bind_int64(statement, position, value->integer);
    case VALUE_REAL:
        return sqlite3_bind_double(statement, position, value->real);
    case VALUE_TEXT:
        return sqlite3_bind_text64(statement, position, value->bytes, value->size, SQLITE_STATIC, SQLITE_UTF8);
    case VALUE_BLOB:
        return sqlite3_bind_blob64(statement, position, value->bytes, value->size, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, position);
    }
}

/* Returns NULL with the cause in the connection. */
static sqlite3_stmt *statement_for(Database *database, const char *sql, Parameters parameters)
{
    sqlite3_stmt *statement = g_hash_table_lookup(database->statements, sql);
    if (!statement) {
        if (sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL) != SQLITE_OK)
            return NULL;
        g_hash_table_insert(database->statements, (void *)sql, statement);
    }

    int wanted = sqlite3_bind_parameter_count(statement);
    g_assert(wanted <= parameters.count);
    for (int i = 0; i < wanted; i++)
        if (bind_value(statement, i + 1, &parameters.values[i]) != SQLITE_OK)
            return NULL;
    return statement;
}

bool database_visit(Database *database, const char *sql, Parameters parameters, RowVisit *visit, void *data,
                    GError **error)
{
    sqlite3_stmt *statement = statement_for(database, sql, parameters);
    if (!statement)
        return database_fail(database, error);

    int result;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW)
        visit(statement, data);
    bool done = result == SQLITE_DONE || database_fail(database, error);
    sqlite3_reset(statement);
    return done;
}

static void ignore_row(G_GNUC_UNUSED sqlite3_stmt *row, G_GNUC_UNUSED void *data)
{
}

bool database_run(Database *database, const char *sql, Parameters parameters, GError **error)
{
    return database_visit(database, sql, parameters, ignore_row, NULL, error);
}

bool database_insert(Database *database, const char *sql, Parameters parameters, int64_t *id, GError **error)
{
    if (!database_run(database, sql, parameters, error))
        return false;
    *id = sqlite3_last_insert_rowid(database->handle);
    return true;
}

static void read_id(sqlite3_stmt *row, void *id)
{
    *(int64_t *)id = sqlite3_column_int64(row, 0);
}

bool database_intern(Database *database, const char *find, const char *insert, Parameters parameters, int64_t *id,
                     GError **error)
{
    *id = 0;
    return database_visit(database, find, parameters, read_id, id, error) &&
           (*id != 0 || database_insert(database, insert, parameters, id, error));
}

bool database_run_script(Database *database, const char *script, GError **error)
{
    return sqlite3_exec(database->handle, script, NULL, NULL, NULL) == SQLITE_OK || database_fail(database, error);
}

Transaction *transaction_begin(Database *database, GError **error)
{
    /* A deferred transaction that has read and then writes fails at once on a lock, without waiting for it. */
    return database_run(database, "BEGIN IMMEDIATE", NO_PARAMETERS, error) ? database : NULL;
}

bool transaction_commit(Transaction *transaction, GError **error)
{
    return database_run(transaction, "COMMIT", NO_PARAMETERS, error);
}

void transaction_end(Transaction *transaction)
{
    if (!sqlite3_get_autocommit(transaction->handle))
        database_run(transaction, "ROLLBACK", NO_PARAMETERS, NULL);
}
