#include "core/lab/task.h"

#include "core/build/advice.h"
#include "core/build/script.h"
#include "core/build/spares.h"
#include "core/build/strays.h"
#include "core/build/variant.h"
#include "core/config/error.h"
#include "core/lab/cases.h"
#include "probes/text.h"

#include <math.h>

static bool check_suite(const Suite *suite, Metric metric, GError **error)
{
    bool is_of_build = metric == METRIC_COMPILE_TIME || metric == METRIC_CODE_SIZE;
    if (!suite->build && metric == METRIC_COMPILE_TIME)
        return error_set(error,
                         "--metric compile-time times `build`, and suite '%s' has none; give --build, or time "
                         "the compiler as the --run command",
                         suite->name);
    if (!suite->run && !is_of_build)
        return error_set(error,
                         "suite '%s' has a build but nothing to time; add `run` or --run, or choose --metric "
                         "compile-time or code-size",
                         suite->name);
    if (suite_has_reader(suite) && (metric == METRIC_INSTRUCTIONS || metric == METRIC_CYCLES))
        return error_set(error,
                         "--metric %s counts a whole process, and a harness chooses how often it repeats; run a "
                         "fixed amount of work, with no `read` or `pattern`",
                         metric_name(metric));
    return true;
}

static bool find_format(LocalLab *local, Task *task, const char *recognised, GError **error)
{
    const Suite *suite = task->tree->suite;
    Metric metric = local->settings.metric;
    if (metric != METRIC_TIME && metric != METRIC_ALLOCATIONS)
        return true;
    const char *read = recognised ? recognised : suite->read;
    bool is_wanted = recognised || suite_has_reader(suite);
    Digest key = digest_of("format", suite->name, NULL);
    Format *format = workshop_find(local->workshop, &key);
    if (!format && is_wanted && (format = format_new(read, suite->pattern, error)))
        workshop_keep(local->workshop, &key, format, (GDestroyNotify)format_free);
    task->format = format;
    return format || !is_wanted;
}

static void task_fail(Task *task, Status status, const char *detail)
{
    task->status = status;
    point_set(&task->detail, detail);
}

/* A target that the commands take from PERFHUNT_TARGET need not be one that a C compiler knows. */
static bool ask_compiler(LocalLab *local, Task *task, const Point *point, GError **error)
{
    const Suite *suite = task->tree->suite;
    if (!variant_is_asked(point) || !suite->build || suite_names_target(suite))
        return true;
    task->toolchain = toolchain_get(local->workshop, suite, point, "", LANGUAGE_C, error);
    if (!task->toolchain || !jobs_finish(local->workshop->jobs, error))
        return false;
    if (task->toolchain->is_unsupported)
        task_fail(task, STATUS_UNSUPPORTED, task->toolchain->failure);
    return true;
}

static bool build(LocalLab *local, Task *task, const Order *order, GError **error)
{
    const Suite *suite = task->tree->suite;
    Metric metric = local->settings.metric;
    Care care = metric == METRIC_COMPILE_TIME || !suite->run ? CARE_CLEAN
                : order->is_probe                            ? CARE_INCREMENTAL
                                                             : CARE_SPARING;
    if (task->tree->failure)
        task_fail(task, STATUS_BUILD_FAILED, task->tree->failure);
    if (task->status != STATUS_OK || task->tree->is_in_place)
        return true;
    task->product = product_get(local->workshop, suite, task->tree->snapshot, order->point, care, error);
    if (!task->product)
        return false;
    local->lab.builds += task->product->is_fresh;
    task->product->is_fresh = false;
    if (task->product->failure) {
        g_autofree char *detail = advice_explain(local->workshop, task->tree, task->product->failure);
        task_fail(task, STATUS_BUILD_FAILED, detail);
    }
    return true;
}

static bool set_environment(LocalLab *local, Task *task, const Point *point, GError **error)
{
    const Site *site = site_get(local->workshop, error);
    task->env = site ? variant_environment(local->workshop, site, point, error) : NULL;
    if (!task->env)
        return false;
    task->env = env_assign(env_assign(task->env, task->tree->suite->env, true), point->env, true);
    const char *run = task->tree->suite->run;
    return !run || task->tree->is_in_place || script_check(local->settings.project, "run", run, task->env, error);
}

