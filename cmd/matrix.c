/* perfhunt matrix
 *
 *     argmin/n=512000
 *       compiler  flags  target      time  99% interval     throughput   vs best
 *       gcc       -O2    default   252 µs         ±1.1%  2.03 G items/s     best
 *       clang     -O2    native   2.24 ms         ±0.8%   229 M items/s    8.89x
 *
 *       The native target is 8.9x slower than the default with clang -O2 (99% interval 8.70x to 9.10x).
 */
#include "cmd/job.h"

#include "cmd/fill.h"
#include "cmd/hosts.h"
#include "cmd/view/growths.h"
#include "cmd/view/json.h"
#include "cmd/view/plan.h"
#include "cmd/view/spread.h"
#include "cmd/view/table.h"
#include "cmd/view/terminal.h"
#include "core/config/error.h"
#include "core/measure/grid.h"
#include "core/repo/span.h"
#include "core/search/case.h"
#include "probes/text.h"

#include <math.h>

static const CommandHelp HELP = {
    "[FILE.c...]",
    "Times each kernel with each compiler, set of flags and target, and points out the surprises.\n"
    "With no file, it takes the suites of perfhunt.yaml.",
    "Examples:\n"
    "  perfhunt matrix kernel.c\n"
    "  perfhunt matrix --cc gcc,clang --flags=-O2 --flags='-O3 -ffast-math' --target x86-64,native\n"
    "  perfhunt matrix --host zen2,zen4\n"
    "  perfhunt matrix -k argmin --rev v1.0 -v\n"
    "  perfhunt matrix --rev v1.0..HEAD --sample 50    # fill in a range, for `perfhunt history`\n",
};

typedef struct {
    const Job *job;
    json_t *cells, *surprises;
    guint rows, timed;
    Growths *growths;
} Report;

static const char *target_label(const Point *point)
{
    return *point->target ? point->target : POINT_NO_TARGET;
}

static char *describe_surprise(const Pair *pair)
{
    const Point *lesser = pair->baseline->entry->point, *point = pair->candidate->entry->point;
    g_autofree char *change = ratio_words(pair->candidate->metric, pair->ratio),
                    *interval = format_interval(pair->low, pair->high);
    if (point_differs(point, lesser, AXIS_TARGET))
        return g_strdup_printf("The %s target is %s than %s with %s %s (99%% interval %s).", point->target, change,
                               *lesser->target ? lesser->target : "the default", point->cc, point->flags, interval);
    return g_strdup_printf("%s is %s than %s with %s for the %s target (99%% interval %s).", point->flags, change,
                           lesser->flags, point->cc, target_label(point), interval);
}

/* The sentences under a table. */
static char **describe_row(const Row *row, bool with_failures)
{
    char **lines = g_new0(char *, 1);
    for (guint i = 0; i < row->surprises->len; i++) {
        g_autofree char *line = describe_surprise(row->surprises->pdata[i]);
        text_add_once(&lines, line);
    }
    for (guint i = 0; i < row->contest->seats->len; i++) {
        const Seat *seat = row->contest->seats->pdata[i];
        g_autofree char *variant = point_variant(seat->entry->point), *line = NULL;
        if (seat->status == STATUS_WRONG_RESULT)
            line = g_strdup_printf("The results disagree with %s: %s.", variant, seat->detail);
        else if (seat->status != STATUS_OK && with_failures)
            line = g_strdup_printf("%s: %s: %s", variant, status_name(seat->status), seat->detail);
        else if (seat_is_empty(seat))
            line = g_strdup_printf(
                "With %s it is as fast as an empty loop, so it was probably optimised away: see PH_KEEP and PH_HIDE.",
                variant);
        else if (seat->status == STATUS_OK && row->contest->bench->anchor && isnan(seat->ratio_to_anchor))
            line = g_strdup_printf("With %s it does not run at the anchor, so it has no ratio to it.", variant);
        if (line)
            text_add_once(&lines, line);
    }
    return lines;
}

