#include "cmd/view/fill.h"

#include "cmd/view/json.h"
#include "cmd/view/table.h"
#include "cmd/view/terminal.h"
#include "core/config/error.h"
#include "core/search/forecast.h"
#include "probes/text.h"

#include <math.h>

/* Of one series over the range. */
typedef struct {
    guint timed, failed, programs;
    double first, last, first_ratio, last_ratio;
    char *failure; /* the first */
} Summary;

static void summary_clear(Summary *summary)
{
    g_free(summary->failure);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Summary, summary_clear)

static bool is_timed(const StoreOutcome *outcome)
{
    return !g_strcmp0(outcome->status, status_name(STATUS_OK));
}

static bool summarise(const Job *job, const FillOrder *order, FillSeries *series, Summary *summary, GError **error)
{
    g_autoptr(GHashTable) programs = text_set_new();
    for (guint i = 0; i < order->commits->len; i++) {
        g_auto(StoreOutcome) outcome = {0};
        if (!fill_recall(&job->bench, series, order->commits->pdata[i], &outcome, error))
            return false;
        if (is_timed(&outcome)) {
            summary->last = outcome.median_ns;
            summary->last_ratio = outcome.ratio_to_anchor;
            summary->first = summary->timed ? summary->first : summary->last;
            summary->first_ratio = summary->timed++ ? summary->first_ratio : summary->last_ratio;
            g_hash_table_add(programs, g_strdup(outcome.identity ? outcome.identity : ""));
        } else if (outcome.status && !summary->failed++) {
            g_autofree char *commit = revision_label(order->commits->pdata[i]);
            summary->failure = g_strdup_printf("%s: %s: %s", commit, outcome.status, outcome.detail);
        }
    }
    summary->programs = g_hash_table_size(programs);
    return true;
}

static void add_row(Table *table, const Job *job, const FillSeries *series, const Summary *summary)
{
    bool names_suite = job->config->suites->len > 1;
    double change = summary->last_ratio / summary->first_ratio;
    g_autofree char *variant = point_variant(series->point), *anchor = revision_label(series->anchor),
                    *first = format_value(job->bench.metric, summary->first),
                    *last = format_value(job->bench.metric, summary->last), *ratio = format_ratio(change);
    table_add(table, ALIGN_LEFT, "", "%s%s%s", names_suite ? series->point->suite : "", names_suite ? ": " : "",
              series->point->kernel);
    table_add(table, ALIGN_LEFT, "", "%s", variant);
    table_add(table, ALIGN_LEFT, "", "%s", series->anchor ? anchor : "");
    table_add(table, ALIGN_RIGHT, "", "%u", summary->timed);
    table_add(table, ALIGN_RIGHT, "", "%u", summary->programs);
    const char *const figures[] = {first, last, isfinite(change) ? ratio : ""};
    for (size_t i = 0; summary->timed && i < G_N_ELEMENTS(figures); i++)
        table_add(table, ALIGN_RIGHT, "", "%s", figures[i]);
    table_end_row(table);
}

/* Series that fail alike get one sentence. */
static void add_notes(char ***notes, const Job *job, const FillSeries *series, const Summary *summary)
{
    g_autofree char *variant = point_variant(series->point), *anchor = revision_label(job->bench.anchor);
    g_autofree char *failed =
        g_strdup_printf("%u %s could not be timed with %s, first %s", summary->failed,
                        summary->failed == 1 ? "commit" : "commits", variant, summary->failure ? summary->failure : "");
    g_autofree char *moved = g_strdup_printf("%s does not run at the anchor %s, so it has an anchor of its own.",
                                             series->point->kernel, anchor);
    if (summary->failed)
        text_add_once(notes, failed);
    if (job->bench.anchor && series->anchor && !g_str_equal(job->bench.anchor, series->anchor))
        text_add_once(notes, moved);
}

static bool print_text(const Job *job, const char *span, const FillOrder *order, const Fill *fill, guint *timed,
                       GError **error)
{
    static const char *const HEADINGS[] = {"kernel",   "with",  "anchor", "commits",
                                           "programs", "first", "last",   "last/first"};
    g_autoptr(Table) table = table_new("  ");
    for (size_t i = 0; i < G_N_ELEMENTS(HEADINGS); i++)
        table_add(table, i < 3 ? ALIGN_LEFT : ALIGN_RIGHT, terminal_colour(COLOUR_FAINT), "%s", HEADINGS[i]);
    table_end_row(table);
    g_auto(GStrv) notes = g_new0(char *, 1);
    for (guint i = 0; i < fill->series->len; i++) {
        g_auto(Summary) summary = {0};
        if (!summarise(job, order, fill->series->pdata[i], &summary, error))
            return false;
        add_row(table, job, fill->series->pdata[i], &summary);
        add_notes(&notes, job, fill->series->pdata[i], &summary);
        *timed += summary.timed;
    }
    terminal_line(COLOUR_BOLD, "%s: %u %s, the start included", span, order->commits->len,
                  order->commits->len == 1 ? "commit" : "commits");
    table_print(table, stdout);
    putchar('\n');
    for (char **note = notes; *note; note++)
        terminal_line(COLOUR_NONE, "%s", *note);
    terminal_line(COLOUR_NONE, "Cells: %u timed, %u identical to one that was, %u failed, %u stored before.",
                  fill->timed, fill->twins, fill->failed, fill->skipped);
    if (*timed)
        terminal_line(COLOUR_NONE, "The steps: perfhunt history");
    return true;
}