/* Where the file system does not tell which programs the run has read, those that it names stand in. */
static char *describe_strays(const Task *task, const char *top, const char *run_compiled)
{
    const char *run = task->tree->suite->run;
    g_auto(GStrv) programs = g_strdupv(task->programs);
    g_autoptr(Built) built = run && !*programs ? built_survey(top, task->product->snapshot) : NULL;
    g_auto(GStrv) words = text_capture_all("([\\w.+-]+)(?![\\w.+/-])", built ? run : "");
    for (guint i = 0; built && i < built->programs->len; i++)
        if (g_strv_contains((const char **)words, basename(built->programs->pdata[i])))
            text_add_once(&programs, built->programs->pdata[i]);
    g_autofree char *compiled = g_strconcat(task->product->compiled->str, run_compiled, NULL);
    return strays_describe(task->product, top, programs, compiled);
}

static void check_variant(Task *task, const Point *point, const char *top, const char *run_compiled)
{
    bool is_target_alone = g_str_equal(point->cc, POINT_OWN_CC) && !*point->flags;
    if (task->status != STATUS_OK || !variant_is_asked(point))
        return;
    g_autofree char *why = !task->compiler_flags ? variant_describe_ignored(point)
                           : top                 ? describe_strays(task, top, run_compiled)
                                                 : NULL;
    if (why && !(is_target_alone && (task->product ? product_names_target(task->product, task->reads)
                                                   : suite_names_target(task->tree->suite))))
        task_fail(task, STATUS_BUILD_FAILED, why);
}

/* The usual reason why a command that works for the user fails here. */
static void explain_missing(const LocalLab *local, Task *task, const char *top)
{
    const Project *project = local->settings.project;
    g_auto(GStrv) words = text_capture_all("(?<![^\\s;&|])(\\w[\\w./+-]*|\\./[\\w./+-]+)", task->tree->suite->run);
    for (char **word = words; *word; word++) {
        g_autofree char *own = g_build_filename(project->root, project->folder, *word, NULL),
                        *copy = g_build_filename(top, project->folder, *word, NULL);
        g_autofree char *unfound = g_strconcat(*word, ": not found", NULL);
        bool is_there = g_file_test(copy, G_FILE_TEST_EXISTS);
        if (is_there ? strchr(*word, '/') || !strstr(task->detail, unfound) : !g_file_test(own, G_FILE_TEST_EXISTS))
            continue;
        g_autofree char *detail =
            is_there
                ? g_strdup_printf("%s; write ./%s for the revision's own", task->detail, *word)
                : g_strdup_printf("%s; %s is in your work tree but not in the revision's: have `build` make it, or "
                                  "list it under `overlay`, --overlay or `data`",
                                  task->detail, *word);
        point_set(&task->detail, detail);
        return;
    }
}

