#include "cmd/view/plan.h"

#include "cmd/view/json.h"
#include "cmd/view/terminal.h"
#include "core/search/forecast.h"
#include "probes/host.h"

static void print_json(const GPtrArray *points, const Forecast *forecast)
{
    json_t *list = json_array();
    for (guint i = 0; i < points->len; i++)
        json_array_append_new(list, json_of_point(points->pdata[i]));
    json_print(json_pack("{sb so so si si si s[ff]}", "dry_run", true, "points", list, "kernels",
                         json_of_texts(forecast->kernels), "sources", forecast->sources, "commits", forecast->commits,
                         "builds", forecast->builds, "timing_s", forecast->least_timing_s, forecast->most_timing_s));
}

static void print_text(const GPtrArray *points, guint width, const Forecast *forecast)
{
    g_autofree char *kernels = g_strjoinv(", ", forecast->kernels);
    terminal_line(COLOUR_BOLD, "Would time %s", *kernels ? kernels : "the kernels");
    for (guint i = 0; i < points->len; i++) {
        const Point *point = points->pdata[i];
        g_autofree char *revision = revision_label(point->revision), *variant = point_variant(point);
        bool is_here = g_str_equal(point->host, host_name());
        terminal_line(COLOUR_NONE, "  %s %s with %s (suite %s)%s%s", i % width ? "against" : "at", revision, variant,
                      point->suite, is_here ? "" : " on ", is_here ? "" : point->host);
    }
    if (forecast->commits)
        terminal_line(COLOUR_NONE, "and search %u commits if the ends differ.", forecast->commits);
    if (forecast->least_runs)
        terminal_line(COLOUR_NONE,
                      "Likely cost: %u builds, less what is cached, and %u runs or more; more where a change is small.",
                      forecast->builds, forecast->least_runs);
    else
        terminal_line(COLOUR_NONE,
                      "Likely cost: %u builds of up to %u files each, less what is cached, and about %.1f s of timing; "
                      "up to %.0f s if the machine is noisy. Sweeps and slow kernels take longer.",
                      forecast->builds, forecast->sources, forecast->least_timing_s, forecast->most_timing_s);
}

bool plan_print(const Job *job, const GPtrArray *points, guint width, bool is_search, GError **error)
{
    g_auto(Forecast) forecast = {0};
    ForecastQuestion question = {job->project, job->config, job->filter, points, width, is_search, job->bench.budget_s};
    if (!forecast_make(&question, &forecast, error))
        return false;
    if (job->is_json)
        print_json(points, &forecast);
    else
        print_text(points, width, &forecast);
    return true;
}
