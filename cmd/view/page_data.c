#include "cmd/view/page_data.h"

#include "cmd/command.h"
#include "cmd/view/json.h"
#include "cmd/view/packed.h"
#include "cmd/view/page_tables.h"

enum {
    MOST_SAMPLES = 48,
    MOST_SLOWDOWNS = 1000,
    MOST_BISECTS = 30,
    MOST_IN_A_LIST = 200, /* of one bisect or explanation */
    MOST_EXPLANATIONS = 30,
    EXPLANATION_BYTES = 1500000, /* of all together */

};

typedef struct {
    PageTables *tables;
    const PageLimits *limits;
    GPtrArray *failures;
    PagePoints points;
    struct {
        guint series, points, steps, slowdowns, bisects, explanations;
    } left_out;
} Writer;

static const HistoryCommit *commit_at(const Writer *writer, guint place)
{
    return history_commit(writer->tables->source->history, place);
}

static GHashTable *landmarks_of(const HistorySeries *series)
{
    GHashTable *places = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < series->steps->len; i++) {
        const HistoryStep *step = &g_array_index(series->steps, HistoryStep, i);
        g_hash_table_add(places, GUINT_TO_POINTER(step->from));
        g_hash_table_add(places, GUINT_TO_POINTER(step->to));
    }
    for (guint i = 0; i < series->switches->len; i++)
        g_hash_table_add(places, GUINT_TO_POINTER(g_array_index(series->switches, HistorySwitch, i).place));
    return places;
}

static json_t *points_of(Writer *writer, const HistorySeries *series)
{
    g_autoptr(GHashTable) landmarks = landmarks_of(series);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    HistoryPoint *points = (HistoryPoint *)series->points->data;
    for (guint i = 0; i < series->points->len; i++) {
        bool is_needed = i == 0 || i + 1 == series->points->len || points[i].failure != points[i - 1].failure ||
                         points[i].failure != points[i + 1].failure ||
                         g_hash_table_contains(landmarks, GUINT_TO_POINTER(points[i].place));
        if (!is_needed && i % writer->limits->stride)
            continue;
        writer->points.thinnable += !is_needed;
        g_ptr_array_add(kept, &points[i]);
        page_commit(writer->tables, commit_at(writer, points[i].place)->id);
    }
    g_autofree char *text = packed_points(kept, series->metric, writer->failures);
    writer->points.count += kept->len;
    writer->points.bytes += strlen(text);
    writer->left_out.points += series->points->len - kept->len;
    return json_string_nocheck(text);
}

static json_t *switches_of(Writer *writer, const HistorySeries *series)
{
    json_t *switches = json_array();
    for (guint i = 0; i < series->switches->len; i++) {
        const HistorySwitch *change = &g_array_index(series->switches, HistorySwitch, i);
        json_array_append_new(switches, json_pack("{ss si so so}", "kind", switch_kind_name(change->kind), "revision",
                                                  page_commit(writer->tables, commit_at(writer, change->place)->id),
                                                  "from", json_of_text(change->from), "to", json_of_text(change->to)));
    }
    return switches;
}

static void add_sample(const char *const *names G_GNUC_UNUSED, const Value *values, int count G_GNUC_UNUSED,
                       void *samples)
{
    g_array_append_vals(samples, &values[0].real, 1);
}

/* An array, since there may be many thousands. */
static json_t *series_of(Writer *writer, const HistorySeries *series, GError **error)
{
    PageTables *tables = writer->tables;
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(double));
    json_auto_t *latest = page_rows(tables, EXCERPT_TIMING, series->latest.id, 1, NULL, error);
    if (!latest ||
        !excerpt_visit(tables->source->archive, EXCERPT_SAMPLES, series->latest.id, NULL, add_sample, samples, error))
        return NULL;
    g_autofree char *packed = packed_samples(samples, series->metric, MOST_SAMPLES);
    return json_pack("[i O o o s i]", page_setting(tables, series->names->id), json_array_get(latest, 0),
                     points_of(writer, series), switches_of(writer, series), packed, samples->len);
}

static json_t *step_of(Writer *writer, const HistoryStep *step)
{
    PageTables *tables = writer->tables;
    return json_pack("{si ss si si si so so so sb so}", "series", step->series->names->id, "basis",
                     step_basis_name(step->basis), "from", page_commit(tables, commit_at(writer, step->from)->id), "to",
                     page_commit(tables, commit_at(writer, step->to)->id), "candidates", step->candidates, "ratio",
                     json_of_number(step->ratio), "before", json_of_number(step->before), "after",
                     json_of_number(step->after), "undone", step->is_undone, "command", json_of_text(step->command));
}

