/* perfhunt matrix --rev A..B
 *
 *     v1.0..HEAD: 413 commits
 *       kernel  with     anchor   commits  programs   first     last  last/first
 *       argmin  gcc -O2  3f9c2ab      413        23  252 µs  2.24 ms       8.89x
 */
#include "cmd/fill.h"

#include "cmd/hosts.h"
#include "cmd/view/fill.h"
#include "cmd/view/terminal.h"
#include "core/config/error.h"
#include "core/repo/span.h"

void fill_options_clear(FillOptions *options)
{
    g_free(options->anchor_text);
    g_free(options->sample_text);
    g_free(options->anchor);
}

bool fill_options_apply(FillOptions *options, Job *job, const char *revision, GError **error)
{
    const char *for_range = options->sample_text    ? "--sample"
                            : options->first_parent ? "--first-parent"
                            : options->is_again     ? "--again"
                                                    : NULL;
    if (for_range && !(revision && span_is_spelled(revision)))
        return error_set(error, "%s is for a range of commits; add one, as in --rev v1.0..HEAD", for_range);
    const char *name = options->anchor_text ? options->anchor_text : job->config->anchor;
    if (!name || !*name)
        return true;
    if (!job->project->repo)
        return error_set(
            error, "the anchor '%s' would be a revision, but this is not a git repository; --anchor= does without it",
            name);
    job->bench.anchor = options->anchor = repo_resolve(job->project->repo, name, error);
    g_prefix_error(error, "%s: ", options->anchor_text ? "--anchor" : "the anchor in " CONFIG_FILE_NAME);
    return options->anchor;
}

static GPtrArray *list_commits(const Job *job, const char *span, const FillOptions *options, GError **error)
{
    guint64 sample = 0;
    if (options->sample_text && !g_ascii_string_to_unsigned(options->sample_text, 10, 1, G_MAXINT, &sample, NULL)) {
        error_set(error, "--sample takes how many commits to time, from 1 up, not '%s'", options->sample_text);
        return NULL;
    }
    g_auto(GStrv) ends = span_ends(job->project->repo, span, error);
    g_autoptr(Point) start = ends ? job_point(job, ends[0], error) : NULL;
    g_autoptr(Point) end = start ? job_point(job, ends[1], error) : NULL;
    g_autoptr(GPtrArray) commits = end ? span_commits(job->project->repo, start->revision, end->revision,
                                                      (SpanRules){options->first_parent, sample}, error)
                                       : NULL;
    if (!commits || commits->len > 1 || g_str_equal(start->revision, end->revision))
        return g_steal_pointer(&commits);
    error_set(error, "%s holds no commit, since %s is older than %s; write %s..%s", span, ends[1], ends[0], ends[1],
              ends[0]);
    return NULL;
}

static bool renew(void *job, GError **error)
{
    return job_open_lab(job, error);
}

bool fill_command(Job *job, const char *span, const FillOptions *options, GError **error)
{
    g_autoptr(GPtrArray) commits = list_commits(job, span, options, error);
    g_autoptr(Point) typed = commits ? job_point(job, commits->pdata[commits->len - 1], error) : NULL;
    g_autoptr(GPtrArray) points = typed ? plan_points(job->plan, typed, error) : NULL;
    FillOrder order = {commits, points, NULL, options->is_again, renew, job};
    if (points && crew_is_needed(job, points, true))
        return hosts_fill(job, span, &order, error);
    if (!points || !job_start(job, "matrix", points, error))
        return false;
    if (job->worker_host)
        return hosts_fill_work(job, &order, error);
    if (job->is_dry_run)
        return fill_print_plan(job, span, &order, error);

    g_autoptr(Fill) fill = fill_run(&job->bench, &order, error);
    if (!fill || !(fill->series->len || job_refuse_kernel(job, points, error)))
        return false;
    terminal_clear_progress();
    return fill_print(job, span, &order, fill, error);
}
