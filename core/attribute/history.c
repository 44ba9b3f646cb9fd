#include "core/attribute/history.h"

#include "core/attribute/blame.h"
#include "core/attribute/choice.h"
#include "core/attribute/intake.h"
#include "core/attribute/settle.h"
#include "core/config/error.h"
#include "core/config/point.h"
#include "core/config/thresholds.h"
#include "core/repo/range.h"
#include "probes/text.h"

#include <math.h>

const char *step_basis_name(StepBasis basis)
{
    return (const char *[]){"raw", "anchor", "duel", "exact"}[basis];
}

const char *switch_kind_name(SwitchKind kind)
{
    return (const char *[]){"compiler", "target", "host", "anchor", "benchmark"}[kind];
}

void history_query_clear(HistoryQuery *query)
{
    char **lists[] = {query->suite, query->cc, query->flags, query->target, query->host, query->metric};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    g_clear_pointer(&query->kernel, g_regex_unref);
    g_free(query->base);
    g_free(query->tip);
    g_free(query->db);
}

double value_level(double value)
{
    return log(MAX(value, METRIC_NONE_AS));
}

const HistoryCommit *history_commit(const History *history, guint place)
{
    return history->places->pdata[place];
}

char *history_variant(const ArchiveSeries *names)
{
    g_auto(GStrv) env = flags_split(names->env);
    char *variant = g_strstrip(point_variant(&(Point){.cc = (char *)names->cc,
                                                      .flags = (char *)names->flags,
                                                      .target = (char *)names->target,
                                                      .env = env ? env : (char *[]){NULL}}));
    if (!*variant)
        point_set(&variant, "its own build");
    return variant;
}

typedef struct {
    History *history;
    const HistoryQuery *query;
    GPtrArray *intakes;
    GArray *routes;    /* Route, by the id of a series in the store */
    GHashTable *range; /* ids of the commits to show; NULL for all */
    GHashTable *elsewhere;
} Reader;

typedef struct {
    Intake *intake; /* NULL if it is not wanted */
    guint setting;
} Route;

static void step_clear(HistoryStep *step)
{
    g_free(step->command);
}

static void series_free(HistorySeries *series)
{
    g_array_unref(series->ids);
    g_array_unref(series->points);
    g_array_unref(series->steps);
    g_array_unref(series->switches);
    g_free(series);
}

/* Numbers within names go by their values, so that n=200 comes before n=1000. */
static int compare_names(const ArchiveSeries *a, const ArchiveSeries *b, bool with_host)
{
    const char *x[] = {a->suite, a->kernel, a->metric, a->cc, a->flags, a->target, a->env, a->host, a->cpu};
    const char *y[] = {b->suite, b->kernel, b->metric, b->cc, b->flags, b->target, b->env, b->host, b->cpu};
    for (size_t i = 0; i < G_N_ELEMENTS(x) - (with_host ? 0 : 2); i++)
        if (x[i] != y[i])
            return strverscmp(x[i], y[i]);
    return 0;
}

static int by_names(const void *a, const void *b)
{
    return compare_names(*(ArchiveSeries *const *)a, *(ArchiveSeries *const *)b, true);
}

static Intake *add_series(Reader *reader, Metric metric)
{
    HistorySeries *series = g_new(HistorySeries, 1);
    *series = (HistorySeries){.metric = metric,
                              .ids = g_array_new(FALSE, FALSE, sizeof(guint)),
                              .points = g_array_new(FALSE, FALSE, sizeof(HistoryPoint)),
                              .steps = g_array_new(FALSE, FALSE, sizeof(HistoryStep)),
                              .switches = g_array_new(FALSE, FALSE, sizeof(HistorySwitch))};
    g_array_set_clear_func(series->steps, (GDestroyNotify)step_clear);
    g_ptr_array_add(reader->history->series, series);
    Intake *intake = intake_new(series);
    g_ptr_array_add(reader->intakes, intake);
    return intake;
}

