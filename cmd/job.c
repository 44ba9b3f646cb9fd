#include "cmd/job.h"

#include "cmd/view/terminal.h"
#include "core/build/toolchain.h"
#include "core/config/error.h"
#include "core/config/suggest.h"
#include "core/remote/remote.h"
#include "core/repo/gaps.h"
#include "core/repo/setup.h"
#include "core/repo/span.h"
#include "core/repo/suites.h"
#include "probes/text.h"
#include "store/fills.h"
#include "store/tasks.h"

#include <math.h>

/* `suffix` may follow the number. Leaves `value` alone if the option was not given. */
static bool read_number(const char *option, const char *text, const char *suffix, double most, double *value,
                        GError **error)
{
    if (!text)
        return true;
    char *end;
    *value = g_ascii_strtod(text, &end);
    end += strspn(end, " ");
    if (end == text || (*end && !g_str_equal(end, suffix)) || !(*value > 0 && *value <= most))
        return error_set(error, "--%s takes a number of %s above 0 and up to %.0f, not '%s'", option,
                         *suffix == '%' ? "percent" : "seconds", most, text);
    return true;
}

bool job_read_threshold(const char *text, double *threshold, GError **error)
{
    double percent = DEFAULT_THRESHOLD * 100;
    if (!read_number("threshold", text, "%", 10000, &percent, error))
        return false;
    *threshold = percent / 100;
    if (percent < 0.1 && !strchr(text, '%'))
        return error_set(error, "--threshold is in percent: write %g for %g%%, or %g%% if that is meant", percent * 100,
                         percent * 100, percent);
    return true;
}

bool job_read_filter(const char *text, GRegex **filter, GError **error)
{
    *filter = text ? g_regex_new(text, G_REGEX_RAW, 0, error) : NULL;
    g_prefix_error(error, "-k takes a regular expression: ");
    return !text || *filter;
}

bool job_read_numbers(Job *job, GError **error)
{
    const double YEAR_S = 31536000;
    guint64 seed = g_random_int();
    if (job->seed_text && !g_ascii_string_to_unsigned(job->seed_text, 10, 0, G_MAXUINT32, &seed, NULL))
        return error_set(error, "--seed takes a whole number from 0 to %u, not '%s'", G_MAXUINT32, job->seed_text);
    job->settings.seed = seed;
    return job_read_threshold(job->threshold_text, &job->bench.threshold, error) &&
           read_number("budget", job->budget_text, "s", YEAR_S, &job->bench.budget_s, error) &&
           read_number("timeout", job->timeout_text, "s", YEAR_S, &job->settings.timeout_s, error);
}

/* Leaves out what start_worker() puts after the command's name. */
static char *spell_as_typed(char **arguments)
{
    enum { WORKER_WORDS = 6 };
    if (g_strv_length(arguments) <= WORKER_WORDS || !g_str_equal(arguments[1], "--worker-host"))
        return flags_join(arguments);
    g_autofree char *rest = flags_join(arguments + 1 + WORKER_WORDS);
    return g_strjoin(" ", arguments[0], rest, NULL);
}

