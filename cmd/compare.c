/* perfhunt compare
 *
 *     A: v1.0    B: HEAD
 *       kernel  with           A        B    B/A  99% interval    verdict
 *       argmin  gcc -O2   252 µs  2.24 ms  8.89x  8.70x to 9.10x  slower
 *       sum     gcc -O2                   1.000x  identical code  same
 */
#include "cmd/job.h"

#include "cmd/hosts.h"
#include "cmd/view/gate.h"
#include "cmd/view/plan.h"
#include "cmd/view/terminal.h"
#include "core/config/error.h"
#include "core/repo/span.h"
#include "core/repo/suites.h"
#include "probes/text.h"

static const CommandHelp HELP = {
    "A [B] [FILE.c...]",
    "Tells whether B is slower than A, for each kernel. A point is one argument: a revision and any of cc=, flags=,\n"
    "target=, env=NAME=VALUE, suite= and kernel=. With no revision it is the work tree as it stands. A...B compares B\n"
    "with their merge base.",
    "Examples:\n"
    "  perfhunt compare HEAD                      # have my edits made anything slower?\n"
    "  perfhunt compare v1.0 HEAD -k parse\n"
    "  perfhunt compare origin/main...HEAD --markdown > comment.md    # a gate for pull requests\n"
    "  perfhunt compare flags=-O2 'flags=-O3 -ffast-math' kernel.c\n"
    "  perfhunt compare kernel=findmin kernel=argmin\n"
    "\nExit status: 0 nothing is slower; 1 something is, or a revision newly breaks a kernel; 2 error, or nothing "
    "could\n"
    "be timed; 3 inconclusive.\n",
};

typedef struct {
    gboolean is_markdown;
    char *forked_from; /* the A of A...B */
} Options;

static const char *operand_at(const Job *job, guint index)
{
    return index < job->operands->len ? job->operands->pdata[index] : "";
}

/* The job's own command line, with `bisect` for `compare`, keeps every option that chose what was timed. */
static char *spell_bisect(const Job *job, const Point *a, const Point *b)
{
    if (!a->revision || !b->revision || !point_differs(a, b, AXIS_REVISION))
        return NULL;
    g_auto(GStrv) words = flags_split(job->command_line);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    g_strv_builder_add_many(kept, "perfhunt", "bisect", NULL);
    for (char **word = words + 1; *word; word++)
        if (!g_str_equal(*word, "--markdown"))
            g_strv_builder_add(kept, *word);
    g_auto(GStrv) command = g_strv_builder_end(kept);
    return flags_join(command);
}

static char *label_of(const char *text, const char *forked_from)
{
    g_autofree char *label = revision_label(text);
    return forked_from ? g_strdup_printf("%s (the merge base with %s)", label, *forked_from ? forked_from : "HEAD")
                       : g_steal_pointer(&label);
}

static ExitStatus answer(Job *job, const Options *options, const GPtrArray *pairs, Duels *duels, GError **error)
{
    static const ExitStatus STATUSES[] = {[GATE_PASSES] = EXIT_ANSWERED,
                                          [GATE_FAILS] = EXIT_NEGATIVE,
                                          [GATE_UNDECIDED] = EXIT_INCONCLUSIVE,
                                          [GATE_EMPTY] = EXIT_ERROR};
    const Point *a = pairs->pdata[0], *b = pairs->pdata[1];
    bool has_duels = duels->all->len;
    g_auto(Gate) gate = {0};
    if (!gate_judge(&(GateQuestion){job->project, job->config, job->filter, pairs}, duels, &gate, error) ||
        (gate.verdict == GATE_EMPTY && !has_duels && !*gate.notes && !job_refuse_kernel(job, pairs, error)))
        return EXIT_ERROR;
    g_auto(GStrv) hidden = suites_hidden_changes(job->project, job->config, a, b, error);
    if (!hidden)
        return EXIT_ERROR;
    for (char **note = hidden; *note; note++)
        if (!duels->has_own_kernels || !strstr(*note, "--own-kernels"))
            text_add_once(&gate.notes, *note);

    g_autofree char *a_label = label_of(operand_at(job, 0), options->forked_from),
                    *b_label = label_of(operand_at(job, 1), NULL), *cure = spell_bisect(job, a, b);
    GateView view = {a_label,         b_label,           duels->has_own_kernels ? NULL : cure, duels, &gate,
                     job->is_verbose, job->settings.seed};
    terminal_clear_progress();
    (job->is_json ? gate_print_json : options->is_markdown ? gate_print_markdown : gate_print)(&view);
    if (gate.verdict == GATE_EMPTY)
        error_set(error, "nothing could be compared");
    return STATUSES[gate.verdict];
}

static ExitStatus run(Job *job, const Options *options, GError **error)
{
    if (job->operands->len < 1 || job->operands->len > 2) {
        error_set(error,
                  "compare takes one or two points, each as one argument: perfhunt compare v1.0 'HEAD cc=clang'");
        return EXIT_ERROR;
    }
    g_autoptr(Point) a = job_point(job, operand_at(job, 0), error);
    g_autoptr(Point) b = a ? job_point(job, operand_at(job, 1), error) : NULL;
    g_autoptr(GPtrArray) pairs = b ? plan_pairs(job->plan, a, b, error) : NULL;
    if (pairs && crew_is_needed(job, pairs, false))
        return hosts_compare(job, pairs, options->is_markdown, error);
    if (!pairs || !job_start(job, "compare", pairs, error))
        return EXIT_ERROR;
    if (job->is_dry_run)
        return plan_print(job, pairs, 2, false, error) ? EXIT_ANSWERED : EXIT_ERROR;

    DuelRules rules = {.purpose = "compare", .own_kernels_of = job->config};
    g_autoptr(Duels) duels = duels_run(&job->bench, pairs, &rules, error);
    return duels && duels_check_placement(&job->bench, duels, error) ? answer(job, options, pairs, duels, error)
                                                                     : EXIT_ERROR;
}

ExitStatus compare_command(char ***arguments, GError **error)
{
    g_auto(Job) job = {0};
    Options options = {0};
    const GOptionEntry OWN[] = {
        {"markdown", 0, 0, G_OPTION_ARG_NONE, &options.is_markdown, "Print a comment for a pull request", NULL},
        G_OPTION_ENTRY_NULL,
    };
    bool ok = job_parse(&job, arguments, &HELP, OWN, error) &&
              (!job.is_json || !options.is_markdown || error_set(error, "give --json or --markdown, not both")) &&
              job_plan(&job, false, error);
    g_autofree char *forked_from = ok && job.operands->len == 1 && span_is_spelled(operand_at(&job, 0))
                                       ? text_capture("^(.*?)\\.\\.\\.", operand_at(&job, 0))
                                       : NULL;
    options.forked_from = forked_from;
    return job_end(&job, ok && job_split_range(&job, error) ? run(&job, &options, error) : EXIT_ERROR, error);
}
