#include "store/excerpts.h"

#include "store/private.h"

extern const char embedded_excerpt_timing_sql[], embedded_excerpt_samples_sql[], embedded_excerpt_culprits_sql[],
    embedded_excerpt_trail_sql[], embedded_excerpt_series_sql[], embedded_excerpt_slowdowns_sql[],
    embedded_excerpt_bisects_sql[], embedded_excerpt_explanations_sql[];

static const char *const STATEMENTS[] = {
    [EXCERPT_TIMING] = embedded_excerpt_timing_sql,     [EXCERPT_SAMPLES] = embedded_excerpt_samples_sql,
    [EXCERPT_CULPRITS] = embedded_excerpt_culprits_sql, [EXCERPT_TRAIL] = embedded_excerpt_trail_sql,
    [EXCERPT_SERIES] = embedded_excerpt_series_sql,     [EXCERPT_SLOWDOWNS] = embedded_excerpt_slowdowns_sql,
    [EXCERPT_BISECTS] = embedded_excerpt_bisects_sql,   [EXCERPT_EXPLANATIONS] = embedded_excerpt_explanations_sql,
};

typedef struct {
    ExcerptVisit *visit;
    void *data;
} Visitor;

static void pass_row(sqlite3_stmt *row, void *data)
{
    enum { MOST_COLUMNS = 16 };
    const Visitor *visitor = data;
    const char *names[MOST_COLUMNS];
    Value values[MOST_COLUMNS];
    int count = sqlite3_column_count(row);
    g_assert(count <= MOST_COLUMNS);
    for (int i = 0; i < count; i++) {
        int type = sqlite3_column_type(row, i);
        names[i] = sqlite3_column_name(row, i);
        values[i] = type == SQLITE_INTEGER ? value_integer(sqlite3_column_int64(row, i))
                    : type == SQLITE_FLOAT ? value_real(sqlite3_column_double(row, i))
                                           : value_text((const char *)sqlite3_column_text(row, i));
    }
    visitor->visit(names, values, count, visitor->data);
}

bool excerpt_visit(Archive *archive, Excerpt excerpt, int64_t id, const char *series, ExcerptVisit *visit, void *data,
                   GError **error)
{
    return database_visit(archive->database, STATEMENTS[excerpt], PARAMETERS(value_integer(id), value_text(series)),
                          pass_row, &(Visitor){visit, data}, error);
}