/* Settings that differ only in the compiler's version or the target's meaning are one series. Returns their ids. */
static char *group_settings(Reader *reader, GPtrArray *chosen)
{
    GString *ids = g_string_new("[");
    Intake *intake = NULL;
    g_ptr_array_sort(chosen, by_names);
    for (guint i = 0; i < chosen->len; i++) {
        const ArchiveSeries *setting = chosen->pdata[i];
        Metric metric;
        if (!metric_parse(setting->metric, &metric, NULL))
            continue;
        if (!intake || compare_names(intake->series->names, setting, true))
            intake = add_series(reader, metric);
        intake->series->names = setting;
        g_array_append_val(intake->series->ids, setting->id);
        g_array_set_size(reader->routes, MAX(reader->routes->len, setting->id + 1));
        g_array_index(reader->routes, Route, setting->id) =
            (Route){intake, setting - (ArchiveSeries *)reader->history->settings->data};
        g_string_append_printf(ids, "%s%u", ids->len > 1 ? "," : "", setting->id);
    }
    return g_string_free(g_string_append_c(ids, ']'), FALSE);
}

static void add_commit(guint id, const char *commit_id, const char *subject, int64_t committed_at, void *data)
{
    History *history = data;
    HistoryCommit commit = {{.id = g_string_chunk_insert(history->texts, commit_id), .committed_at = committed_at},
                            id,
                            g_string_chunk_insert(history->texts, subject)};
    g_ptr_array_set_size(history->commits, (int)id);
    g_ptr_array_add(history->commits, g_memdup2(&commit, sizeof commit));
}

static bool place_commits(Reader *reader, Archive *archive, Repo *repo, GError **error)
{
    History *history = reader->history;
    if (!archive_visit_revisions(archive, add_commit, history, error))
        return false;
    g_autoptr(GPtrArray) commits = g_ptr_array_new();
    for (guint i = 0; i < history->commits->len; i++)
        if (history->commits->pdata[i])
            g_ptr_array_add(commits, history->commits->pdata[i]);
    const char *tip = reader->query->tip;
    g_autofree char *head = repo && !tip ? repo_resolve(repo, "HEAD", NULL) : NULL;
    history->lineage = lineage_read(repo, tip ? tip : head, !tip, commits);
    g_ptr_array_set_size(history->places, (int)lineage_count(history->lineage));
    for (guint i = 0; i < commits->len; i++) {
        const Descendant *commit = commits->pdata[i];
        if (commit->place != LINEAGE_NOWHERE)
            history->places->pdata[commit->place] = commits->pdata[i];
    }
    return true;
}

static bool read_range(Reader *reader, Repo *repo, GError **error)
{
    const HistoryQuery *query = reader->query;
    if (!query->base)
        return true;
    g_autoptr(Range) range = range_read(repo, query->base, query->tip, false, error);
    if (!range)
        return false;
    reader->range = text_set_new();
    for (guint i = 0; i < range_count(range); i++)
        if (i == 0 || !range_is_outside(range, i))
            g_hash_table_add(reader->range, range_id(range, i));
    return true;
}

static bool is_shown(const Reader *reader, guint place)
{
    return !reader->range || g_hash_table_contains(reader->range, history_commit(reader->history, place)->line.id);
}

static const Route *route_of(const Reader *reader, guint series)
{
    const Route *route = series < reader->routes->len ? &g_array_index(reader->routes, Route, series) : NULL;
    return route && route->intake ? route : NULL;
}

static const Descendant *commit_of(const Reader *reader, guint revision)
{
    return revision < reader->history->commits->len ? reader->history->commits->pdata[revision] : NULL;
}

static void take_timing(const ArchiveTiming *timing, void *data)
{
    Reader *reader = data;
    const Route *route = route_of(reader, timing->series);
    if (!route || (!timing->failure && !(timing->value >= 0 && isfinite(timing->value))))
        return;
    const Descendant *commit = commit_of(reader, timing->revision);
    guint place = commit ? commit->place : LINEAGE_NOWHERE;
    if (commit && place == LINEAGE_NOWHERE) {
        g_hash_table_add(reader->elsewhere, (void *)commit);
        return;
    }
    route->intake->has_worked |= !timing->failure;
    route->intake->is_asked_for |= timing->purpose != PURPOSE_CONFIRM;
    if (commit ? is_shown(reader, place) : !reader->query->tip)
        intake_note_latest(route->intake, timing, place);
    if (!commit || timing->is_dirty)
        return;
    bool has_ratio = timing->ratio_to_anchor > 0 && isfinite(timing->ratio_to_anchor) && timing->value > 0 &&
                     !metric_is_exact(route->intake->series->metric);
    Trace trace = {timing->value,
                   (float)timing->low,
                   (float)timing->high,
                   (float)timing->ratio_to_anchor,
                   place,
                   has_ratio ? timing->anchor : 0,
                   route->setting,
                   timing->program,
                   timing->setup,
                   timing->failure ? g_quark_from_string(timing->failure) : 0,
                   0};
    g_array_append_val(route->intake->traces, trace);
}

