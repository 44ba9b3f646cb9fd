/* `matrix --rev A..B` on hosts. Nodes take short stretches of commits in turn, each beside the same anchor. A worker
 * ends by printing its counts and series as JSON; the figures are read from the store. */
#include "cmd/hosts.h"

#include "cmd/view/fill.h"
#include "cmd/view/hosts.h"
#include "cmd/view/json.h"
#include "cmd/view/terminal.h"
#include "store/tasks.h"

/* Neighbours share most of their objects, and a claim is a write to the store. */
enum { MOST_STRETCHES = 64 };

typedef struct {
    const Job *job;
    guint length, seen; /* of a stretch, and in all; in commits */
    bool is_mine;
} Stretch;

static bool claim_commit(void *data, const GPtrArray *cells G_GNUC_UNUSED, bool *is_wanted, GError **error)
{
    Stretch *stretch = data;
    if (!stretch->seen)
        worker_say("");
    if (stretch->seen % stretch->length == 0) {
        Store *store = stretch->job->bench.store;
        g_autofree char *earlier = NULL,
                        *name = g_strdup_printf("%s %" G_GINT64_FORMAT " %u", stretch->job->worker_host,
                                                store_run_id(store), stretch->seen);
        bool is_taken;
        if (!store_task_claim(store, name, "", &is_taken, &earlier, error))
            return false;
        stretch->is_mine = !is_taken;
    }
    stretch->seen++;
    *is_wanted = stretch->is_mine;
    return true;
}

static json_t *json_of_series(const FillSeries *series)
{
    json_t *object = json_of_point(series->point);
    json_object_update_new(object,
                           json_pack("{so so so so}", "cpu", json_of_text(series->cpu), "cc_version",
                                     json_of_text(series->cc_version), "target_meaning",
                                     json_of_text(series->target_meaning), "anchor", json_of_text(series->anchor)));
    return object;
}

bool hosts_fill_work(Job *job, const FillOrder *order, GError **error)
{
    Stretch stretch = {job, order->commits->len / MOST_STRETCHES + 1, 0, false};
    job->bench.claim = (Claim){claim_commit, &stretch};
    g_autoptr(Fill) fill = fill_run(&job->bench, order, error);
    job->bench.claim = (Claim){0};
    if (!fill || !(fill->series->len || job_refuse_kernel(job, order->points, error)))
        return false;
    json_t *all = json_array();
    for (guint i = 0; i < fill->series->len; i++)
        json_array_append_new(all, json_of_series(fill->series->pdata[i]));
    json_auto_t *whole =
        json_pack("{so s[iiii]}", "series", all, "counts", fill->timed, fill->twins, fill->failed, fill->skipped);
    g_autofree char *line = json_dumps(whole, JSON_COMPACT);
    worker_say(line);
    return true;
}

static char *copy_at(const json_t *object, const char *key)
{
    return g_strdup(json_string_value(json_object_get(object, key)));
}

static FillSeries *series_of_json(const json_t *object)
{
    FillSeries *series = g_new(FillSeries, 1);
    *series = (FillSeries){.point = point_of_json(object),
                           .cpu = copy_at(object, "cpu"),
                           .cc_version = copy_at(object, "cc_version"),
                           .target_meaning = copy_at(object, "target_meaning"),
                           .anchor = copy_at(object, "anchor")};
    return series;
}

/* Nodes with the same CPU add to the same series. */
static void add_share(Fill *fill, json_t *known, json_t *share)
{
    guint *const counts[] = {&fill->timed, &fill->twins, &fill->failed, &fill->skipped};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        *counts[i] += json_integer_value(json_array_get(json_object_get(share, "counts"), i));
    size_t index;
    json_t *series;
    json_array_foreach(json_object_get(share, "series"), index, series)
    {
        g_autofree char *key = json_dumps(series, JSON_COMPACT);
        if (!json_object_get(known, key))
            g_ptr_array_add(fill->series, series_of_json(series));
        json_object_set_new(known, key, json_true());
    }
}

/* With `group`, a host and its CPU, only the workers of that. */
static Fill *gather_fill(json_t *shares, const char *group)
{
    Fill *fill = fill_new();
    json_auto_t *known = json_object();
    const char *name;
    json_t *list;
    json_object_foreach(shares, name, list) for (size_t i = 0;
                                                 (!group || g_str_equal(group, name)) && i < json_array_size(list); i++)
        add_share(fill, known, json_array_get(list, i));
    return fill;
}

static json_t *group_shares(const Crew *crew)
{
    json_t *shares = json_object();
    for (guint i = 0; i < crew->workers->len; i++) {
        const Worker *worker = crew->workers->pdata[i];
        json_t *share = json_loads(worker->peer->output.text->str, 0, NULL);
        if (!share)
            continue;
        g_autofree char *cpu = copy_at(json_array_get(json_object_get(share, "series"), 0), "cpu");
        g_autofree char *group = g_strdup_printf("On %s, %s", worker->host, cpu);
        if (!json_object_get(shares, group))
            json_object_set_new(shares, group, json_array());
        json_array_append_new(json_object_get(shares, group), share);
    }
    return shares;
}

static bool print_shares(const Job *job, const char *span, const FillOrder *order, json_t *shares, GError **error)
{
    if (job->is_json) {
        g_autoptr(Fill) fill = gather_fill(shares, NULL);
        return fill_print(job, span, order, fill, error);
    }
    bool is_any_timed = false;
    const char *group, *gap = "";
    json_t *list;
    json_object_foreach(shares, group, list)
    {
        g_autoptr(Fill) fill = gather_fill(shares, group);
        fputs(gap, stdout);
        gap = "\n";
        terminal_line(COLOUR_BOLD, "%s", group);
        g_clear_error(error);
        is_any_timed |= fill_print(job, span, order, fill, error);
    }
    if (is_any_timed)
        g_clear_error(error);
    return is_any_timed;
}

bool hosts_fill(Job *job, const char *span, const FillOrder *order, GError **error)
{
    g_auto(Crew) crew = {0};
    if (!crew_run(&crew, job, order->points, &(CrewPlan){"matrix", order->commits->len, false}, error))
        return false;
    json_auto_t *shares = group_shares(&crew);
    bool is_whole = crew_check(&crew, error);
    g_autoptr(GError) failure = NULL;
    bool ok = print_shares(job, span, order, shares, &failure);
    if (is_whole && failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return is_whole && ok && store_tasks_forget(job->bench.store, error);
}
