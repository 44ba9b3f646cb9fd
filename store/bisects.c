#include "store/bisects.h"

#include "store/private.h"

#include <math.h>

bool store_reading_add(Store *store, const char *search, const StoreReading *reading, GError **error)
{
    return database_run(store->database,
                        "INSERT INTO reading (run, search, step, log_ratio, standard_error) VALUES (?, ?, ?, ?, ?)",
                        PARAMETERS(value_integer(store->run_id), value_text(search), value_text(reading->step),
                                   value_real(reading->log_ratio), value_real(reading->standard_error)),
                        error);
}

static double real_or_nan(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN : sqlite3_column_double(row, column);
}

typedef struct {
    StoreReadingVisit *visit;
    void *data;
} ReadingVisitor;

static void pass_reading(sqlite3_stmt *row, void *data)
{
    const ReadingVisitor *visitor = data;
    StoreReading reading = {(const char *)sqlite3_column_text(row, 0), real_or_nan(row, 1), real_or_nan(row, 2)};
    visitor->visit(&reading, visitor->data);
}

bool store_readings_visit(Store *store, const char *search, StoreReadingVisit *visit, void *data, GError **error)
{
    return database_visit(store->database,
                          "SELECT step, log_ratio, standard_error FROM reading "
                          "WHERE id IN (SELECT max(id) FROM reading WHERE search = ? GROUP BY step) ORDER BY id",
                          PARAMETERS(value_text(search)), pass_reading, &(ReadingVisitor){visit, data}, error);
}

static bool add_culprit(Database *database, int64_t bisect_id, size_t rank, const StoreCulprit *culprit, GError **error)
{
    return database_run(
        database,
        "INSERT INTO culprit (bisect, rank, kind, name, suite, kernel, cc, flags, target, ratio, low, high, share) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        PARAMETERS(value_integer(bisect_id), value_integer(rank), value_text(culprit->kind), value_text(culprit->name),
                   value_text(culprit->suite), value_text(culprit->kernel), value_text(culprit->cc),
                   value_text(culprit->flags), value_text(culprit->target), value_real(culprit->ratio),
                   value_real(culprit->low), value_real(culprit->high), value_real(culprit->share)),
        error);
}

bool store_bisect_add(Store *store, const StoreBisect *bisect, GError **error)
{
    Database *database = store->database;
    g_autoptr(Transaction) transaction = transaction_begin(database, error);
    int64_t id;
    if (!transaction ||
        !database_insert(database, "INSERT INTO bisect (run, good, bad, verdict, builds) VALUES (?, ?, ?, ?, ?)",
                         PARAMETERS(value_integer(store->run_id), value_text(bisect->good), value_text(bisect->bad),
                                    value_text(bisect->verdict), value_integer(bisect->builds)),
                         &id, error))
        return false;

    for (size_t i = 0; i < bisect->culprit_count; i++)
        if (!add_culprit(database, id, i + 1, &bisect->culprits[i], error))
            return false;
    return transaction_commit(transaction, error);
}

typedef struct {
    StoreTimeVisit *visit;
    void *data;
} TimeVisitor;

static void pass_time(sqlite3_stmt *row, void *data)
{
    const TimeVisitor *visitor = data;
    visitor->visit(sqlite3_column_int64(row, 0), (const char *)sqlite3_column_text(row, 1),
                   sqlite3_column_double(row, 2), visitor->data);
}

bool store_times_visit(Store *store, const char *host, const char *cpu, const char *metric, StoreTimeVisit *visit,
                       void *data, GError **error)
{
    return database_visit(store->database,
                          "SELECT series, commit_id, min(median_ns) FROM timing "
                          "JOIN revision ON revision.id = timing.revision "
                          "WHERE series IN (SELECT series.id FROM series JOIN host ON host.id = series.host "
                          "                 WHERE name IS ? AND cpu IS ? AND metric = ?) "
                          "AND status = 'ok' AND NOT dirty AND median_ns IS NOT NULL "
                          "GROUP BY series, revision ORDER BY series, revision",
                          PARAMETERS(value_text(host), value_text(cpu), value_text(metric)), pass_time,
                          &(TimeVisitor){visit, data}, error);
}
