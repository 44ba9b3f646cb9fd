/* A connection to the store's file, for store/ alone: statements, transactions, and SQLite's errors as GErrors. */
#pragma once

#include "store/value.h"

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>

#define STORE_ERROR g_quark_from_static_string("perfhunt-store")

/* The next step, where a file will not do as the store. */
#define ANOTHER_FILE "name another file with --db or PERFHUNT_DB"

/* Sets `error` and returns false, so that failing is one statement. */
bool store_error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef struct {
    sqlite3 *handle;
    char *path;
    GHashTable *statements; /* prepared, by the address of their SQL */
    int lock_wait_ms;
} Database;

typedef enum { DATABASE_READ, DATABASE_WRITE } DatabaseAccess;

/* For writing, creates the file and its folder if need be. Does not look at what the file holds: see schema.h. */
Database *database_open(const char *path, DatabaseAccess access, GError **error);
void database_close(Database *database);

/* Turns the connection's last error into a message with the file, the cause and the next step. Returns false. */
bool database_fail(const Database *database, GError **error);

Value value_integer(int64_t integer);
Value value_real(double real);
Value value_text(const char *text); /* NULL gives a NULL */
Value value_null(void);

/* What is bound to ?1, ?2, ... A statement ignores those that it has no parameter for. */
typedef struct {
    const Value *values;
    int count;
} Parameters;

#define PARAMETERS(...) ((Parameters){(Value[]){__VA_ARGS__}, sizeof((Value[]){__VA_ARGS__}) / sizeof(Value)})
#define NO_PARAMETERS ((Parameters){0})

/* Each of these runs one statement. `sql` must be a literal: it is prepared once for each connection. */
typedef void RowVisit(sqlite3_stmt *row, void *data);
bool database_visit(Database *database, const char *sql, Parameters parameters, RowVisit *visit, void *data,
                    GError **error);
bool database_run(Database *database, const char *sql, Parameters parameters, GError **error);
bool database_insert(Database *database, const char *sql, Parameters parameters, int64_t *id, GError **error);

/* Sets `id` to what `find` selects; if that is nothing, to the row that `insert` adds. Needs a transaction. */
bool database_intern(Database *database, const char *find, const char *insert, Parameters parameters, int64_t *id,
                     GError **error);

/* Runs any number of statements without parameters. */
bool database_run_script(Database *database, const char *script, GError **error);

/* Holds the write lock. Ending one that was not committed rolls it back. */
typedef Database Transaction;
Transaction *transaction_begin(Database *database, GError **error);
bool transaction_commit(Transaction *transaction, GError **error);
void transaction_end(Transaction *transaction);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transaction, transaction_end)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)
