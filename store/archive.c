#include "store/archive.h"

#include "store/private.h"
#include "store/schema.h"

#include <math.h>

Archive *archive_open(const char *path, GError **error)
{
    g_autoptr(Database) database = schema_open_filled(path, error);
    if (!database || !database_run_script(database, "BEGIN", error))
        return NULL;
    return g_memdup2(&(Archive){g_steal_pointer(&database)}, sizeof(Archive));
}

void archive_close(Archive *archive)
{
    database_close(archive->database);
    g_free(archive);
}

static const char *text_at(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

static double number_at(sqlite3_stmt *row, int column)
{
    sqlite3_value *value = sqlite3_column_value(row, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
}

typedef struct {
    GArray *rows;
    GStringChunk *texts;
} Collection;

static GArray *collect(Archive *archive, const char *sql, Parameters parameters, RowVisit *add, Collection collection,
                       GError **error)
{
    g_autoptr(GArray) rows = collection.rows;
    return database_visit(archive->database, sql, parameters, add, &collection, error) ? g_steal_pointer(&rows) : NULL;
}

static void add_series(sqlite3_stmt *row, void *data)
{
    Collection *collection = data;
    ArchiveSeries series = {.id = sqlite3_column_int(row, 0)};
    const char **fields[] = {&series.suite,         &series.kernel, &series.cc,  &series.flags,  &series.target,
                             &series.env,           &series.host,   &series.cpu, &series.metric, &series.cc_version,
                             &series.target_meaning};
    for (int i = 0; i < (int)G_N_ELEMENTS(fields); i++)
        *fields[i] = g_string_chunk_insert_const(collection->texts, text_at(row, i + 1));
    g_array_append_val(collection->rows, series);
}

GArray *archive_series(Archive *archive, GStringChunk *texts, GError **error)
{
    return collect(archive,
                   "SELECT series.id, suite, kernel.name, cc, flags, target, env, host.name, cpu, metric, cc_version, "
                   "target_meaning FROM series JOIN kernel ON kernel.id = series.kernel "
                   "JOIN variant ON variant.id = series.variant JOIN host ON host.id = series.host ORDER BY series.id",
                   NO_PARAMETERS, add_series, (Collection){g_array_new(FALSE, FALSE, sizeof(ArchiveSeries)), texts},
                   error);
}

typedef struct {
    union {
        ArchiveRevisionVisit *revision;
        ArchiveTimingVisit *timing;
    };
    void *data;
} Visitor;

static void pass_revision(sqlite3_stmt *row, void *data)
{
    const Visitor *visitor = data;
    visitor->revision(sqlite3_column_int(row, 0), text_at(row, 1), text_at(row, 2), sqlite3_column_int64(row, 3),
                      visitor->data);
}

bool archive_visit_revisions(Archive *archive, ArchiveRevisionVisit *visit, void *data, GError **error)
{
    return database_visit(archive->database, "SELECT id, commit_id, subject, committed_at FROM revision ORDER BY id",
                          NO_PARAMETERS, pass_revision, &(Visitor){.revision = visit, .data = data}, error);
}

static guint32 hash_identity(const char *identity)
{
    guint32 hash = 2166136261;
    for (int i = 0; i < 16 && identity[i]; i++)
        hash = (hash ^ (guchar)identity[i]) * 16777619;
    return *identity ? hash | 1 : 0;
}

static void pass_timing(sqlite3_stmt *row, void *data)
{
    const Visitor *visitor = data;
    const char *purpose = text_at(row, 4), *status = text_at(row, 7);
    ArchiveTiming timing = {
        .id = sqlite3_column_int64(row, 0),
        .series = sqlite3_column_int(row, 1),
        .revision = sqlite3_column_int(row, 2),
        .anchor = sqlite3_column_int(row, 3),
        .purpose = !strcmp(purpose, "matrix") || !strcmp(purpose, "twin")    ? PURPOSE_MATRIX
                   : !strcmp(purpose, "confirm") || !strcmp(purpose, "cure") ? PURPOSE_CONFIRM
                                                                             : PURPOSE_ENDS,
        .is_dirty = sqlite3_column_int(row, 5),
        .program = hash_identity(text_at(row, 6)),
        .setup = strtoul(text_at(row, 12), NULL, 16),
        .failure = strcmp(status, "ok") ? status : NULL,
        .value = number_at(row, 8),
        .low = number_at(row, 9),
        .high = number_at(row, 10),
        .ratio_to_anchor = number_at(row, 11),
    };
    visitor->timing(&timing, visitor->data);
}

/* In the order of their ids, so that each page is read once, however many series have timings on it. */
#define CHOSEN "(SELECT id FROM timing WHERE series IN (SELECT value FROM json_each(?)))"

#define TIMINGS                                                                                                        \
    "SELECT timing.id, series, revision, anchor, purpose, dirty, identity, status, median_ns, low_ns, high_ns, "       \
    "ratio_to_anchor, substr(setup, 1, 8) FROM timing CROSS JOIN contest ON contest.id = timing.contest "              \
    "CROSS JOIN run ON run.id = contest.run "                                                                          \
    "WHERE purpose <> 'probe' AND purpose <> 'placement' "

bool archive_visit_timings(Archive *archive, ArchiveChoice choice, ArchiveTimingVisit *visit, void *data,
                           GError **error)
{
    return database_visit(
        archive->database,
        choice.is_most ? TIMINGS "ORDER BY timing.id" : TIMINGS "AND timing.id IN " CHOSEN " ORDER BY timing.id",
        PARAMETERS(value_text(choice.ids)), pass_timing, &(Visitor){.timing = visit, .data = data}, error);
}

static void add_duel(sqlite3_stmt *row, void *collection)
{
    ArchiveDuel duel = {sqlite3_column_int(row, 0), sqlite3_column_int(row, 1), sqlite3_column_int(row, 2),
                        sqlite3_column_int(row, 3), number_at(row, 4),          number_at(row, 5),
                        number_at(row, 6),          number_at(row, 7),          number_at(row, 8)};
    g_array_append_val(((Collection *)collection)->rows, duel);
}

#define DUELS(tables, condition)                                                                                       \
    "SELECT b.series, a.revision, b.revision, verdict = 'same', ratio, low, high, a.median_ns, b.median_ns "           \
    "FROM " tables " CROSS JOIN timing AS a WHERE contest.id = b.contest AND b.id = candidate AND a.id = baseline "    \
    "AND purpose IN ('compare', 'ends', 'confirm') AND verdict IN ('slower', 'faster', 'same') AND ratio > 0 "         \
    "AND a.series = b.series AND a.revision <> b.revision AND NOT a.dirty AND NOT b.dirty "                            \
    "AND a.status = 'ok' AND b.status = 'ok' " condition " ORDER BY comparison.id DESC"

GArray *archive_duels(Archive *archive, ArchiveChoice choice, GError **error)
{
    return collect(archive,
                   choice.is_most
                       ? DUELS("contest CROSS JOIN timing AS b CROSS JOIN comparison", "")
                       : DUELS("comparison CROSS JOIN timing AS b CROSS JOIN contest", "AND candidate IN " CHOSEN),
                   PARAMETERS(value_text(choice.ids)), add_duel,
                   (Collection){.rows = g_array_new(FALSE, FALSE, sizeof(ArchiveDuel))}, error);
}

static void add_number(sqlite3_stmt *row, void *collection)
{
    g_array_append_vals(((Collection *)collection)->rows, &(double){number_at(row, 0)}, 1);
}

GArray *archive_witnesses(Archive *archive, guint series, guint earlier, guint later, GError **error)
{
    return collect(archive,
                   "SELECT b.median_ns / a.median_ns "
                   "FROM (SELECT * FROM timing WHERE revision = ?2 ORDER BY id DESC LIMIT 64) AS a "
                   "CROSS JOIN timing AS b INDEXED BY timing_by_series "
                   "ON b.series = a.series AND b.revision = ?3 AND b.identity = a.identity "
                   "CROSS JOIN series ON series.id = a.series CROSS JOIN contest ON contest.id = b.contest "
                   "WHERE (host, metric) = (SELECT host, metric FROM series WHERE id = ?1) AND purpose <> 'probe' "
                   "AND a.contest <> b.contest AND a.median_ns > 0 AND b.median_ns > 0 LIMIT 15",
                   PARAMETERS(value_integer(series), value_integer(earlier), value_integer(later)), add_number,
                   (Collection){.rows = g_array_new(FALSE, FALSE, sizeof(double))}, error);
}

static void copy_text(sqlite3_stmt *row, void *text)
{
    *(char **)text = g_strdup(text_at(row, 0));
}

bool archive_arguments(Archive *archive, guint series, guint revision, char **arguments, GError **error)
{
    *arguments = NULL;
    return database_visit(archive->database,
                          "SELECT arguments FROM timing JOIN contest ON contest.id = timing.contest "
                          "JOIN run ON run.id = contest.run WHERE series = ? AND revision = ? "
                          "ORDER BY timing.id DESC LIMIT 1",
                          PARAMETERS(value_integer(series), value_integer(revision)), copy_text, arguments, error);
}
