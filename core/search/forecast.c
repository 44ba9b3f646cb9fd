#include "core/search/forecast.h"

#include "core/build/unit.h"
#include "core/lab/cases.h"
#include "core/measure/bench.h"
#include "core/repo/range.h"
#include "probes/text.h"

#include <math.h>

static void add_suite(const ForecastQuestion *question, Snapshot *work_tree, const Suite *suite, Forecast *forecast)
{
    g_autoptr(GPtrArray) files = tree_kernel_files(work_tree, suite),
                         sources = snapshot_match(work_tree, suite->sources, suite->exclude);
    forecast->sources = MAX(forecast->sources, files->len + sources->len);
    Selection selection = {((Point *)question->points->pdata[0])->kernel, question->filter};
    for (guint i = 0; i < files->len; i++) {
        g_auto(GStrv) kernels = unit_guess_kernels(work_tree, files->pdata[i]);
        for (char **kernel = kernels; *kernel; kernel++)
            if (selection_may_want(*kernel, &selection))
                text_add_once(&forecast->kernels, *kernel);
    }
}

static void count_commands(const ForecastQuestion *question, guint probes, Forecast *forecast)
{
    enum { RUNS_A_POINT = 13, RUNS_A_PROBE = 3, RUNS_TO_CONFIRM = 52 };
    bool has_build = false;
    for (guint i = 0; i < question->points->len; i++) {
        const Suite *suite = config_suite(question->config, ((Point *)question->points->pdata[i])->suite);
        if (!suite_is_command(suite))
            return;
        has_build |= suite->build != NULL;
    }
    forecast->builds *= has_build;
    forecast->least_runs =
        RUNS_A_POINT * question->points->len + (probes ? RUNS_A_PROBE * probes + RUNS_TO_CONFIRM : 0);
}

bool forecast_make(const ForecastQuestion *question, Forecast *forecast, GError **error)
{
    /* A steady kernel settles in about this long a point. */
    const double POINT_S = 0.1, STEPS_OF_OTHER_SEARCHES = 64;
    const Project *project = question->project;
    const GPtrArray *points = question->points;
    g_autoptr(Snapshot) work_tree =
        project->repo || project->config_path ? snapshot_of_folder(project->root) : snapshot_new();
    forecast->kernels = g_new0(char *, 1);
    for (guint i = 0; i < question->config->suites->len; i++)
        add_suite(question, work_tree, question->config->suites->pdata[i], forecast);

    const Point *good = points->pdata[0], *bad = points->pdata[question->width - 1];
    if (question->is_search && good->revision && bad->revision) {
        g_autoptr(Range) range = range_read(project->repo, good->revision, bad->revision, false, error);
        if (!range)
            return false;
        forecast->commits = range_count_inside(range);
    }
    guint probes = question->is_search
                       ? 2 + (guint)ceil(log2(forecast->commits ? forecast->commits : STEPS_OF_OTHER_SEARCHES))
                       : 0;
    guint kernels = MAX(g_strv_length(forecast->kernels), 1),
          contests = question->width > 1 ? points->len / question->width : 1;
    forecast->builds = points->len + probes;
    forecast->least_timing_s = POINT_S * (kernels * points->len + probes);
    forecast->most_timing_s =
        (question->budget_s ? question->budget_s : DEFAULT_BUDGET_S) * (kernels * contests + probes);
    forecast->least_timing_s = MIN(forecast->least_timing_s, forecast->most_timing_s);
    count_commands(question, probes, forecast);
    return true;
}

void forecast_clear(Forecast *forecast)
{
    g_strfreev(forecast->kernels);
}
