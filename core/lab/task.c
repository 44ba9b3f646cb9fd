#include "core/lab/task.h"

#include "core/build/script.h"
#include "core/lab/allocations.h"
#include "probes/counter.h"
#include "probes/text.h"

#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

/* Starting a harness takes a few milliseconds, and more processes tell more than longer ones. */
static const double HARNESS_RUN_S = 0.02;
static const double FIRST_TIMEOUT_S = 300, LEAST_TIMEOUT_S = 5, TIMEOUT_SCALE = 50;
/* A busy machine can hold a run up for this long, so a time-out within it must happen twice. */
static const double LONGEST_STALL_S = 5;

void task_free(Task *task)
{
    GHashTable *tables[] = {task->reads, task->functions, task->inputs};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_clear_pointer(&tables[i], g_hash_table_unref);
    g_clear_pointer(&task->results, g_array_unref);
    g_strfreev(task->env);
    g_strfreev(task->programs);
    g_free(task->detail);
    g_free(task->compiler_flags);
    g_free(task);
}

void outcome_clear(Outcome *outcome)
{
    g_clear_pointer(&outcome->results, g_array_unref);
    g_clear_pointer(&outcome->detail, g_free);
}

void launch_clear(Launch *launch)
{
    g_strfreev(launch->argv);
    g_strfreev(launch->env);
    g_strfreev(launch->programs);
    g_free(launch->folder);
    g_free(launch->top);
}

const char *task_whole_name(const Suite *suite, Metric metric)
{
    bool is_of_build = metric == METRIC_COMPILE_TIME || !suite->run;
    return is_of_build ? "build" : *suite->names && !suite_has_reader(suite) ? suite->names[0] : "run";
}

Result *results_find(const GArray *results, const char *name)
{
    for (guint i = 0; results && i < results->len; i++)
        if (g_str_equal(g_array_index(results, Result, i).name, name))
            return &g_array_index(results, Result, i);
    return NULL;
}

/* No case has a name with a line break. */
static char *first_run_key(const Task *task, const char *kernel)
{
    bool is_selected = kernel && task->format && format_can_select(task->format);
    return g_strconcat(task->tree->suite->name, "\n", is_selected ? kernel : "", NULL);
}

static double timeout_s(const LocalLab *local, const Task *task, const char *kernel)
{
    g_autofree char *own_key = first_run_key(task, kernel), *whole_key = first_run_key(task, NULL);
    const double *first_s = g_hash_table_lookup(local->first_s, own_key);
    first_s = first_s ? first_s : g_hash_table_lookup(local->first_s, whole_key);
    if (local->settings.timeout_s)
        return local->settings.timeout_s;
    return first_s ? MAX(LEAST_TIMEOUT_S, TIMEOUT_SCALE * MAX(*first_s, task->usage.wall_ns / 1e9)) : FIRST_TIMEOUT_S;
}

bool task_launch(LocalLab *local, const Task *task, const char *kernel, const char *home, Launch *launch,
                 GError **error)
{
    const Project *project = local->settings.project;
    if (task->product && !site_mount(task->product->site, home, error))
        return false;
    *launch = (Launch){.top = task->product ? product_top_here(task->product) : g_strdup(project->root),
                       .env = g_strdupv(task->env),
                       .programs = g_new0(char *, (task->programs ? g_strv_length(task->programs) : 0) + 1),
                       .timeout_s = timeout_s(local, task, kernel)};
    launch->folder = g_canonicalize_filename(project->folder, launch->top);
    for (guint i = 0; task->programs && task->programs[i]; i++)
        launch->programs[i] = g_build_filename(launch->top, task->programs[i], NULL);
    g_auto(GStrv) steering = task->format ? format_environment(task->format, kernel, HARNESS_RUN_S) : NULL;
    const GRegex *filter = local->settings.filter;
    g_autofree char *narrowing =
        task->format && filter ? format_narrow(task->format, g_regex_get_pattern(filter)) : NULL;
    launch->env = env_assign(env_assign(launch->env, steering, false), (char *[]){narrowing, NULL}, false);
    const char *run = task->tree->suite->run;
    launch->argv = script_argv(run ? run : "true", launch->env, launch->folder);
    return true;
}

