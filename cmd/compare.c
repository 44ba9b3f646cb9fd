/* perfhunt compare
 *
 *     A: v1.0    B: HEAD
 *       kernel  with           A        B    B/A  99% interval    verdict
 *       argmin  gcc -O2   252 µs  2.24 ms  8.89x  8.70x to 9.10x  slower
 *       sum     gcc -O2                   1.000x  identical code  same
 */
#include "cmd/job.h"

#include "cmd/view/duels.h"
#include "cmd/view/json.h"
#include "cmd/view/plan.h"
#include "cmd/view/terminal.h"
#include "core/config/error.h"
#include "core/repo/suites.h"
#include "probes/text.h"

#include <math.h>

static const CommandHelp HELP = {
    "A [B] [FILE.c...]",
    "Tells whether B is slower than A, for each kernel. A point is one argument: a revision and any of cc=, flags=,\n"
    "target=, env=NAME=VALUE, suite= and kernel=. With no revision it is the work tree as it stands.",
    "Examples:\n"
    "  perfhunt compare HEAD                      # have my edits made anything slower?\n"
    "  perfhunt compare v1.0 HEAD -k parse\n"
    "  perfhunt compare flags=-O2 'flags=-O3 -ffast-math' kernel.c\n"
    "  perfhunt compare kernel=findmin kernel=argmin\n"
    "\nExit status: 0 nothing is slower; 1 something is; 2 error, or nothing could be timed; 3 inconclusive.\n",
};

static ExitStatus judge(const Duels *duels, GError **error)
{
    guint timed = 0, undecided = 0;
    for (guint i = 0; i < duels->all->len; i++) {
        const Pair *pair = ((Duel *)duels->all->pdata[i])->pair;
        timed += !isnan(pair->ratio);
        undecided += pair_is_undecided(pair);
    }
    if (!timed)
        error_set(error, "nothing could be compared");
    return duels_count(duels, VERDICT_SLOWER) ? EXIT_NEGATIVE : undecided ? EXIT_INCONCLUSIVE : EXIT_ANSWERED;
}

static void print(const Job *job, const char *a, const char *b, const Duels *duels, char *const *hidden)
{
    terminal_clear_progress();
    if (job->is_json) {
        g_auto(GStrv) notes = duels_notes(duels);
        for (; *hidden; hidden++)
            text_add_once(&notes, *hidden);
        json_print(json_pack("{so so sI}", "results", json_of_duels(duels, job->is_verbose), "notes",
                             json_of_texts(notes), "seed", (json_int_t)job->settings.seed));
        return;
    }
    terminal_line(COLOUR_BOLD, "A: %s    B: %s", *a ? a : "the work tree", *b ? b : "the work tree");
    duels_print(duels, job->is_verbose);
    for (; *hidden; hidden++)
        terminal_line(COLOUR_NONE, "%s", *hidden);
}

static ExitStatus run(Job *job, GError **error)
{
    if (job->operands->len < 1 || job->operands->len > 2) {
        error_set(error,
                  "compare takes one or two points, each as one argument: perfhunt compare v1.0 'HEAD cc=clang'");
        return EXIT_ERROR;
    }
    const char *a_text = job->operands->pdata[0], *b_text = job->operands->len > 1 ? job->operands->pdata[1] : "";
    g_autoptr(Point) a = job_point(job, a_text, error);
    g_autoptr(Point) b = a ? job_point(job, b_text, error) : NULL;
    g_autoptr(GPtrArray) pairs = b ? plan_pairs(job->plan, a, b, error) : NULL;
    if (!pairs || !job_start(job, "compare", pairs, error))
        return EXIT_ERROR;
    if (job->is_dry_run)
        return plan_print(job, pairs, 2, false, error) ? EXIT_ANSWERED : EXIT_ERROR;

    g_autoptr(Duels) duels = duels_run(&job->bench, pairs, &(DuelRules){.purpose = "compare"}, error);
    if (!duels || !(duels->all->len || job_refuse_kernel(job, pairs, error)) ||
        !duels_check_placement(&job->bench, duels, error))
        return EXIT_ERROR;
    g_auto(GStrv) hidden = suites_hidden_changes(job->project, job->config, a, b, error);
    if (!hidden)
        return EXIT_ERROR;
    print(job, a_text, b_text, duels, hidden);
    return judge(duels, error);
}

ExitStatus compare_command(char ***arguments, GError **error)
{
    g_auto(Job) job = {0};
    bool ok =
        job_parse(&job, arguments, &HELP, NULL, error) && job_plan(&job, false, error) && job_split_range(&job, error);
    return job_end(&job, ok ? run(&job, error) : EXIT_ERROR, error);
}
