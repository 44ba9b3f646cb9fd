#include "store/query.h"

#include "store/functions.h"
#include "store/schema.h"

#include <string.h>

struct Query {
    Database *database;
    sqlite3_stmt *statement;
    QueryUnknown unknown;
};

static bool is_one_of(const char *name, const char *first, const char *second)
{
    return g_ascii_strcasecmp(name, first) == 0 || g_ascii_strcasecmp(name, second) == 0;
}

static int authorise(G_GNUC_UNUSED void *data, int action, const char *first, const char *second,
                     G_GNUC_UNUSED const char *schema, G_GNUC_UNUSED const char *view)
{
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
        return SQLITE_OK;
    case SQLITE_FUNCTION:
        return is_one_of(second, "load_extension", "fts3_tokenizer") ? SQLITE_DENY : SQLITE_OK;
    case SQLITE_PRAGMA:
        return is_one_of(first, "table_info", "integrity_check") ? SQLITE_OK : SQLITE_DENY;
    default:
        return SQLITE_DENY;
    }
}

/* A read-only connection still lets through ATTACH, temporary tables and VACUUM INTO, which writes a file. */
static bool restrict_to_reading(Database *database, GError **error)
{
    /* The first use of a table-valued function declares a table, which the authoriser would refuse. */
    if (!database_run_script(database,
                             "SELECT 1 FROM json_each('1'), json_tree('1'), pragma_table_info('run'), "
                             "pragma_function_list LIMIT 0",
                             error))
        return false;
    sqlite3_limit(database->handle, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(database->handle, authorise, NULL);
    return true;
}

Query *query_open(const char *path, GError **error)
{
    g_autoptr(Database) database = schema_open_filled(path, error);
    if (!database || !functions_register(database, error) || !restrict_to_reading(database, error))
        return NULL;
    /* Otherwise a mistyped "column" is silently taken for a string. */
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_DQS_DML, 0, NULL);

    Query *query = g_new0(Query, 1);
    query->database = g_steal_pointer(&database);
    return query;
}

void query_close(Query *query)
{
    if (!query)
        return;
    sqlite3_finalize(query->statement);
    database_close(query->database);
    g_free(query->unknown.typed);
    g_strfreev(query->unknown.known);
    g_free(query);
}

static bool fail_as_writing(GError **error)
{
    return store_error_set(error, "a query may only read the store; to change it, use the sqlite3 shell");
}

/* Tells a fault of the statement from a fault of the file. */
static bool query_fail(const Query *query, GError **error)
{
    const char *message = sqlite3_errmsg(query->database->handle);
    int code = sqlite3_errcode(query->database->handle);
    if (code == SQLITE_AUTH || g_str_has_prefix(message, "cannot modify "))
        return fail_as_writing(error);
    if (code == SQLITE_ERROR || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG)
        return store_error_set(error, "in the query: %s", message);
    return database_fail(query->database, error);
}

/* SQLite tells which name it does not know only in its message. */
static const struct {
    const char *message_prefix;
    const char *known_names; /* ?1 is the user's statement */
} unknown_kinds[] = {
    {"no such table: ", "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY type DESC, name"},
    {"no such column: ", "SELECT DISTINCT c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c "
                         "WHERE ?1 REGEXP '(?i)\\b(from|join)\\W+\\Q' || t.name || '\\E\\b'"},
    {"no such function: ", "SELECT DISTINCT name FROM pragma_function_list"},
};

static void collect_name(sqlite3_stmt *row, void *names)
{
    g_strv_builder_add(names, (const char *)sqlite3_column_text(row, 0));
}

static char **select_names(Database *database, const char *selection, const char *user_sql)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    sqlite3_set_authorizer(database->handle, NULL, NULL);
    /* A failure here costs only a suggestion. */
    database_visit(database, selection, PARAMETERS(value_text(user_sql)), collect_name, names, NULL);
    sqlite3_set_authorizer(database->handle, authorise, NULL);
    return g_strv_builder_end(names);
}

static void note_unknown(Query *query, const char *sql)
{
    g_autofree char *message = g_strdup(sqlite3_errmsg(query->database->handle));
    for (size_t i = 0; i < G_N_ELEMENTS(unknown_kinds); i++) {
        if (!g_str_has_prefix(message, unknown_kinds[i].message_prefix))
            continue;
        const char *name = message + strlen(unknown_kinds[i].message_prefix);
        const char *qualifier_end = strrchr(name, '.');
        query->unknown.typed = g_strdup(qualifier_end ? qualifier_end + 1 : name);
        query->unknown.known = select_names(query->database, unknown_kinds[i].known_names, sql);
    }
}

/* Whether `sql` is nothing but space, comments and semicolons. */
static bool is_blank(sqlite3 *handle, const char *sql)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    return sqlite3_prepare_v2(handle, sql, -1, &statement, NULL) == SQLITE_OK && !statement;
}

bool query_prepare(Query *query, const char *sql, GError **error)
{
    sqlite3 *handle = query->database->handle;
    const char *rest;
    if (sqlite3_prepare_v2(handle, sql, -1, &query->statement, &rest) != SQLITE_OK) {
        query_fail(query, error);
        note_unknown(query, sql);
        return false;
    }
    if (!query->statement)
        return store_error_set(error, "the query is empty; try 'SELECT * FROM timings LIMIT 10'");
    if (!is_blank(handle, rest))
        return store_error_set(error, "the query has a second statement; give one at a time");
    return sqlite3_stmt_readonly(query->statement) || fail_as_writing(error);
}

const QueryUnknown *query_unknown(const Query *query)
{
    return query->unknown.typed ? &query->unknown : NULL;
}

int query_column_count(const Query *query)
{
    return sqlite3_column_count(query->statement);
}

const char *query_column_name(const Query *query, int column)
{
    return sqlite3_column_name(query->statement, column);
}

QueryStep query_step(Query *query, GError **error)
{
    switch (sqlite3_step(query->statement)) {
    case SQLITE_ROW:
        return QUERY_ROW;
    case SQLITE_DONE:
        return QUERY_DONE;
    default:
        query_fail(query, error);
        return QUERY_FAILED;
    }
}

Value query_value(const Query *query, int column)
{
    sqlite3_stmt *row = query->statement;
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_NULL)
        return value_null();
    if (type == SQLITE_INTEGER)
        return value_integer(sqlite3_column_int64(row, column));
    if (type == SQLITE_FLOAT)
        return value_real(sqlite3_column_double(row, column));

    const char *bytes = sqlite3_column_blob(row, column);
    return (Value){.type = type == SQLITE_TEXT ? VALUE_TEXT : VALUE_BLOB,
                   .bytes = bytes ? bytes : "",
                   .size = sqlite3_column_bytes(row, column)};
}