bool job_parse(Job *job, char ***arguments, const CommandHelp *help, const GOptionEntry *own, GError **error)
{
    const GOptionEntry SHARED[] = {
        {"kernel", 'k', 0, G_OPTION_ARG_FILENAME, &job->filter_text, "Only the kernels and cases that match", "REGEX"},
        {"cc", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job->axes.cc, "Compilers (gcc and clang)", "CC,..."},
        {"flags", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job->axes.flags, "One set of flags; repeat it for more (-O2)",
         "FLAGS"},
        {"target", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job->axes.target, "Target CPUs, as -march or -mcpu names them",
         "CPU,..."},
        {"env", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job->axes.env,
         "A variable for the kernels; repeat a name to try each value", "NAME=VALUE"},
        {"suite", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job->axes.suite, "Only these suites of perfhunt.yaml",
         "NAME,..."},
        {"host", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job->axes.host, "Hosts of perfhunt.yaml to time on (local)",
         "NAME,..."},
        {"worker-host", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &job->worker_host, NULL, NULL},
        {"worker-run", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &job->worker_run, NULL, NULL},
        {"build", 0, 0, G_OPTION_ARG_FILENAME, &job->commands.build, "The project's own build, in place of any suite",
         "COMMAND"},
        {"run", 0, 0, G_OPTION_ARG_FILENAME, &job->commands.run,
         "Its benchmark: timed whole, unless its output is read", "COMMAND"},
        {"read", 0, 0, G_OPTION_ARG_FILENAME, &job->commands.read, "The benchmark's harness, such as google-benchmark",
         "NAME"},
        {"pattern", 0, 0, G_OPTION_ARG_FILENAME, &job->commands.pattern,
         "Or a pattern with the groups kernel, value and unit", "REGEX"},
        {"overlay", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job->commands.overlay,
         "A file or folder that every revision takes from the work tree", "PATH"},
        {"own-kernels", 0, 0, G_OPTION_ARG_NONE, &job->has_own_kernels,
         "Use each revision's kernel files, not the work tree's", NULL},
        {"metric", 0, 0, G_OPTION_ARG_FILENAME, &job->metric_text,
         "time, compile-time, memory, allocations, code-size, instructions or cycles", "NAME"},
        {"threshold", 0, 0, G_OPTION_ARG_FILENAME, &job->threshold_text, "The least change that counts (2)", "PERCENT"},
        {"budget", 0, 0, G_OPTION_ARG_FILENAME, &job->budget_text,
         "Most time for one comparison (10, or 20 rounds if longer)", "SECONDS"},
        {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &job->timeout_text,
         "Most time for one kernel process (50 times its first good run)", "SECONDS"},
        {"seed", 0, 0, G_OPTION_ARG_FILENAME, &job->seed_text, "Replay the random orders of an earlier run", "N"},
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &job->db, "The store (.git/perfhunt/timings.db)", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &job->is_json, "Print one JSON object", NULL},
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &job->is_verbose,
         "Show how the rounds were spread, and what each target meant", NULL},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &job->is_dry_run,
         "Print the plan and its likely cost; build and store nothing", NULL},
        G_OPTION_ENTRY_NULL,
    };
    job->command_line = spell_as_typed(*arguments);
    job->operands = g_ptr_array_new_with_free_func(g_free);
    if (!command_parse(arguments, help, (const GOptionEntry *[]){SHARED, own, NULL}, error) ||
        !job_read_numbers(job, error) ||
        (job->metric_text && !metric_parse(job->metric_text, &job->bench.metric, error)))
        return false;
    job->settings.metric = job->bench.metric;
    for (char **operand = *arguments + 1; *operand; operand++)
        g_ptr_array_add(job->operands, g_strdup(*operand));
    bool ok = job_read_filter(job->filter_text, &job->filter, error);
    job->settings.filter = job->filter;
    return ok;
}

/* A branch may be called fix/argmin.c, so a name that is no file is first tried as a revision. */
static bool is_kernel_file(const Job *job, const char *operand)
{
    if (!language_of(operand) || g_file_test(operand, G_FILE_TEST_EXISTS))
        return language_of(operand);
    g_autofree char *id = job->project->repo ? repo_resolve(job->project->repo, operand, NULL) : NULL;
    return !id && !strchr(operand, '=');
}

bool job_plan(Job *job, bool adds_native, GError **error)
{
    job->project = project_open(error);
    if (!job->project)
        return false;
    GPtrArray *files = job->files = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < job->operands->len;)
        if (is_kernel_file(job, job->operands->pdata[i]))
            g_ptr_array_add(files, g_ptr_array_steal_index(job->operands, i));
        else
            i++;
    job->config = suites_load(job->project, files, &job->commands, error);
    for (guint i = 0; job->config && i < job->config->suites->len; i++)
        ((Suite *)job->config->suites->pdata[i])->has_own_kernels = job->has_own_kernels;
    PlanOptions axes = job->axes;
    char *own_host[] = {job->worker_host, NULL};
    axes.host = job->worker_host && axes.host ? own_host : axes.host;
    job->plan = job->config ? plan_new(job->config, &axes, adds_native, error) : NULL;
    return job->plan;
}

Point *job_point(const Job *job, const char *text, GError **error)
{
    g_autoptr(Point) point = point_parse(text, error);
    if (!point || !point->revision)
        return g_steal_pointer(&point);
    if (!job->project->repo) {
        error_set(error, "'%s' would be a revision, but this is not a git repository", point->revision);
        return NULL;
    }
    g_autofree char *typed = point->revision;
    point->revision = repo_resolve(job->project->repo, typed, error);
    if (!point->revision && text_matches("^(gcc|clang)(-\\d+)?$", typed))
        g_prefix_error(error, "write cc=%s for a compiler: ", typed);
    point->branch = repo_branch(job->project->repo, typed);
    return point->revision ? g_steal_pointer(&point) : NULL;
}

bool job_split_range(Job *job, GError **error)
{
    const char *text = job->operands->len == 1 ? job->operands->pdata[0] : "";
    if (!span_is_spelled(text))
        return true;
    g_auto(GStrv) ends = span_ends(job->project->repo, text, error);
    g_ptr_array_set_size(job->operands, 0);
    for (int i = 0; ends && i < 2; i++)
        g_ptr_array_add(job->operands, g_strdup(ends[i]));
    return ends;
}