static void result_clear(Result *result)
{
    g_free(result->name);
}

static void set_whole(Outcome *outcome, const Task *task, Metric metric, double value)
{
    Result result = {
        .name = g_strdup(task_whole_name(task->tree->suite, metric)), .ns = value, .allocations = NAN, .bytes = NAN};
    outcome->results = g_array_append_val(g_array_new(FALSE, FALSE, sizeof result), result);
    g_array_set_clear_func(outcome->results, (GDestroyNotify)result_clear);
}

static void fail(Outcome *outcome, Status status, char *detail)
{
    g_clear_pointer(&outcome->results, g_array_unref);
    outcome->status = status;
    outcome->detail = detail;
}

static void take_failure(Outcome *outcome, const Run *run)
{
    g_autofree char *last = run->state == RUN_FAILED && run->usage.wait_status
                                ? text_capture("(?m)(\\S.{0,300}).*\\s*\\z", run->words)
                                : NULL;
    fail(outcome, run->state == RUN_TIMED_OUT ? STATUS_TIMED_OUT : STATUS_CRASHED,
         g_strconcat("`run` ", run->failure, last ? ": " : NULL, last, NULL));
}

static char *on_one_line(const char *text)
{
    g_auto(GStrv) words = text_capture_all("(\\S+)", text);
    return g_strjoinv(" ", words);
}

/* A harness may exit with an error because one of its rows failed, and then says which. */
static void take_results(Outcome *outcome, Reader *reader, const Run *run, Metric metric, bool is_narrowed)
{
    g_autoptr(GError) cause = NULL;
    bool has_failed_row = false;
    outcome->results = reader_finish(reader, &cause);
    for (guint i = 0; outcome->results && i < outcome->results->len; i++) {
        Result *result = &g_array_index(outcome->results, Result, i);
        has_failed_row |= result->failure != NULL;
        if (run->usage.is_single)
            result->ns = result_own_ns(result, run->usage.wall_ns - run->usage.cpu_ns);
        result->ns = metric == METRIC_ALLOCATIONS ? result->allocations : result->ns;
    }
    /* The harness was asked for kernels that this revision lacks. */
    if (cause && !run->failure && is_narrowed && strstr(run->words, "Failed to match any benchmarks"))
        outcome->results = g_array_new(FALSE, FALSE, sizeof(Result));
    else if (run->failure && !(has_failed_row && WIFEXITED(run->usage.wait_status) && run->usage.wait_status))
        take_failure(outcome, run);
    else if (cause)
        fail(outcome, STATUS_CRASHED, on_one_line(cause->message));
}

/* A harness repeats its kernels until it has had its time, so a slower one may well end sooner. */
static void refuse_unread_harness(Outcome *outcome, const char *words)
{
    g_autofree const char **names = format_names();
    for (const char **name = names; *words && *name && outcome->results; name++) {
        g_autoptr(Format) format = format_new(*name, NULL, NULL);
        g_autoptr(Reader) reader = reader_new(format, (char *[]){NULL});
        reader_feed(reader, words, strlen(words));
        g_autoptr(GArray) results = reader_finish(reader, NULL);
        /* Chairmarks prints a bare time, as any program may. */
        if (results &&
            !(g_str_equal(*name, "chairmarks") && !text_matches("\\d allocs: |Benchmark: \\d+ sample", words))) {
            outcome->harness = *name;
            fail(outcome, STATUS_UNSUPPORTED,
                 g_strdup_printf("`run` prints results of %s, which chooses how often it repeats, so the time of the "
                                 "process tells nothing; add --read %s, or --read none to measure it all the same",
                                 *name, *name));
        }
    }
}