static bool add_histories(Writer *writer, json_t *data, GError **error)
{
    const History *history = writer->tables->source->history;
    json_t *steps = json_array(), *all = json_array();
    json_object_set_new(data, "steps", steps);
    json_object_set_new(data, "series", all);
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < MIN(history->steps->len, writer->limits->steps); i++) {
        const HistoryStep *step = history->steps->pdata[i];
        g_hash_table_add(kept, (void *)step->series);
        json_array_append_new(steps, step_of(writer, step));
    }
    for (guint i = 0; i < history->series->len; i++) {
        const HistorySeries *series = history->series->pdata[i];
        if (series->latest.failure && g_hash_table_size(kept) < writer->limits->series)
            g_hash_table_add(kept, (void *)series);
    }
    for (guint i = 0; i < history->series->len; i++) {
        const HistorySeries *series = history->series->pdata[i];
        if (g_hash_table_size(kept) < writer->limits->series)
            g_hash_table_add(kept, (void *)series);
        if (g_hash_table_contains(kept, series) && json_array_append_new(all, series_of(writer, series, error)) != 0)
            return false;
    }
    writer->left_out.steps = history->steps->len - json_array_size(steps);
    writer->left_out.series = history->series->len - json_array_size(all);
    return true;
}

/* Gives `row` the list that belongs to the id in its column `key`, and the number of items that did not fit. */
static bool add_list(Writer *writer, json_t *row, const char *name, Excerpt excerpt, const char *key, GError **error)
{
    guint left_out = 0;
    json_t *list = page_rows(writer->tables, excerpt, json_integer_value(json_object_get(row, key)), MOST_IN_A_LIST,
                             &left_out, error);
    return json_object_set_new(row, name, json_pack("{so si}", "rows", list, "more", left_out)) == 0;
}

static json_t *bisects_of(Writer *writer, GError **error)
{
    json_auto_t *rows = page_rows(writer->tables, EXCERPT_BISECTS, 0, MOST_BISECTS, &writer->left_out.bisects, error);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!add_list(writer, json_array_get(rows, i), "culprits", EXCERPT_CULPRITS, "id", error) ||
            !add_list(writer, json_array_get(rows, i), "trail", EXCERPT_TRAIL, "run", error))
            return NULL;
    return json_incref(rows);
}

static json_t *explanations_of(Writer *writer, GError **error)
{
    json_auto_t *kept = json_array();
    json_auto_t *rows =
        page_rows(writer->tables, EXCERPT_EXPLANATIONS, 0, MOST_EXPLANATIONS, &writer->left_out.explanations, error);
    for (size_t i = 0, bytes = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        size_t size = json_string_length(json_object_get(row, "document"));
        if (bytes + size > EXPLANATION_BYTES) {
            writer->left_out.explanations++;
            continue;
        }
        if (!add_list(writer, row, "timed", EXCERPT_SERIES, "run", error))
            return NULL;
        json_array_append(kept, row);
        bytes += size;
    }
    return rows ? json_incref(kept) : NULL;
}

static bool add_searches(Writer *writer, json_t *data, GError **error)
{
    json_t *slowdowns =
        page_rows(writer->tables, EXCERPT_SLOWDOWNS, 0, MOST_SLOWDOWNS, &writer->left_out.slowdowns, error);
    return json_object_set_new(data, "slowdowns", slowdowns) == 0 &&
           json_object_set_new(data, "bisects", bisects_of(writer, error)) == 0 &&
           json_object_set_new(data, "explanations", explanations_of(writer, error)) == 0;
}

static json_t *metrics(void)
{
    json_t *all = json_object();
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        json_object_set_new(all, metric_name(metric),
                            json_pack("{ss sb}", "unit", (const char *[]){"ns", "bytes", "count"}[metric_unit(metric)],
                                      "exact", metric_is_exact(metric)));
    return all;
}

json_t *page_data(const PageSource *source, const PageLimits *limits, PagePoints *points, GError **error)
{
    g_auto(PageTables) tables = page_tables_new(source);
    g_autoptr(GPtrArray) failures = g_ptr_array_new();
    Writer writer = {.tables = &tables, .limits = limits, .failures = failures};
    json_auto_t *data = json_pack("{so so ss sI si so sO sO sO}", "title", json_of_text(source->title), "range",
                                  json_of_text(source->range), "version", PERFHUNT_VERSION, "written_at",
                                  (json_int_t)time(NULL), "elsewhere", source->history->elsewhere, "metrics", metrics(),
                                  "texts", tables.texts, "settings", tables.settings, "commits", tables.commits);
    if (!add_histories(&writer, data, error) || !add_searches(&writer, data, error))
        return NULL;
    g_ptr_array_add(failures, NULL);
    json_object_set_new(data, "failures", json_of_texts((char **)failures->pdata));
    json_object_set_new(data, "left_out",
                        json_pack("{si si si si si si}", "series", writer.left_out.series, "points",
                                  writer.left_out.points, "steps", writer.left_out.steps, "comparisons",
                                  writer.left_out.slowdowns, "bisects", writer.left_out.bisects, "explanations",
                                  writer.left_out.explanations));
    *points = writer.points;
    return json_incref(data);
}
