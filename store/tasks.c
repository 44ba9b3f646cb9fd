#include "store/tasks.h"

#include "store/private.h"

int64_t store_run_id(const Store *store)
{
    return store->run_id;
}

void store_run_join(Store *store, int64_t id)
{
    store->run_id = id;
}

typedef struct {
    bool is_taken;
    char *result;
} Claim;

static void read_claim(sqlite3_stmt *row, void *claim)
{
    *(Claim *)claim = (Claim){sqlite3_column_int(row, 0), g_strdup((const char *)sqlite3_column_text(row, 1))};
}

bool store_task_claim(Store *store, const char *name, const char *state, bool *is_taken, char **result, GError **error)
{
    Database *database = store->database;
    Parameters task = PARAMETERS(value_text(name), value_text(state), value_integer(store->run_id));
    Claim claim = {0};
    g_autoptr(Transaction) transaction = transaction_begin(database, error);
    bool ok = transaction &&
              database_run(database,
                           "DELETE FROM task WHERE name = ?1 AND run != ?3 "
                           "AND (state != ?2 OR claimed_at < strftime('%s', 'now', '-1 day') + 0)",
                           task, error) &&
              database_visit(database, "SELECT run = ?3, CASE WHEN run != ?3 THEN result END FROM task WHERE name = ?1",
                             task, read_claim, &claim, error) &&
              database_run(database,
                           "INSERT INTO task (name, state, run, claimed_at) VALUES (?1, ?2, ?3, strftime('%s', 'now')) "
                           "ON CONFLICT (name) DO UPDATE SET run = ?3",
                           task, error) &&
              transaction_commit(transaction, error);
    *is_taken = claim.is_taken;
    *result = claim.result;
    return ok;
}

bool store_task_finish(Store *store, const char *name, const char *result, GError **error)
{
    return database_run(store->database, "UPDATE task SET result = ? WHERE name = ? AND run = ?",
                        PARAMETERS(value_text(result), value_text(name), value_integer(store->run_id)), error);
}

bool store_tasks_forget(Store *store, GError **error)
{
    return database_run(store->database,
                        "DELETE FROM task WHERE run = ? OR claimed_at < strftime('%s', 'now', '-1 day') + 0",
                        PARAMETERS(value_integer(store->run_id)), error);
}