/* Each duel's `series` becomes the index of its setting. */
static bool take_duels(Reader *reader, Archive *archive, ArchiveChoice choice, GError **error)
{
    g_autoptr(GArray) duels = archive_duels(archive, choice, error);
    for (guint i = 0; duels && i < duels->len; i++) {
        ArchiveDuel *duel = &g_array_index(duels, ArchiveDuel, i);
        const Route *route = route_of(reader, duel->series);
        if (!route || !commit_of(reader, duel->baseline) || !commit_of(reader, duel->candidate))
            continue;
        duel->series = route->setting;
        g_array_append_val(route->intake->duels, *duel);
    }
    return duels;
}

/* Takes out of `items` those whose place, at `offset` in each, is outside the range; or is its base, if asked. */
static void keep_shown(const Reader *reader, GArray *items, size_t offset, bool keeps_base)
{
    guint size = g_array_get_element_size(items), kept = 0;
    for (guint i = 0; reader->range && i < items->len; i++) {
        char *item = items->data + (size_t)i * size;
        guint place = G_STRUCT_MEMBER(guint, item, offset);
        bool is_base = g_str_equal(history_commit(reader->history, place)->line.id, reader->query->base);
        if (is_shown(reader, place) && (keeps_base || !is_base))
            memmove(items->data + (size_t)kept++ * size, item, size);
    }
    g_array_set_size(items, reader->range ? kept : items->len);
}

static bool study(Reader *reader, Archive *archive, Intake *intake, GError **error)
{
    History *history = reader->history;
    HistorySeries *series = intake->series;
    g_autoptr(GArray) traces = g_steal_pointer(&intake->traces);
    g_autoptr(GPtrArray) strands = strands_weave(history, series, traces);
    const HistoryQuery *query = reader->query;
    double threshold =
        thresholds_find(query->is_threshold_typed ? NULL : query->thresholds, series->names->kernel, query->threshold);
    if (!blame_series(history, archive, series, strands, intake->duels, threshold, error))
        return false;
    keep_shown(reader, series->points, offsetof(HistoryPoint, place), true);
    keep_shown(reader, series->switches, offsetof(HistorySwitch, place), false);
    keep_shown(reader, series->steps, offsetof(HistoryStep, to), false);
    for (guint i = 0; i < series->steps->len; i++) {
        HistoryStep *step = &g_array_index(series->steps, HistoryStep, i);
        g_ptr_array_add(history->steps, step);
        if (!settle_step(history, archive, reader->query, step, error))
            return false;
    }
    return true;
}

static bool study_all(Reader *reader, Archive *archive, GError **error)
{
    GPtrArray *all = reader->history->series;
    guint kept = 0;
    intakes_share_failures(reader->intakes);
    for (guint i = 0; i < reader->intakes->len; i++) {
        Intake *intake = reader->intakes->pdata[i];
        if (!intake->is_asked_for || !intake->series->latest.id)
            continue;
        if (!study(reader, archive, intake, error))
            return false;
        all->pdata[i] = all->pdata[kept];
        all->pdata[kept++] = intake->series;
    }
    g_ptr_array_set_size(all, (int)kept);
    return true;
}

static guint end_place(const HistorySeries *series, bool is_last)
{
    const GArray *points = series->points;
    return points->len ? g_array_index(points, HistoryPoint, is_last ? points->len - 1 : 0).place : LINEAGE_NOWHERE;
}

static int by_names_then_start(const void *a, const void *b)
{
    const HistorySeries *x = *(HistorySeries *const *)a, *y = *(HistorySeries *const *)b;
    int order = compare_names(x->names, y->names, false);
    return order ? order : (end_place(x, false) > end_place(y, false)) - (end_place(x, false) < end_place(y, false));
}

