#include "store/fills.h"

#include "store/private.h"

#include <math.h>

extern const char embedded_fill_outcome_sql[], embedded_fill_twin_sql[];

bool store_run_set_setup(Store *store, const char *digest, GError **error)
{
    return database_run(store->database, "UPDATE run SET setup = ? WHERE id = ?",
                        PARAMETERS(value_text(digest), value_integer(store->run_id)), error);
}

static void read_id(sqlite3_stmt *row, void *id)
{
    *(int64_t *)id = sqlite3_column_int64(row, 0);
}

bool store_series_find(Store *store, const StoreTiming *timing, int64_t *id, GError **error)
{
    *id = 0;
    return database_visit(
        store->database,
        "SELECT id FROM series WHERE kernel = (SELECT id FROM kernel WHERE name IS ? AND suite IS ?) "
        "AND variant = (SELECT id FROM variant "
        "WHERE cc IS ? AND cc_version IS ? AND flags IS ? AND target IS ? AND target_meaning IS ? AND env IS ?) "
        "AND host = (SELECT id FROM host WHERE name IS ? AND cpu IS ?) AND metric = ?",
        PARAMETERS(value_text(timing->kernel), value_text(timing->suite), value_text(timing->cc),
                   value_text(timing->cc_version), value_text(timing->flags), value_text(timing->target),
                   value_text(timing->target_meaning), value_text(timing->env), value_text(timing->host),
                   value_text(timing->cpu), value_text(timing->metric)),
        read_id, id, error);
}

static char *text_at(sqlite3_stmt *row, int column)
{
    return g_strdup((const char *)sqlite3_column_text(row, column));
}

static void read_text(sqlite3_stmt *row, void *text)
{
    *(char **)text = text_at(row, 0);
}

bool store_series_anchor(Store *store, int64_t series, char **commit_id, GError **error)
{
    *commit_id = NULL;
    return database_visit(store->database,
                          "SELECT commit_id FROM contest JOIN revision ON revision.id = contest.anchor WHERE "
                          "contest.id = (SELECT max(contest) FROM timing WHERE series = ? AND ratio_to_anchor NOTNULL)",
                          PARAMETERS(value_integer(series)), read_text, commit_id, error);
}

void store_outcome_clear(StoreOutcome *outcome)
{
    g_clear_pointer(&outcome->status, g_free);
    g_clear_pointer(&outcome->detail, g_free);
    g_clear_pointer(&outcome->identity, g_free);
}

static void read_outcome(sqlite3_stmt *row, void *data)
{
    StoreOutcome *outcome = data;
    char **texts[] = {&outcome->status, &outcome->detail, &outcome->identity};
    double *reals[] = {&outcome->median_ns, &outcome->low_ns,     &outcome->high_ns,     &outcome->ratio_to_anchor,
                       &outcome->cpu_ns,    &outcome->peak_bytes, &outcome->allocations, &outcome->allocated_bytes};
    int column = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++, column++)
        *texts[i] = text_at(row, column);
    for (size_t i = 0; i < G_N_ELEMENTS(reals); i++, column++)
        *reals[i] = sqlite3_column_type(row, column) == SQLITE_NULL ? NAN : sqlite3_column_double(row, column);
}

bool store_outcome_of_commit(Store *store, const StoreScope *scope, const char *commit_id, StoreOutcome *outcome,
                             GError **error)
{
    store_outcome_clear(outcome);
    return database_visit(store->database, embedded_fill_outcome_sql,
                          PARAMETERS(value_integer(scope->series), value_text(scope->anchor_id),
                                     value_integer(store->run_id), value_text(commit_id)),
                          read_outcome, outcome, error);
}

bool store_outcome_of_program(Store *store, const StoreScope *scope, const char *identity, StoreOutcome *outcome,
                              GError **error)
{
    store_outcome_clear(outcome);
    return database_visit(store->database, embedded_fill_twin_sql,
                          PARAMETERS(value_integer(scope->series), value_text(scope->anchor_id),
                                     value_integer(scope->is_this_run ? store->run_id : 0), value_text(identity)),
                          read_outcome, outcome, error);
}