/* The kernels that a suite has been seen to have, in order. */
static GPtrArray *known_kernels(LocalLab *local, const Suite *suite)
{
    Digest key = digest_of("kernels of", suite->name, NULL);
    GPtrArray *names = workshop_find(local->workshop, &key);
    return names ? names : workshop_keep(local->workshop, &key, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

static bool try_task(LocalLab *local, Task *task, const Point *point, const char *kernel, GError **error)
{
    const Site *site = site_get(local->workshop, error);
    g_autofree char *top = task->product ? product_mount(task->product, error) : NULL;
    if (task->product && !top)
        return false;
    if (top)
        site_forget_reads(top);
    int64_t started_ns = top ? site_next_tick_ns() : 0;
    variant_forget_calls(site);
    g_auto(Outcome) outcome = {0};
    if (!task_measure(local, task, kernel, top ? task->product->home : NULL, &outcome, error))
        return false;
    const Suite *suite = task->tree->suite;
    /* Once a point has been timed whole, its kernel would have no match among the harness's. */
    if (outcome.harness && local->settings.metric == METRIC_TIME && !known_kernels(local, suite)->len) {
        progress_say(&local->settings.progress, 0, "reading the output with --read %s; --read none times the process",
                     outcome.harness);
        return find_format(local, task, outcome.harness, error) && try_task(local, task, point, kernel, error);
    }
    task_fail(task, outcome.status, outcome.detail);
    task->results = g_steal_pointer(&outcome.results);
    task->usage = outcome.usage;
    g_auto(Calls) calls = variant_take_calls(site);
    task->compiler_flags = g_steal_pointer(&calls.flags);
    if (top && !task->compiler_flags)
        task->compiler_flags = g_strdup(task->product->compiler_flags);
    task->reads = top ? site_list_reads(top) : text_set_new();
    if (top && task->status == STATUS_CRASHED)
        explain_missing(local, task, top);
    if (top && !task_find_traits(local, task, top, started_ns, error))
        return false;
    check_variant(task, point, top, calls.compiled);
    return true;
}

static bool is_known(LocalLab *local, const Suite *suite, const char *kernel)
{
    return kernel && g_ptr_array_find_with_equal_func(known_kernels(local, suite), kernel, g_str_equal, NULL);
}

static void learn_kernels(LocalLab *local, const Task *task, bool is_selected)
{
    GPtrArray *names = known_kernels(local, task->tree->suite);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < names->len; i++)
        g_hash_table_add(known, names->pdata[i]);
    for (guint i = 0; !is_selected && task->results && i < task->results->len; i++) {
        char *name = g_array_index(task->results, Result, i).name;
        g_hash_table_add(local->lab.kernel_names, g_strdup(name));
        if (g_hash_table_add(known, name))
            g_ptr_array_add(names, name);
    }
}

static Digest identity_of(const Task *task, const Point *point)
{
    const Suite *suite = task->tree->suite;
    GChecksum *sum = digest_start();
    digest_add(sum, task->product ? task->product->source.hex : task->tree->name.hex);
    digest_add_number(sum, task->product && task->product->care == CARE_INCREMENTAL);
    digest_add_number(sum, suite->cpus);
    const char *const texts[] = {suite->run,   suite->read,   suite->pattern, point->cc,
                                 point->flags, point->target, point->host};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        digest_add(sum, texts[i] ? texts[i] : "");
    digest_add_all(sum, suite->names);
    digest_add_all(sum, suite->env);
    digest_add_all(sum, point->env);
    return digest_end(sum);
}

static Task *task_get(LocalLab *local, const Order *order, GError **error)
{
    const Point *point = order->point;
    const Suite *suite = config_suite(local->settings.config, point->suite);
    Tree *tree =
        check_suite(suite, local->settings.metric, error) ? tree_get(local->workshop, suite, point, error) : NULL;
    if (!tree)
        return NULL;
    Task *task = workshop_keep(local->workshop, NULL, g_new(Task, 1), (GDestroyNotify)task_free);
    *task = (Task){.tree = tree, .programs = g_new0(char *, 1), .functions = text_set_new(), .inputs = text_set_new()};
    if (!find_format(local, task, NULL, error) || !set_environment(local, task, point, error) ||
        !ask_compiler(local, task, point, error) || !build(local, task, order, error))
        return NULL;
    if (task->status != STATUS_OK)
        return task;
    bool is_selected = task->format && format_can_select(task->format) && is_known(local, suite, point->kernel);
    task->identity = identity_of(task, point);
    Digest key = digest_of("task", task->identity.hex, suite->name, is_selected ? point->kernel : NULL, NULL);
    Task *twin = workshop_find(local->workshop, &key);
    if (twin)
        return twin;
    workshop_keep(local->workshop, &key, task, NULL);
    if (!try_task(local, task, point, is_selected ? point->kernel : NULL, error))
        return NULL;
    learn_kernels(local, task, is_selected);
    return task;
}

/* Stale objects can crash a program that is not at fault. */
static Task *sound_task_get(LocalLab *local, const Order *order, GError **error)
{
    Task *task = task_get(local, order, error);
    bool is_in_doubt =
        task && task->status == STATUS_CRASHED && task->product && task->product->care == CARE_INCREMENTAL;
    return is_in_doubt ? task_get(local, &(Order){order->point, false, NULL}, error) : task;
}

static Digest of_kernel(const Digest *digest, const char *kernel)
{
    return *digest->hex ? digest_of(digest->hex, kernel, NULL) : *digest;
}

static gboolean is_borrowed(gpointer path, gpointer value G_GNUC_UNUSED, gpointer tree)
{
    return g_hash_table_contains(((Tree *)tree)->borrowed, path) ||
           g_hash_table_contains(((Tree *)tree)->generated, path);
}

static void add_hints(LocalLab *local, Task *task, Entry *entry)
{
    bool is_blind = !g_hash_table_size(task->inputs);
    GHashTable *read = is_blind ? task->tree->snapshot->files : task->inputs;
    entry->is_dirty = entry->point->edits || (!entry->point->revision && local->settings.project->repo &&
                                              tree_differs_from_head(local->workshop, task->tree, read));
    g_hash_table_foreach_remove(task->inputs, is_borrowed, task->tree);
    entry->inputs = g_hash_table_ref(task->inputs);
    entry->functions = task->functions;
    entry->has_unknown_inputs = is_blind || task->tree->suite->prepare;
    entry->is_provisional = task->product && task->product->care == CARE_INCREMENTAL;
    entry->likeness = of_kernel(&task->likeness, entry->point->kernel);
    entry->code = of_kernel(&task->code, entry->point->kernel);
    entry->placement = task->placement;
    entry->build_width = local->lab.width;
}

static void check_result(const LocalLab *local, const Task *task, const Result *result, Entry *entry)
{
    if (result->failure)
        entry_fail(entry, STATUS_CRASHED, result->failure);
    else if (local->settings.metric == METRIC_CODE_SIZE && !task->code_bytes)
        entry_fail(entry, STATUS_UNSUPPORTED,
                   "no executable or library of the revision's was seen, so there is no code to size");
    else if (isnan(result->ns))
        entry_fail(entry, STATUS_UNSUPPORTED,
                   "the harness printed no count of allocations; ask it for one, as with Go's -benchmem, or leave out "
                   "`read` to count those of the whole process");
}

static void add_entry(LocalLab *local, Task *task, const Order *order, const char *name, const Result *result)
{
    Entry *entry = workshop_keep(local->workshop, NULL, entry_new(order->point, name), (GDestroyNotify)entry_free);
    g_ptr_array_add(order->entries, entry);
    entry->is_command = true;
    entry->handle = task;
    entry->identity = of_kernel(&task->identity, name);
    entry->compiler_flags = task->compiler_flags;
    entry->cc_version = task->toolchain ? task->toolchain->version : NULL;
    entry->target_meaning = task->toolchain && !task->toolchain->failure ? task->toolchain->target_meaning : NULL;
    entry->run_s = task->usage.wall_ns / 1e9;
    add_hints(local, task, entry);
    if (!result) {
        entry_fail(entry, task->status, task->detail);
        return;
    }
    entry->figures = (Figures){task->format ? NAN : task->usage.cpu_ns, task->format ? NAN : task->usage.peak_bytes,
                               result->allocations, result->bytes};
    check_result(local, task, result, entry);
}

/* A task that failed takes its part in every kernel that the suite has elsewhere. */
static bool add_entries(LocalLab *local, Task *task, const Order *order, GError **error)
{
    const Suite *suite = task->tree->suite;
    const char *wanted = order->point->kernel;
    const GPtrArray *known = known_kernels(local, suite);
    bool has_run = task->status == STATUS_OK, is_exact = is_known(local, suite, wanted);
    for (guint i = 0; i < (has_run ? task->results->len : known->len); i++) {
        const Result *result = has_run ? &g_array_index(task->results, Result, i) : NULL;
        const char *name = result ? result->name : known->pdata[i];
        g_autofree char *kernel = g_strndup(name, strcspn(name, "/"));
        bool is_wanted = is_exact && g_str_equal(name, wanted);
        if (!is_exact && !selection_test(&(Selection){wanted, local->settings.filter}, kernel, name, &is_wanted, error))
            return false;
        if (is_wanted)
            add_entry(local, task, order, name, result);
    }
    if (!has_run && !known->len)
        add_entry(local, task, order, wanted ? wanted : task_whole_name(suite, local->settings.metric), NULL);
    return true;
}

bool command_prepare(LocalLab *local, const Order *const *orders, size_t count, GError **error)
{
    g_autofree Task **tasks = g_new0(Task *, count);
    for (size_t i = 0; i < count; i++)
        if (!(tasks[i] = sound_task_get(local, orders[i], error)))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!add_entries(local, tasks[i], orders[i], error))
            return false;
    return true;
}

bool command_launch(LocalLab *local, const Entry *entry, Launch *launch, GError **error)
{
    const Task *task = entry->handle;
    return task_launch(local, task, entry->point->kernel, task->product ? task->product->home : NULL, launch, error);
}
