/* A user's own SQL, which can read the store and do nothing else.
 *
 * Open the store, prepare one statement, then step through its rows. */
#pragma once

#include "store/value.h"

#include <glib.h>
#include <stdbool.h>

typedef struct Query Query;

/* Creates and changes nothing. For a store that is missing or empty, the error says how to fill it. */
Query *query_open(const char *path, GError **error);
void query_close(Query *query);

/* Refuses `sql` unless it is exactly one statement that only reads. Call it once. */
bool query_prepare(Query *query, const char *sql, GError **error);

/* A table, column or function that a statement names and the store does not have. */
typedef struct {
    char *typed;
    char **known; /* what could have stood there; NULL-terminated */
} QueryUnknown;

/* What made query_prepare() fail, or NULL if that was something else. The query owns it. */
const QueryUnknown *query_unknown(const Query *query);

int query_column_count(const Query *query);
const char *query_column_name(const Query *query, int column);

typedef enum { QUERY_ROW, QUERY_DONE, QUERY_FAILED } QueryStep;

/* Moves to the next row. Writers wait from the first step until the last. */
QueryStep query_step(Query *query, GError **error);

/* Valid until the next step. */
Value query_value(const Query *query, int column);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_close)