static void add_times(Table *table, const Row *row, const Seat *seat, bool has_throughput)
{
    const Entry *entry = seat->entry;
    g_autofree char *time = format_value(seat->metric, seat->ns),
                    *ratio = format_ratio(contest_compare(row->contest, row->best, seat).ratio);
    g_autofree char *throughput =
        entry->work_unit ? format_throughput(entry->work, entry->work_unit, seat->ns) : g_strdup("");
    bool is_best = seat->twin == row->best->twin, is_surprise = false;
    for (guint i = 0; i < row->surprises->len; i++)
        is_surprise |= ((Pair *)row->surprises->pdata[i])->candidate == seat;
    table_add(table, ALIGN_RIGHT, "", "%s", time);
    table_add(table, ALIGN_RIGHT, "", "±%.1f%%", 100 * (seat->high_ns / seat->ns - 1));
    if (has_throughput)
        table_add(table, ALIGN_RIGHT, "", "%s", throughput);
    table_add(table, ALIGN_RIGHT,
              terminal_colour(is_best       ? COLOUR_GOOD
                              : is_surprise ? COLOUR_BAD
                                            : COLOUR_NONE),
              "%s", is_best ? "best" : ratio);
    g_autofree char *to_anchor = format_ratio(seat->ratio_to_anchor);
    if (row->contest->bench->anchor)
        table_add(table, ALIGN_RIGHT, "", "%s", isnan(seat->ratio_to_anchor) ? "" : to_anchor);
    g_autofree char *twin = point_variant(seat->twin->entry->point);
    if (seat->twin != seat)
        table_add(table, ALIGN_LEFT, terminal_colour(COLOUR_FAINT), "identical code to %s", twin);
}

static void print_table(const Row *row)
{
    const GPtrArray *seats = row->contest->seats;
    bool has_env = *((Seat *)seats->pdata[0])->entry->point->env,
         has_throughput = row->best && row->best->entry->work_unit;
    const char *const headings[] = {"compiler",
                                    "flags",
                                    "target",
                                    has_env ? "environment" : NULL,
                                    metric_name(row->contest->bench->metric),
                                    "99% interval",
                                    has_throughput ? "throughput" : NULL,
                                    "vs best",
                                    row->contest->bench->anchor ? "vs anchor" : NULL};
    g_autoptr(Table) table = table_new("  ");
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        if (headings[i])
            table_add(table, i < 4 ? ALIGN_LEFT : ALIGN_RIGHT, terminal_colour(COLOUR_FAINT), "%s", headings[i]);
    table_end_row(table);
    for (guint i = 0; i < seats->len; i++) {
        const Seat *seat = seats->pdata[i];
        const Point *point = seat->entry->point;
        g_autofree char *env = flags_join(point->env);
        const char *const labels[] = {point->cc, point->flags, target_label(point), env};
        for (size_t j = 0; j < 3U + has_env; j++)
            table_add(table, ALIGN_LEFT, "", "%s", labels[j]);
        if (seat->status == STATUS_OK)
            add_times(table, row, seat, has_throughput);
        else
            table_add(table, ALIGN_RIGHT, terminal_colour(COLOUR_WARNING), "%s", status_name(seat->status));
        table_end_row(table);
    }
    table_print(table, stdout);
}

static void print_row(const Report *report, const Row *row)
{
    const Point *point = ((Seat *)row->contest->seats->pdata[0])->entry->point;
    bool names_suite = report->job->config->suites->len > 1;
    terminal_clear_progress();
    fputs(report->rows ? "\n" : "", stdout);
    terminal_line(COLOUR_BOLD, "%s%s%s", names_suite ? point->suite : "", names_suite ? ": " : "", point->kernel);
    print_table(row);
    if (report->job->is_verbose)
        spread_print(row->contest);
    g_auto(GStrv) lines = describe_row(row, true);
    fputs(*lines ? "\n" : "", stdout);
    for (char **line = lines; *line; line++)
        terminal_line(COLOUR_NONE, "  %s", *line);
    fflush(stdout);
}

