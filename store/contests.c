/* Adding a contest: its timings, their samples, and the comparisons between them. */
#include "store/private.h"

static bool intern_host(Database *database, const StoreTiming *timing, int64_t *id, GError **error)
{
    return database_intern(database, "SELECT id FROM host WHERE name IS ? AND cpu IS ?",
                           "INSERT INTO host (name, cpu) VALUES (?, ?)",
                           PARAMETERS(value_text(timing->host), value_text(timing->cpu)), id, error);
}

static bool intern_kernel(Database *database, const StoreTiming *timing, int64_t *id, GError **error)
{
    return database_intern(database, "SELECT id FROM kernel WHERE name IS ? AND suite IS ?",
                           "INSERT INTO kernel (name, suite) VALUES (?, ?)",
                           PARAMETERS(value_text(timing->kernel), value_text(timing->suite)), id, error);
}

static bool intern_variant(Database *database, const StoreTiming *timing, int64_t *id, GError **error)
{
    return database_intern(
        database,
        "SELECT id FROM variant "
        "WHERE cc IS ? AND cc_version IS ? AND flags IS ? AND target IS ? AND target_meaning IS ? AND env IS ?",
        "INSERT INTO variant (cc, cc_version, flags, target, target_meaning, env) VALUES (?, ?, ?, ?, ?, ?)",
        PARAMETERS(value_text(timing->cc), value_text(timing->cc_version), value_text(timing->flags),
                   value_text(timing->target), value_text(timing->target_meaning), value_text(timing->env)),
        id, error);
}

static bool intern_series(Database *database, const StoreTiming *timing, int64_t *id, GError **error)
{
    int64_t kernel, variant, host;
    return intern_kernel(database, timing, &kernel, error) && intern_variant(database, timing, &variant, error) &&
           intern_host(database, timing, &host, error) &&
           database_intern(database,
                           "SELECT id FROM series WHERE kernel = ? AND variant = ? AND host = ? AND metric = ?",
                           "INSERT INTO series (kernel, variant, host, metric) VALUES (?, ?, ?, ?)",
                           PARAMETERS(value_integer(kernel), value_integer(variant), value_integer(host),
                                      value_text(timing->metric ? timing->metric : "time")),
                           id, error);
}

static bool intern_revision(Database *database, const StoreTiming *timing, int64_t *id, GError **error)
{
    return database_intern(
        database, "SELECT id FROM revision WHERE commit_id = ?",
        "INSERT INTO revision (commit_id, subject, committed_at) VALUES (?, ?, ?)",
        PARAMETERS(value_text(timing->commit_id), value_text(timing->subject), value_integer(timing->committed_at)), id,
        error);
}

static bool add_samples(Database *database, int64_t timing_id, const StoreTiming *timing, GError **error)
{
    for (size_t i = 0; i < timing->sample_count; i++) {
        const StoreSample *sample = &timing->samples[i];
        if (!database_run(database,
                          "INSERT INTO sample (timing, position, round, layout, calls, ns) "
                          "VALUES (?, ?, ?, nullif(?, -1), ?, ?)",
                          PARAMETERS(value_integer(timing_id), value_integer(i), value_integer(sample->round),
                                     value_integer(sample->layout), value_integer(sample->calls),
                                     value_real(sample->ns)),
                          error))
            return false;
    }
    return true;
}

static bool add_timing(Database *database, int64_t contest_id, const StoreTiming *timing, int64_t *id, GError **error)
{
    int64_t series, revision = 0;
    if (!intern_series(database, timing, &series, error) ||
        (timing->commit_id && !intern_revision(database, timing, &revision, error)))
        return false;

    return database_insert(
               database,
               "INSERT INTO timing (contest, series, revision, branch, dirty, identity, status, detail, "
               "median_ns, low_ns, high_ns, work, work_unit, ratio_to_anchor, cpu_ns, peak_bytes, "
               "allocations, allocated_bytes, compiler_flags) "
               "VALUES (?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               PARAMETERS(value_integer(contest_id), value_integer(series), value_integer(revision),
                          value_text(timing->branch), value_integer(timing->dirty), value_text(timing->identity),
                          value_text(timing->status), value_text(timing->detail), value_real(timing->median_ns),
                          value_real(timing->low_ns), value_real(timing->high_ns), value_real(timing->work),
                          value_text(timing->work_unit), value_real(timing->ratio_to_anchor),
                          value_real(timing->cpu_ns), value_real(timing->peak_bytes), value_real(timing->allocations),
                          value_real(timing->allocated_bytes), value_text(timing->compiler_flags)),
               id, error) &&
           add_samples(database, *id, timing, error);
}

static bool add_comparisons(Database *database, const StoreContest *contest, const int64_t *timing_ids, GError **error)
{
    for (size_t i = 0; i < contest->comparison_count; i++) {
        const StoreComparison *comparison = &contest->comparisons[i];
        g_assert(comparison->baseline < contest->timing_count && comparison->candidate < contest->timing_count);
        if (!database_run(database,
                          "INSERT INTO comparison (baseline, candidate, verdict, ratio, low, high) "
                          "VALUES (?, ?, ?, ?, ?, ?)",
                          PARAMETERS(value_integer(timing_ids[comparison->baseline]),
                                     value_integer(timing_ids[comparison->candidate]), value_text(comparison->verdict),
                                     value_real(comparison->ratio), value_real(comparison->low),
                                     value_real(comparison->high)),
                          error))
            return false;
    }
    return true;
}

static bool add_contest(Store *store, const StoreContest *contest, GError **error)
{
    Database *database = store->database;
    int64_t id;
    if (!database_insert(
            database, "INSERT INTO contest (run, purpose, node, measured_at) VALUES (?, ?, ?, strftime('%s', 'now'))",
            PARAMETERS(value_integer(store->run_id), value_text(contest->purpose), value_text(contest->node)), &id,
            error))
        return false;

    g_autofree int64_t *timing_ids = g_new(int64_t, contest->timing_count);
    for (size_t i = 0; i < contest->timing_count; i++)
        if (!add_timing(database, id, &contest->timings[i], &timing_ids[i], error))
            return false;
    return add_comparisons(database, contest, timing_ids, error) &&
           database_run(database,
                        "UPDATE contest SET anchor = (SELECT id FROM revision WHERE commit_id = ?) WHERE id = ?",
                        PARAMETERS(value_text(contest->anchor_id), value_integer(id)), error);
}

bool store_contests_add(Store *store, const StoreContest *contests, size_t count, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_begin(store->database, error);
    for (size_t i = 0; transaction && i < count; i++)
        if (!add_contest(store, &contests[i], error))
            return false;
    return transaction && transaction_commit(transaction, error);
}