bool job_begin(Job *job, const char *command, GError **error)
{
    interrupt_catch();
    g_autofree char *path = project_store_path(job->project, job->db);
    g_autoptr(Store) store = store_open(path, error);
    StoreRun run = {command, job->command_line, PERFHUNT_VERSION, job->settings.seed};
    if (store && job->worker_run)
        store_run_join(store, g_ascii_strtoll(job->worker_run, NULL, 10));
    else if (!store || !store_run_begin(store, &run, error) ||
             (job->project->repo && !store_run_set_setup(store, setup_digest(job->project, job->config).hex, error)))
        return false;
    job->settings.project = job->project;
    job->settings.config = job->config;
    job->bench.store = g_steal_pointer(&store);
    job->bench.repo = job->project->repo;
    job->bench.thresholds = job->threshold_text ? NULL : job->config->thresholds;
    job->bench.progress = job->settings.progress = terminal_progress();
    job->bench.timed = text_set_new();
    return true;
}

bool job_start(Job *job, const char *command, GPtrArray *points, GError **error)
{
    if (!gaps_check_sparse(job->project, job->config, points, error))
        return false;
    for (guint i = 0; i < points->len; i++) {
        const Point *point = points->pdata[i];
        if (job_remote_host(job, point->host))
            return job->is_dry_run || (job_begin(job, command, error) && job_reach_host(job, points, error));
        bool is_built = suite_builds_compiler(config_suite(job->config, point->suite), point->cc);
        g_autofree char *compiler = is_built ? NULL : toolchain_locate(point->cc, error);
        if (!compiler && !is_built)
            return false;
    }
    return job->is_dry_run || (job_begin(job, command, error) && job_open_lab(job, error));
}

bool job_open_lab(Job *job, GError **error)
{
    if (job->bench.lab && job->bench.lab->node)
        return remote_lab_renew(job->bench.lab, error);
    if (job->bench.lab)
        job->bench.lab->ops->free(job->bench.lab);
    job->bench.lab = local_lab_new(&job->settings, error);
    return job->bench.lab;
}

bool job_refuse_kernel(const Job *job, const GPtrArray *points, GError **error)
{
    GHashTable *known = job->bench.lab->kernel_names;
    const char *wanted = job->filter_text;
    for (guint i = 0; i < points->len; i++) {
        const char *named = ((Point *)points->pdata[i])->kernel;
        wanted = named && !g_hash_table_contains(known, named) ? named : wanted;
    }
    if (!g_hash_table_size(known) && job->filter_text && suite_is_command(job->config->suites->pdata[0]))
        return error_set(error, "no kernel matches -k '%s'; leave it out to see their names", job->filter_text);
    if (!g_hash_table_size(known))
        return error_set(error,
                         "the kernel files define no kernel; one starts with PH_KERNEL(name), from <perfhunt.h>");
    if (!wanted)
        return error_set(error,
                         "the two points have no case in common; name one on each side, as in kernel=sum/n=1000");
    g_autofree const char **names = text_sorted_keys(known);
    g_autofree char *near = suggest_near(wanted, names);
    guint count = g_hash_table_size(known);
    names[MIN(count, 12)] = NULL;
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return error_set(error, "unknown kernel '%s'%s; there are: %s%s", wanted, near, list, count > 12 ? ", ..." : "");
}

ExitStatus job_end(Job *job, ExitStatus status, GError **error)
{
    terminal_clear_progress();
    status = *error ? EXIT_ERROR : status;
    int stored = *error && interrupt_signal() ? 128 + interrupt_signal() : (int)status;
    bool owns_run = job->bench.store && !job->worker_run;
    return !owns_run || store_run_end(job->bench.store, stored, *error ? NULL : error) ? status : EXIT_ERROR;
}

void job_clear(Job *job)
{
    if (job->bench.lab)
        job->bench.lab->ops->free(job->bench.lab);
    g_clear_pointer(&job->bench.store, store_close);
    g_clear_pointer(&job->bench.timed, g_hash_table_unref);
    g_clear_pointer(&job->filter, g_regex_unref);
    g_clear_pointer(&job->plan, plan_free);
    g_clear_pointer(&job->config, config_free);
    g_clear_pointer(&job->project, project_free);
    g_clear_pointer(&job->operands, g_ptr_array_unref);
    g_clear_pointer(&job->files, g_ptr_array_unref);
    char **lists[] = {job->axes.host,   job->axes.suite, job->axes.cc,         job->axes.flags,
                      job->axes.target, job->axes.env,   job->commands.overlay};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    char *texts[] = {job->filter_text,    job->db,           job->threshold_text, job->budget_text,
                     job->timeout_text,   job->seed_text,    job->metric_text,    job->command_line,
                     job->commands.build, job->commands.run, job->commands.read,  job->commands.pattern,
                     job->worker_host,    job->worker_run};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
