/* perfhunt bisect
 *
 *     argmin/n=512000 is 8.9x slower with clang-19 -O3 -march=native   (99% interval 8.70x to 9.10x)
 *     unchanged: argmin/n=512000 with gcc -O3 -march=native
 *
 *       3f9c2ab01d  Treat NaN as the smallest value   src/argmin.c
 *       252 µs → 2.24 ms, which is the whole difference between v1.0 and HEAD
 *
 *     412 commits, 23 touching the kernel, 7 programs timed, 6 built, 2.1 s
 *     Why: perfhunt explain 8d41e07c55 3f9c2ab01d -k '^argmin$' --cc clang-19 --flags=-O3 --target native
 */
#include "cmd/job.h"

#include "cmd/hosts.h"
#include "cmd/view/finding.h"
#include "cmd/view/plan.h"
#include "cmd/view/terminal.h"
#include "cmd/why.h"
#include "core/config/error.h"
#include "core/search/bisect.h"
#include "probes/text.h"

static const CommandHelp HELP = {
    "[A [B]] [FILE.c...] [-- PATH...]",
    "Finds what made B slower than A: a commit, a flag, a CPU feature or a compiler release. A point is one argument:\n"
    "a revision and any of cc=, flags=, target= and env=NAME=VALUE. B defaults to HEAD; with no A, perfhunt finds "
    "one.\n"
    "An empty B, '', is the work tree. With paths, the commits that touch them are tried first.",
    "Examples:\n"
    "  perfhunt bisect v1.0 HEAD\n"
    "  perfhunt bisect v1.0 HEAD -k parse --deep -- src/lexer\n"
    "  perfhunt bisect target=x86-64 target=native kernel.c\n"
    "  perfhunt bisect flags=-O2 'flags=-O3 -fPIC'\n"
    "  perfhunt bisect cc=clang-13 cc=clang-19\n"
    "\nExit status: 0 found, or narrowed to a range; 1 nothing is slower; 2 error; 3 inconclusive.\n",
};

typedef struct {
    gboolean is_faster, first_parent, is_deep;
    char **paths; /* as typed */
} Options;

/* Cuts "--" and what follows it off the arguments. */
static char **take_paths(char **arguments)
{
    while (*arguments && !g_str_equal(*arguments, "--"))
        arguments++;
    char **paths = *arguments && arguments[1] ? g_strdupv(arguments + 1) : NULL;
    for (; *arguments; arguments++)
        g_clear_pointer(arguments, g_free);
    return paths;
}

static bool root_paths(const Project *project, char **paths, GError **error)
{
    for (char **path = paths; path && *path; path++) {
        g_autofree char *here = realpath(".", NULL), *absolute = g_canonicalize_filename(*path, here);
        const char *inner = g_str_equal(absolute, project->root) ? "." : project_relative(project, absolute);
        if (!inner)
            return error_set(error, "the path '%s' is outside the repository", *path);
        point_set(path, inner);
    }
    return true;
}

static GPtrArray *plan_ends(Job *job, const char **texts, GError **error)
{
    GPtrArray *operands = job->operands;
    if (operands->len > 2) {
        error_set(error, "bisect takes up to two points, each as one argument; paths go after --");
        return NULL;
    }
    texts[0] = operands->len ? operands->pdata[0] : "HEAD";
    g_autoptr(Point) good = job_point(job, texts[0], error);
    texts[1] = operands->len > 1 ? operands->pdata[1] : good && good->revision ? "HEAD" : "";
    g_autoptr(Point) bad = good ? job_point(job, texts[1], error) : NULL;
    g_autoptr(GPtrArray) pairs = bad ? plan_pairs(job->plan, good, bad, error) : NULL;
    return pairs && (!operands->len || bisect_check_ends(job->project, pairs, error)) ? g_steal_pointer(&pairs) : NULL;
}

/* A point as typed, but for full ids, which are shortened. */
static char *end_label(const char *text)
{
    g_autoptr(GRegex) full_id = g_regex_new("(?<!\\S)([0-9a-f]{10})[0-9a-f]{30}(?![^\\s~^])", G_REGEX_RAW, 0, NULL);
    return *text ? g_regex_replace(full_id, text, -1, 0, "\\1", 0, NULL) : revision_label(NULL);
}

static ExitStatus run(Job *job, Options *options, GError **error)
{
    static const ExitStatus STATUSES[] = {[BISECT_FOUND] = EXIT_ANSWERED,
                                          [BISECT_RANGE] = EXIT_ANSWERED,
                                          [BISECT_NONE] = EXIT_NEGATIVE,
                                          [BISECT_INCONCLUSIVE] = EXIT_INCONCLUSIVE};
    gint64 started_us = g_get_monotonic_time();
    const char *texts[2];
    g_autoptr(GPtrArray) pairs = root_paths(job->project, options->paths, error) ? plan_ends(job, texts, error) : NULL;
    if (pairs && crew_is_needed(job, pairs, false))
        return hosts_ask_each(job, "bisect", pairs, false, error);
    if (!pairs || !job_start(job, "bisect", pairs, error))
        return EXIT_ERROR;
    if (job->is_dry_run)
        return plan_print(job, pairs, 2, true, error) ? EXIT_ANSWERED : EXIT_ERROR;

    Inquiry inquiry = {&job->bench,
                       job->project,
                       options->is_faster ? VERDICT_FASTER : VERDICT_SLOWER,
                       options->first_parent,
                       options->is_deep,
                       options->paths,
                       job->axes.cc ? (char *const *)plan_values(job->plan, AXIS_CC) : NULL};
    g_autoptr(Finding) finding = bisect_run(&inquiry, job->config, pairs, !job->operands->len, error);
    if (!finding || !(finding->ends->all->len || job_refuse_kernel(job, pairs, error)) ||
        !bisect_record(&job->bench, pairs, finding, error))
        return EXIT_ERROR;
    g_autofree char *good = end_label(job->operands->len ? texts[0] : ((Point *)pairs->pdata[0])->revision),
                    *bad = end_label(texts[1]);
    g_autofree char *why = why_command(job, finding);
    FindingView view = {&inquiry,
                        finding,
                        pairs,
                        good,
                        bad,
                        job->is_verbose,
                        (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC,
                        job->settings.seed,
                        why};
    terminal_clear_progress();
    (job->is_json ? finding_print_json : finding_print)(&view);
    return STATUSES[finding->verdict];
}

ExitStatus bisect_command(char ***arguments, GError **error)
{
    g_auto(Job) job = {0};
    g_auto(GStrv) paths = take_paths(*arguments);
    Options options = {.paths = paths};
    const GOptionEntry OWN[] = {
        {"faster", 0, 0, G_OPTION_ARG_NONE, &options.is_faster, "Look for a speed-up", NULL},
        {"first-parent", 0, 0, G_OPTION_ARG_NONE, &options.first_parent, "Take each merged branch as one step", NULL},
        {"deep", 0, 0, G_OPTION_ARG_NONE, &options.is_deep,
         "Go on to the guilty hunks, or to the source file and the pass", NULL},
        G_OPTION_ENTRY_NULL,
    };
    bool ok =
        job_parse(&job, arguments, &HELP, OWN, error) && job_plan(&job, false, error) && job_split_range(&job, error);
    return job_end(&job, ok ? run(&job, &options, error) : EXIT_ERROR, error);
}