static void add_json(Report *report, const Row *row)
{
    const char *kernel = NULL;
    for (guint i = 0; i < row->contest->seats->len; i++) {
        const Seat *seat = row->contest->seats->pdata[i];
        json_t *cell = json_of_seat(seat, report->job->is_verbose);
        json_object_set_new(
            cell, "ratio_to_best",
            json_of_number(seat->status == STATUS_OK ? contest_compare(row->contest, row->best, seat).ratio : NAN));
        json_object_set_new(cell, "ratio_to_anchor", json_of_number(seat->ratio_to_anchor));
        json_object_set_new(cell, "identical", json_boolean(seat->twin != seat));
        json_array_append_new(report->cells, cell);
        kernel = seat->entry->point->kernel;
    }
    g_auto(GStrv) lines = describe_row(row, false);
    for (char **line = lines; *line; line++)
        json_array_append_new(report->surprises,
                              json_pack("{so so}", "kernel", json_of_text(kernel), "text", json_of_text(*line)));
}

static json_t *json_of_row(const Job *job, const Row *row)
{
    Report report = {job, json_array(), json_array(), 0, 0, NULL};
    add_json(&report, row);
    return json_pack("{so so}", "cells", report.cells, "surprises", report.surprises);
}

static void on_row(const Row *row, void *data)
{
    Report *report = data;
    if (report->job->is_json)
        add_json(report, row);
    else
        print_row(report, row);
    growths_add(report->growths, row);
    report->rows++;
    report->timed += row->best != NULL;
}

static bool run(Job *job, const char *revision, FillOptions *fill, GError **error)
{
    if (job->operands->len)
        return error_set(error, "'%s' is not a C or C++ file; choose kernels with -k, and a revision with --rev",
                         (char *)job->operands->pdata[0]);
    if (!fill_options_apply(fill, job, revision, error))
        return false;
    if (revision && span_is_spelled(revision))
        return fill_command(job, revision, fill, error);
    g_autoptr(Point) typed = job_point(job, revision ? revision : "", error);
    g_autoptr(GPtrArray) points = typed ? plan_points(job->plan, typed, error) : NULL;
    if (points && crew_is_needed(job, points, true))
        return hosts_matrix(job, points, error);
    if (!points || !job_start(job, "matrix", points, error))
        return false;
    if (job->worker_host)
        return hosts_matrix_work(job, points, json_of_row, error);
    if (job->is_dry_run)
        return plan_print(job, points, 1, false, error);

    json_auto_t *cells = json_array(), *surprises = json_array();
    g_autoptr(Growths) growths = growths_new();
    Report report = {job, cells, surprises, 0, 0, growths};
    if (!grid_run(&job->bench, points, on_row, &report, error))
        return false;
    if (!report.rows)
        return job_refuse_kernel(job, points, error);
    terminal_clear_progress();
    if (job->is_json)
        json_print(json_pack("{sO sO so sI}", "cells", cells, "surprises", surprises, "growth",
                             json_of_growths(growths), "seed", (json_int_t)job->settings.seed));
    else
        growths_print(growths);
    return report.timed || error_set(error, "no cell could be timed");
}

ExitStatus matrix_command(char ***arguments, GError **error)
{
    g_auto(Job) job = {0};
    g_autofree char *revision = NULL;
    g_auto(FillOptions) fill = {0};
    const GOptionEntry OWN[] = {
        {"rev", 0, 0, G_OPTION_ARG_FILENAME, &revision, "Time this revision, or each commit of A..B, not the work tree",
         "REV"},
        {"sample", 0, 0, G_OPTION_ARG_FILENAME, &fill.sample_text, "Only so many commits, spread over the range", "N"},
        {"first-parent", 0, 0, G_OPTION_ARG_NONE, &fill.first_parent, "Leave out the commits of merged branches", NULL},
        {"again", 0, 0, G_OPTION_ARG_NONE, &fill.is_again, "Time the range anew, whatever is stored", NULL},
        {"anchor", 0, 0, G_OPTION_ARG_FILENAME, &fill.anchor_text,
         "Time every point beside this revision; empty for none", "REV"},
        G_OPTION_ENTRY_NULL,
    };
    bool ok = job_parse(&job, arguments, &HELP, OWN, error) && job_plan(&job, true, error) &&
              run(&job, revision, &fill, error);
    return job_end(&job, ok ? EXIT_ANSWERED : EXIT_ERROR, error);
}