static json_t *json_of_cell(const Job *job, const FillSeries *series, const char *commit, const StoreOutcome *outcome)
{
    Metric metric = job->bench.metric;
    json_t *cell = json_of_point(series->point);
    json_object_update_new(
        cell,
        json_pack("{ss so so ss so so so so so so so so}", "commit", commit, "status", json_of_text(outcome->status),
                  "detail", json_of_text(outcome->detail), "metric", metric_name(metric), "ns",
                  json_of_number(metric_unit(metric) == UNIT_NS ? outcome->median_ns : NAN), "value",
                  json_of_number(outcome->median_ns), "interval", json_of_interval(outcome->low_ns, outcome->high_ns),
                  "ratio_to_anchor", json_of_number(outcome->ratio_to_anchor), "anchor", json_of_text(series->anchor),
                  "identity", json_of_text(outcome->identity), "cc_version", json_of_text(series->cc_version),
                  "target_meaning", json_of_text(series->target_meaning)));
    return cell;
}

/* A cell at a time, since there may be millions. */
static bool print_json(const Job *job, const FillOrder *order, const Fill *fill, guint *timed, GError **error)
{
    const char *separator = "";
    printf("{\n  \"commits\": %u,\n  \"timed\": %u,\n  \"twins\": %u,\n  \"failed\": %u,\n  \"skipped\": %u,\n"
           "  \"seed\": %u,\n  \"cells\": [",
           order->commits->len, fill->timed, fill->twins, fill->failed, fill->skipped, job->settings.seed);
    for (guint i = 0; i < order->commits->len; i++)
        for (guint j = 0; j < fill->series->len; j++) {
            g_auto(StoreOutcome) outcome = {0};
            if (!fill_recall(&job->bench, fill->series->pdata[j], order->commits->pdata[i], &outcome, error))
                return false;
            if (!outcome.status)
                continue;
            json_auto_t *cell = json_of_cell(job, fill->series->pdata[j], order->commits->pdata[i], &outcome);
            printf("%s\n    ", separator);
            json_dumpf(cell, stdout, JSON_REAL_PRECISION(9));
            separator = ",";
            *timed += is_timed(&outcome);
        }
    puts("\n  ]\n}");
    return true;
}

bool fill_print(const Job *job, const char *span, const FillOrder *order, const Fill *fill, GError **error)
{
    guint timed = 0;
    bool ok =
        job->is_json ? print_json(job, order, fill, &timed, error) : print_text(job, span, order, fill, &timed, error);
    return ok &&
           (timed || error_set(error, "no cell could be timed; once the cause is gone, --again tries them all anew"));
}

bool fill_print_plan(const Job *job, const char *span, const FillOrder *order, GError **error)
{
    g_auto(Forecast) forecast = {0};
    const GPtrArray *points = order->points;
    if (!forecast_make(
            &(ForecastQuestion){job->project, job->config, job->filter, points, 1, false, job->bench.budget_s},
            &forecast, error))
        return false;
    guint commits = order->commits->len;
    double timing_s = 2 * forecast.least_timing_s * commits;
    if (job->is_json) {
        json_t *list = json_array();
        for (guint i = 0; i < points->len; i++)
            json_array_append_new(list, json_of_point(points->pdata[i]));
        json_print(json_pack("{sb so so si si si s[ff]}", "dry_run", true, "points", list, "kernels",
                             json_of_texts(forecast.kernels), "sources", forecast.sources, "commits", commits, "builds",
                             commits * points->len, "timing_s", forecast.least_timing_s, timing_s));
        return true;
    }
    g_autofree char *kernels = g_strjoinv(", ", forecast.kernels);
    terminal_line(COLOUR_BOLD, "Would time %s at %u commits of %s", *kernels ? kernels : "the kernels", commits, span);
    for (guint i = 0; i < points->len; i++) {
        g_autofree char *variant = point_variant(points->pdata[i]);
        terminal_line(COLOUR_NONE, "  with %s (suite %s)", variant, ((Point *)points->pdata[i])->suite);
    }
    terminal_line(
        COLOUR_NONE,
        "Likely cost: up to %u builds, and about %.0f s of timing if every commit is another program. What is "
        "stored is skipped, and only files that change are compiled.",
        commits * points->len, ceil(timing_s));
    return true;
}
