/* perfhunt explain
 *
 *     argmin/n=512000 is 8.9x slower at B: 252 µs → 2.24 ms   (99% interval 8.70x to 9.10x)
 *
 *     branch-to-select in argmin
 *       B's loop chooses by selects such as `vmovsd %xmm2,%xmm0,%xmm0{%k1}`, so each turn waits for the one before.
 *
 *     Cures
 *       flags             B  against B
 *       -mno-avx512f  255 µs     0.11x  results agree
 *
 *     Time by function
 *          added       A        B  function
 *       +1.99 ms  252 µs  2.24 ms  argmin
 */
#include "cmd/job.h"

#include "cmd/hosts.h"
#include "cmd/view/explanation.h"
#include "cmd/view/flame.h"
#include "cmd/view/json.h"
#include "cmd/view/plan.h"
#include "cmd/view/terminal.h"
#include "core/config/error.h"
#include "core/explain/explain.h"
#include "core/explain/reproducer.h"
#include "store/explanations.h"

static const CommandHelp HELP = {
    "A [B] [FILE.c...]",
    "Tells why B is slower than A: the functions and lines that gained time, what changed in their hot loops, and the\n"
    "flags that were measured to cure it. Points are as for `perfhunt compare`. Of several kernels and variants, it\n"
    "explains the one that lost most.",
    "Examples:\n"
    "  perfhunt explain 3f9c2ab^ 3f9c2ab -k parse\n"
    "  perfhunt explain target=x86-64 target=native --cc clang kernel.c\n"
    "  perfhunt explain kernel=findmin kernel=argmin --flame why.svg\n"
    "  perfhunt explain cc=clang-13 cc=clang-19 kernel.c --markdown > report.md\n"
    "\nExit status: 0 answered; 2 error; 3 it is not clear whether B is slower.\n",
};

typedef struct {
    gboolean is_markdown, spares_cures;
    char *flame_path;
} Options;

static bool record(Store *store, const Explanation *explanation, const json_t *document, GError **error)
{
    const Point *a = explanation->duel->pair->baseline->entry->point,
                *b = explanation->duel->pair->candidate->entry->point;
    unsigned axes = point_differences(a, b) | 1U << AXIS_REVISION | POINT_FULL_IDS;
    g_autofree char *a_words = point_words(a, axes), *b_words = point_words(b, axes),
                    *text = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(9));
    return store_explanation_add(store, &(StoreExplanation){a_words, b_words, b->kernel, explanation->ratio, text},
                                 error);
}

static bool write_flame(const char *path, const ExplanationView *view, GError **error)
{
    g_autofree char *text = flame_draw(view);
    if (g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, error))
        return true;
    g_prefix_error(error, "--flame: ");
    return false;
}

static bool answer(Job *job, const Options *options, const Explanation *explanation, GError **error)
{
    g_autofree char *script = NULL;
    if (options->is_markdown && !reproducer_write(job->bench.lab, explanation->duel->pair, &script, error))
        return false;
    ExplanationView view = {explanation, job->command_line, job->bench.lab->cpu,
                            script,      job->is_verbose,   job->settings.seed};
    json_auto_t *document = json_of_explanation(&view);
    if (!record(job->bench.store, explanation, document, error))
        return false;
    terminal_clear_progress();
    if (job->is_json)
        json_print(json_incref(document));
    else
        (options->is_markdown ? explanation_print_markdown : explanation_print)(&view);
    return !options->flame_path || write_flame(options->flame_path, &view, error);
}

static GPtrArray *plan_sides(const Job *job, GError **error)
{
    const GPtrArray *operands = job->operands;
    if (operands->len < 1 || operands->len > 2) {
        error_set(error,
                  "explain takes one or two points, each as one argument: perfhunt explain v1.0 'HEAD cc=clang'");
        return NULL;
    }
    g_autoptr(Point) a = job_point(job, operands->pdata[0], error);
    g_autoptr(Point) b = a ? job_point(job, operands->len > 1 ? operands->pdata[1] : "", error) : NULL;
    return b ? plan_pairs(job->plan, a, b, error) : NULL;
}

static ExitStatus run(Job *job, const Options *options, GError **error)
{
    g_autoptr(GPtrArray) pairs = plan_sides(job, error);
    if (pairs && crew_is_needed(job, pairs, false)) {
        if (!options->flame_path)
            return hosts_ask_each(job, "explain", pairs, options->is_markdown, error);
        error_set(error, "--flame draws one host's graph; give --host one name");
        return EXIT_ERROR;
    }
    if (!pairs || !job_start(job, "explain", pairs, error))
        return EXIT_ERROR;
    if (job->is_dry_run)
        return plan_print(job, pairs, 2, false, error) ? EXIT_ANSWERED : EXIT_ERROR;
    g_autoptr(Explanation) explanation = explain_run(&job->bench, pairs, !options->spares_cures, error);
    if (explanation && !explanation->duel)
        job_refuse_kernel(job, pairs, error);
    if (!explanation || !explanation->duel || !answer(job, options, explanation, error))
        return EXIT_ERROR;
    bool is_unclear = explanation->duel->pair->verdict == VERDICT_INCONCLUSIVE && !explanation->is_placement;
    return is_unclear ? EXIT_INCONCLUSIVE : EXIT_ANSWERED;
}

static bool check_options(const Job *job, const Options *options, GError **error)
{
    g_autofree char *folder = options->flame_path ? g_path_get_dirname(options->flame_path) : NULL;
    if (job->is_json && options->is_markdown)
        return error_set(error, "give --json or --markdown, not both");
    if (folder && !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return error_set(error, "--flame: there is no folder '%s'", folder);
    return job->bench.metric == METRIC_TIME ||
           error_set(error, "explain profiles time, not %s; `perfhunt compare` takes any --metric",
                     metric_name(job->bench.metric));
}

ExitStatus explain_command(char ***arguments, GError **error)
{
    g_auto(Job) job = {0};
    Options options = {0};
    const GOptionEntry OWN[] = {
        {"markdown", 0, 0, G_OPTION_ARG_NONE, &options.is_markdown, "Print a bug report, with a reproducer", NULL},
        {"flame", 0, 0, G_OPTION_ARG_FILENAME, &options.flame_path, "Also draw a differential flame graph", "FILE.svg"},
        {"no-cures", 0, 0, G_OPTION_ARG_NONE, &options.spares_cures, "Try no flags, each of which takes a build", NULL},
        G_OPTION_ENTRY_NULL,
    };
    bool ok = job_parse(&job, arguments, &HELP, OWN, error) && check_options(&job, &options, error) &&
              job_plan(&job, false, error) && job_split_range(&job, error);
    ExitStatus status = job_end(&job, ok ? run(&job, &options, error) : EXIT_ERROR, error);
    g_free(options.flame_path);
    return status;
}