static const char *host_label(History *history, const ArchiveSeries *names)
{
    g_autofree char *label = g_strdup_printf("%s (%s)", names->host, names->cpu);
    return g_string_chunk_insert_const(history->texts, label);
}

/* Where one host's series ends and another's takes over. */
static void note_hosts(History *history)
{
    g_ptr_array_sort(history->series, by_names_then_start);
    for (guint i = 1; i < history->series->len; i++) {
        HistorySeries *old = history->series->pdata[i - 1], *new = history->series->pdata[i];
        if (compare_names(old->names, new->names, false) || !new->points->len ||
            end_place(old, true) > end_place(new, false) || end_place(old, false) == end_place(new, true))
            continue;
        HistorySwitch change = {SWITCH_HOST, end_place(new, false), host_label(history, old->names),
                                host_label(history, new->names)};
        g_array_prepend_val(new->switches, change);
    }
}

static int worst_first(const void *a, const void *b)
{
    const HistoryStep *x = *(HistoryStep *const *)a, *y = *(HistoryStep *const *)b;
    int x_rank = x->ratio < 1 ? 2 : x->is_undone, y_rank = y->ratio < 1 ? 2 : y->is_undone;
    double x_size = fabs(log(x->ratio)), y_size = fabs(log(y->ratio));
    return x_rank != y_rank ? x_rank - y_rank : (x_size < y_size) - (x_size > y_size);
}

static bool read_all(Reader *reader, Archive *archive, Repo *repo, GError **error)
{
    History *history = reader->history;
    history->settings = archive_series(archive, history->texts, error);
    g_autoptr(GPtrArray) chosen = history->settings ? choice_make(history->settings, reader->query, error) : NULL;
    if (!chosen)
        return false;
    if (!chosen->len)
        return error_set(error, "nothing has been measured yet; perfhunt matrix, compare and bisect fill the store, "
                                "and `perfhunt matrix --rev A..B` times a range of commits");
    g_autofree char *ids = group_settings(reader, chosen);
    ArchiveChoice choice = {ids, chosen->len > history->settings->len / 6};
    if (!read_range(reader, repo, error) || !place_commits(reader, archive, repo, error) ||
        !archive_visit_timings(archive, choice, take_timing, reader, error) ||
        !take_duels(reader, archive, choice, error) || !study_all(reader, archive, error))
        return false;
    note_hosts(history);
    g_ptr_array_sort(history->steps, worst_first);
    history->elsewhere = g_hash_table_size(reader->elsewhere);
    return history->series->len ||
           error_set(error, "nothing was timed in this part of history%s; `perfhunt matrix --rev A..B` times a range",
                     history->elsewhere ? ", only on other branches or later commits" : "");
}

History *history_read(Archive *archive, Repo *repo, const HistoryQuery *query, GError **error)
{
    g_autoptr(History) history = g_new(History, 1);
    *history = (History){.series = g_ptr_array_new_with_free_func((GDestroyNotify)series_free),
                         .steps = g_ptr_array_new(),
                         .places = g_ptr_array_new(),
                         .commits = g_ptr_array_new_with_free_func(g_free),
                         .texts = g_string_chunk_new(1 << 16)};
    g_autoptr(GPtrArray) intakes = g_ptr_array_new_with_free_func((GDestroyNotify)intake_free);
    g_autoptr(GArray) routes = g_array_new(FALSE, TRUE, sizeof(Route));
    g_autoptr(GHashTable) elsewhere = g_hash_table_new(NULL, NULL);
    Reader reader = {history, query, intakes, routes, NULL, elsewhere};
    bool ok = read_all(&reader, archive, repo, error);
    g_clear_pointer(&reader.range, g_hash_table_unref);
    return ok ? g_steal_pointer(&history) : NULL;
}

void history_free(History *history)
{
    g_ptr_array_unref(history->series);
    g_ptr_array_unref(history->steps);
    g_ptr_array_unref(history->places);
    g_ptr_array_unref(history->commits);
    g_clear_pointer(&history->lineage, lineage_free);
    g_clear_pointer(&history->settings, g_array_unref);
    g_string_chunk_free(history->texts);
    g_free(history);
}