/* A descriptor whose first word counts the metric in the next process; 0 if it needs none. */
static int open_meter(LocalLab *local, const Task *task, char ***env, GError **error)
{
    Metric metric = local->settings.metric;
    if (metric == METRIC_INSTRUCTIONS || metric == METRIC_CYCLES)
        return counter_open_for_children(metric == METRIC_CYCLES ? COUNTER_CYCLES : COUNTER_INSTRUCTIONS, error);
    g_autofree char *cc = metric == METRIC_ALLOCATIONS && !task->format ? toolchain_locate(POINT_OWN_CC, NULL) : NULL;
    return cc ? allocations_open(local->workshop, cc, env, error) : 0;
}

static bool time_build(const Task *task, Outcome *outcome, GError **error)
{
    char *failure = NULL;
    if (!product_time_build(task->product, &outcome->usage.wall_ns, &failure, error))
        return false;
    if (failure)
        fail(outcome, STATUS_BUILD_FAILED, failure);
    else
        set_whole(outcome, task, METRIC_COMPILE_TIME, outcome->usage.wall_ns);
    return true;
}

static bool run_once(LocalLab *local, const Task *task, Launch *launch, Outcome *outcome, GError **error)
{
    Metric metric = local->settings.metric;
    int meter = open_meter(local, task, &launch->env, error);
    g_autoptr(Reader) reader = task->format ? reader_new(task->format, task->tree->suite->names) : NULL;
    RunPlan plan = {.argv = launch->argv,
                    .env = launch->env,
                    .folder = launch->folder,
                    .timeout_s = launch->timeout_s,
                    .wants_peak = !meter && (!task->results || metric == METRIC_MEMORY),
                    .is_heard = reader || !task->results,
                    .feed = reader ? (void (*)(void *, const char *, size_t))reader_feed : NULL,
                    .data = reader};
    g_auto(Run) run = {0};
    bool ok = meter >= 0 && run_command(&plan, &run, error);
    outcome->usage = run.usage;
    if (ok && reader)
        take_results(outcome, reader, &run, metric, local->settings.filter && !task->results);
    else if (ok && run.failure)
        take_failure(outcome, &run);
    else if (ok)
        set_whole(outcome, task, metric,
                  meter                     ? counter_read(meter)
                  : metric == METRIC_MEMORY ? run.usage.peak_bytes
                                            : run.usage.wall_ns);
    if (ok && !reader && !task->results && !task->tree->suite->read && !task->tree->suite->pattern &&
        metric != METRIC_MEMORY && metric != METRIC_CODE_SIZE)
        refuse_unread_harness(outcome, run.words);
    if (meter > 0)
        close(meter);
    return ok;
}

bool task_measure(LocalLab *local, const Task *task, const char *kernel, const char *home, Outcome *outcome,
                  GError **error)
{
    Metric metric = local->settings.metric;
    *outcome = (Outcome){.usage = {.cpu_ns = NAN, .peak_bytes = NAN}};
    if (metric == METRIC_COMPILE_TIME && task->results)
        return time_build(task, outcome, error);
    if (metric == METRIC_COMPILE_TIME || (metric == METRIC_CODE_SIZE && (task->results || !task->tree->suite->run))) {
        outcome->usage.wall_ns = metric == METRIC_CODE_SIZE ? 1 : task->product->build_s * 1e9;
        set_whole(outcome, task, metric, metric == METRIC_CODE_SIZE ? task->code_bytes : outcome->usage.wall_ns);
        return true;
    }
    for (int attempt = 0; attempt < 2; attempt++) {
        g_auto(Launch) launch = {0};
        outcome_clear(outcome);
        outcome->status = STATUS_OK;
        if (!task_launch(local, task, kernel, home, &launch, error) || !run_once(local, task, &launch, outcome, error))
            return false;
        if (outcome->status != STATUS_TIMED_OUT || launch.timeout_s > LONGEST_STALL_S)
            break;
    }
    g_autofree char *key = first_run_key(task, kernel);
    if (outcome->results && !g_hash_table_contains(local->first_s, key))
        g_hash_table_insert(local->first_s, g_steal_pointer(&key),
                            g_memdup2((double[]){outcome->usage.wall_ns / 1e9}, sizeof(double)));
    return true;
}
