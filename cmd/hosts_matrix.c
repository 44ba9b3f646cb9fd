/* A worker prints a line of JSON for each row, with its "cells" and "surprises", and for the table: its "place" in the
 * grid, its "node" and "cpu", and the "pairs" of cells that were compared. */
#include "cmd/hosts.h"

#include "cmd/view/hosts.h"
#include "cmd/view/json.h"
#include "core/config/error.h"
#include "core/search/forecast.h"
#include "store/tasks.h"

#include <math.h>

typedef struct {
    Job *job;
    RowDescribe *describe;
    guint seen;
    Digest task; /* of the row in hand */
} Share;

/* What a row is called is the same on every node; what it is made of need not be. */
static Digest digest_row(const Bench *bench, const GPtrArray *cells, bool is_state)
{
    GChecksum *sum = digest_start();
    digest_add(sum, metric_name(bench->metric));
    for (guint i = 0; i < cells->len; i++) {
        const Entry *cell = cells->pdata[i];
        g_autofree char *words = point_words(cell->point, ~0U);
        digest_add(sum, is_state ? cell->identity.hex : words);
        digest_add(sum, is_state ? status_name(cell->status) : "");
    }
    if (is_state) {
        digest_add(sum, bench->lab->cpu);
        digest_add(sum, bench->anchor ? bench->anchor : "");
        digest_add_bytes(sum, (double[]){bench_threshold(bench, cells->pdata[0]), bench->budget_s}, 2 * sizeof(double));
    }
    return digest_end(sum);
}

static bool claim_row(void *data, const GPtrArray *cells, bool *is_wanted, GError **error)
{
    Share *share = data;
    const Bench *bench = &share->job->bench;
    if (!share->seen++)
        worker_say("");
    share->task = digest_row(bench, cells, false);
    bool is_taken;
    g_autofree char *earlier = NULL;
    if (!store_task_claim(bench->store, share->task.hex, digest_row(bench, cells, true).hex, &is_taken, &earlier,
                          error))
        return false;
    json_auto_t *row = earlier ? json_loads(earlier, 0, NULL) : NULL;
    *is_wanted = !is_taken && !row;
    if (row) {
        json_object_update_new(row, json_pack("{si sb}", "place", share->seen, "resumed", true));
        g_autofree char *line = json_dumps(row, JSON_COMPACT);
        worker_say(line);
    }
    return true;
}

static json_t *json_of_pairs(const Row *row)
{
    const Contest *contest = row->contest;
    json_t *pairs = json_array();
    for (guint i = 0; i < contest->pairs->len; i++) {
        const Pair *pair = contest->pairs->pdata[i];
        if (point_differs(pair->baseline->entry->point, pair->candidate->entry->point, AXIS_REVISION))
            continue;
        json_array_append_new(pairs, json_pack("{so so ss so so sb}", "a", json_of_point(pair->baseline->entry->point),
                                               "b", json_of_point(pair->candidate->entry->point), "verdict",
                                               verdict_name(pair->verdict), "ratio", json_of_number(pair->ratio),
                                               "interval", json_of_interval(pair->low, pair->high), "surprise",
                                               g_ptr_array_find(row->surprises, pair, NULL)));
    }
    return pairs;
}

/* Its timings are in the store by now, so a task that cannot be marked is only timed again. */
static void on_row(const Row *row, void *data)
{
    const Share *share = data;
    const Bench *bench = &share->job->bench;
    json_auto_t *whole = share->describe(share->job, row);
    json_t *cells = json_object_get(whole, "cells");
    for (size_t i = 0; i < json_array_size(cells); i++)
        json_object_update_new(
            json_array_get(cells, i),
            json_pack("{so so}", "node", json_of_text(lab_node(bench->lab)), "cpu", json_of_text(bench->lab->cpu)));
    json_object_update_new(whole, json_pack("{si so}", "place", share->seen, "pairs", json_of_pairs(row)));
    g_autofree char *line = json_dumps(whole, JSON_COMPACT);
    store_task_finish(bench->store, share->task.hex, line, NULL);
    worker_say(line);
}

bool hosts_matrix_work(Job *job, const GPtrArray *points, RowDescribe *describe, GError **error)
{
    Share share = {.job = job, .describe = describe};
    job->bench.claim = (Claim){claim_row, &share};
    bool ok = grid_run(&job->bench, points, on_row, &share, error);
    job->bench.claim = (Claim){0};
    return ok && (share.seen || job_refuse_kernel(job, points, error));
}

static int in_grid_order(const void *a, const void *b)
{
    json_int_t x = json_integer_value(json_object_get(*(json_t *const *)a, "place")),
               y = json_integer_value(json_object_get(*(json_t *const *)b, "place"));
    return (x > y) - (x < y);
}

static void drop_json(gpointer value)
{
    json_decref(value);
}

static GPtrArray *gather_rows(const Crew *crew)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(drop_json);
    for (guint i = 0; i < crew->workers->len; i++) {
        g_auto(GStrv) lines = g_strsplit(((Worker *)crew->workers->pdata[i])->peer->output.text->str, "\n", -1);
        for (char **line = lines; *line; line++) {
            json_t *row = json_loads(*line, 0, NULL);
            if (row)
                g_ptr_array_add(rows, row);
        }
    }
    g_ptr_array_sort(rows, in_grid_order);
    return rows;
}

static bool is_any_timed(const GPtrArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        json_t *cells = json_object_get(rows->pdata[i], "cells");
        for (size_t j = 0; j < json_array_size(cells); j++)
            if (json_is_number(json_object_get(json_array_get(cells, j), "value")))
                return true;
    }
    return false;
}

/* The plain text shows most kernels, and a suite has at least one. */
static guint count_pieces(const Job *job, const GPtrArray *points)
{
    g_auto(Forecast) forecast = {0};
    ForecastQuestion question = {
        .project = job->project, .config = job->config, .filter = job->filter, .points = points, .width = 1};
    guint kernels = forecast_make(&question, &forecast, NULL) ? g_strv_length(forecast.kernels) : 0;
    return MAX(kernels, g_strv_length((char **)plan_values(job->plan, AXIS_SUITE)));
}

bool hosts_matrix(Job *job, const GPtrArray *points, GError **error)
{
    g_auto(Crew) crew = {0};
    bool ok = crew_run(&crew, job, points, &(CrewPlan){"matrix", count_pieces(job, points), false}, error);
    g_autoptr(GPtrArray) rows = gather_rows(&crew);
    HostGrid grid = {rows, crew.hosts, job->bench.metric, job->bench.threshold, job->config->suites->len > 1};
    if (!job->is_json)
        hosts_print_grid(&grid);
    else if (ok) {
        json_t *whole = hosts_json_of_grid(&grid);
        json_object_update_new(whole,
                               json_pack("{so sI}", "hosts", crew_json(&crew), "seed", (json_int_t)job->settings.seed));
        json_print(whole);
    }
    if (!ok || !crew_check(&crew, error)) {
        if (ok && rows->len)
            g_prefix_error(error, "the grid is incomplete, and the same command does the rest: ");
        return false;
    }
    return store_tasks_forget(job->bench.store, error) &&
           (is_any_timed(rows) || error_set(error, "no cell could be timed"));
}
