#include "core/lab/local.h"

#include "core/build/advice.h"
#include "core/build/build.h"
#include "core/build/product.h"
#include "core/config/error.h"
#include "core/lab/cases.h"
#include "core/lab/command.h"
#include "core/lab/gauge.h"
#include "core/lab/inspect.h"
#include "core/lab/round.h"
#include "core/lab/runner.h"
#include "probes/host.h"
#include "probes/text.h"

/* One kernel of one program that was built for an order. */
typedef struct {
    LocalLab *local;
    const Order *order;
    const Selection *selection;
    const Program *program;
    guint kernel;
} Built;

static Entry *add_entry(const Built *built, const char *name)
{
    Entry *entry =
        workshop_keep(built->local->workshop, NULL, entry_new(built->order->point, name), (GDestroyNotify)entry_free);
    const Toolchain *toolchain = built->program->link.toolchain;
    entry->cc_version = toolchain ? toolchain->version : NULL;
    entry->target_meaning = toolchain && !toolchain->failure ? toolchain->target_meaning : NULL;
    g_ptr_array_add(built->order->entries, entry);
    return entry;
}

static void add_failed_build(const Built *built, const char *name)
{
    const Program *program = built->program;
    g_autofree char *detail = program->is_unsupported
                                  ? g_strdup(program->failure)
                                  : advice_explain(program->workshop, program->link.tree, program->failure);
    entry_fail(add_entry(built, name), program->is_unsupported ? STATUS_UNSUPPORTED : STATUS_BUILD_FAILED, detail);
}

static gboolean is_borrowed(gpointer path, gpointer value G_GNUC_UNUSED, gpointer tree)
{
    return g_hash_table_contains(((Tree *)tree)->borrowed, path);
}

static gboolean is_generated(gpointer path, gpointer value G_GNUC_UNUSED, gpointer tree)
{
    return g_hash_table_contains(((Tree *)tree)->generated, path);
}

/* Empty if a library may be found by its name. */
static Digest linked_likeness(const Tree *tree, const Reach *reach)
{
    GChecksum *sum = digest_start();
    bool is_known = true;
    digest_add(sum, reach->identity.hex);
    for (char **word = tree->libraries; word && *word; word++) {
        g_autoptr(TreeFile) file =
            g_file_test(*word, G_FILE_TEST_IS_REGULAR) ? tree_file_on_disk(*word, *word, FILE_PLAIN) : NULL;
        digest_add(sum, file ? tree_file_id(file) : "");
        is_known &= !g_str_equal(*word, "-L");
    }
    Digest likeness = digest_end(sum);
    return is_known ? likeness : (Digest){""};
}

/* What the kernel calls in the libraries is known by name alone. */
static GHashTable *with_imports(const Reach *reach)
{
    GHashTable *functions = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter each;
    gpointer name, digest;
    for (g_hash_table_iter_init(&each, reach->open); g_hash_table_iter_next(&each, &name, NULL);)
        g_hash_table_insert(functions, name, "");
    for (g_hash_table_iter_init(&each, reach->functions); g_hash_table_iter_next(&each, &name, &digest);)
        g_hash_table_insert(functions, name, digest);
    return functions;
}

static void add_product_hints(const Built *built, Entry *entry)
{
    const Tree *tree = built->program->link.tree;
    const Product *product = tree->product;
    const Reach *reach = built->program->reaches->pdata[built->kernel];
    text_set_add_all(entry->inputs, product->reads);
    entry->is_provisional = product->care == CARE_INCREMENTAL;
    entry->compiler_flags = product->compiler_flags;
    entry->inputs_are_compiler = tree->compiler != NULL;
    if (tree->libraries)
        entry->functions =
            workshop_keep(built->local->workshop, NULL, with_imports(reach), (GDestroyNotify)g_hash_table_unref);
    if (built->local->settings.metric != METRIC_COMPILE_TIME)
        entry->likeness = linked_likeness(tree, reach);
}

static void add_hints(const Built *built, const Runner *runner, Entry *entry)
{
    const Program *program = built->program;
    Tree *tree = program->link.tree;
    entry->functions = ((Reach *)program->reaches->pdata[built->kernel])->functions;
    entry->inputs = text_set_new();
    program_add_inputs(program, built->kernel, entry->inputs);
    for (guint i = 0; i < tree->data->len; i++)
        g_hash_table_add(entry->inputs, g_strdup(tree->data->pdata[i]));
    if (tree->product)
        add_product_hints(built, entry);
    entry->is_dirty = entry->point->edits || (!entry->point->revision && built->local->settings.project->repo &&
                                              tree_differs_from_head(built->local->workshop, tree, entry->inputs));
    g_hash_table_foreach_remove(entry->inputs, is_borrowed, tree);
    entry->has_unknown_inputs =
        g_hash_table_foreach_remove(entry->inputs, is_generated, tree) || (runner->reads_files && !tree->data->len);
    if (tree->product)
        entry->has_unknown_inputs = !g_hash_table_size(tree->product->reads) || tree->suite->prepare;

    double total_s = 0, longest_s = 0;
    for (guint i = 0; i < program->link.units->len; i++) {
        const Unit *unit = program->link.units->pdata[i];
        total_s += unit->is_fresh ? unit->object->elapsed_s : 0;
        longest_s = MAX(longest_s, unit->is_fresh ? unit->object->elapsed_s : 0);
    }
    entry->build_width = longest_s ? total_s / longest_s : 1;
}

static bool add_case(const Built *built, const char *name, GError **error)
{
    Workshop *workshop = built->local->workshop;
    g_autoptr(Runner) own = runner_new(built->program, built->kernel, built->order->point, name);
    Entry *entry = add_entry(built, name);
    entry->identity = runner_identity(own, built->kernel, built->order->point);
    entry->placement = ((Reach *)built->program->reaches->pdata[built->kernel])->placement;
    add_hints(built, own, entry);
    Runner *runner = workshop_find(workshop, &entry->identity);
    if (!runner) {
        if (!runner_try(built->local, own, error))
            return false;
        runner = workshop_keep(workshop, &entry->identity, g_steal_pointer(&own), (GDestroyNotify)runner_free);
    }
    entry->handle = workshop_keep(workshop, NULL, g_memdup2(&(Handle){runner, built->program}, sizeof(Handle)), g_free);
    entry->results = runner->trial->results;
    entry->work = runner->trial->work;
    entry->work_unit = runner->trial->work_unit;
    entry->empty_loop_ns = runner->trial->has_own_clock ? 0 : runner->trial->empty_loop_ns;
    entry->run_s = runner->trial->waited_s;
    runner_take_failure(entry, runner->trial);
    return gauge_fit(built->local, entry, built->kernel, error);
}

/* A kernel is only asked for its sweeps if it may have any. If that run fails, the trials will say so. */
static char **list_cases(const Built *built, GError **error)
{
    const Program *program = built->program;
    const char *kernel = program->kernels[built->kernel];
    if (program->depth != DEPTH_WHOLE &&
        !g_hash_table_contains(((Reach *)program->reaches->pdata[built->kernel])->open, "ph_sweep"))
        return g_strdupv((char *[]){(char *)kernel, NULL});
    g_autoptr(Runner) runner = runner_new(program, built->kernel, built->order->point, kernel);
    Digest key = digest_of("cases", runner_identity(runner, built->kernel, built->order->point).hex, NULL);
    char **cases = workshop_find(built->local->workshop, &key);
    if (cases)
        return g_strdupv(cases);
    g_autoptr(Kernel) listing = runner_start_plain(built->local, runner, KERNEL_LIST, error);
    cases = listing ? cases_of(kernel, listing->sweeps) : NULL;
    if (listing && !cases)
        error_set(error, "the sweeps of kernel '%s' make over %d cases", kernel, MOST_CASES);
    return cases ? g_strdupv(workshop_keep(built->local->workshop, &key, cases, (GDestroyNotify)g_strfreev)) : NULL;
}

static bool add_kernel(const Built *built, GError **error)
{
    const char *kernel = built->program->kernels[built->kernel];
    if (built->program->failure) {
        add_failed_build(built, built->selection->name ? built->selection->name : kernel);
        return true;
    }
    g_auto(GStrv) cases = list_cases(built, error);
    for (char **name = cases; cases && *name; name++) {
        g_hash_table_add(built->local->lab.kernel_names, g_strdup(*name));
        bool is_wanted;
        if (!selection_test(built->selection, kernel, *name, &is_wanted, error) ||
            (is_wanted && !add_case(built, *name, error)))
            return false;
    }
    checkouts_release(built->local->workshop->checkouts);
    return cases;
}

static bool add_entries(LocalLab *local, const Order *order, const Build *build, GError **error)
{
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_fresh = false;
    for (guint i = 0; i < build->programs->len; i++) {
        const Program *program = build->programs->pdata[i];
        Built built = {local, order, build->choice.data, program, 0};
        Product *product = program->link.tree->product;
        is_fresh |= program->is_fresh || (product && product->is_fresh);
        if (product)
            product->is_fresh = false;
        for (char **kernel = program->all_kernels; *kernel; kernel++)
            g_hash_table_add(local->lab.kernel_names, g_strdup(*kernel));
        /* Macros may hide the kernels of a file that could not be preprocessed. */
        if (program->failure && !*program->all_kernels && build->programs->len == 1)
            add_failed_build(&built, order->point->kernel ? order->point->kernel : basename(program->file));
        for (; program->kernels[built.kernel]; built.kernel++) {
            char *kernel = program->kernels[built.kernel], *other = g_hash_table_lookup(files, kernel);
            if (other && !g_str_equal(other, program->file))
                return error_set(error, "both %s and %s have a kernel '%s'; rename one", other, program->file, kernel);
            g_hash_table_insert(files, kernel, program->file);
            if (!other && !add_kernel(&built, error))
                return false;
        }
    }
    local->lab.builds += is_fresh;
    return true;
}

static const Suite *suite_of(const LocalLab *local, const Point *point)
{
    return config_suite(local->settings.config, point->suite);
}

static bool prepare_kernels(LocalLab *local, const Order *const *orders, size_t count, GError **error)
{
    g_autofree Selection *selections = g_new(Selection, count);
    g_autofree Build *builds = g_new(Build, count);
    for (size_t i = 0; i < count; i++) {
        selections[i] = (Selection){orders[i]->point->kernel, local->settings.filter};
        builds[i] = (Build){suite_of(local, orders[i]->point),
                            orders[i]->point,
                            {selection_may_want, &selections[i]},
                            orders[i]->is_probe ? DEPTH_REMEMBERED : DEPTH_OUTLINED,
                            g_ptr_array_new()};
    }
    bool ok = build_all(local->workshop, builds, count, error);
    for (size_t i = 0; i < count; i++) {
        ok = ok && add_entries(local, orders[i], &builds[i], error);
        g_ptr_array_unref(builds[i].programs);
    }
    return ok;
}

static bool prepare(Lab *lab, const Order *orders, size_t count, GError **error)
{
    LocalLab *local = (LocalLab *)lab;
    g_autoptr(HostLock) lock = local_lock(local, HOST_WORKING, error);
    gint64 started_us = g_get_monotonic_time();
    g_autoptr(GPtrArray) kernels = g_ptr_array_new(), commands = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(suite_is_command(suite_of(local, orders[i].point)) ? commands : kernels, (gpointer)&orders[i]);
    bool ok = lock && prepare_kernels(local, (const Order **)kernels->pdata, kernels->len, error) &&
              command_prepare(local, (const Order **)commands->pdata, commands->len, error);
    lab->building_s += (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC;
    return ok;
}

/* Plays one round of those entries that are commands, or of those that are not. */
static bool play_kind(Lab *lab, Entry *const *entries, size_t count, bool is_command, int layout, Reading *readings,
                      GError **error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autofree Reading *own = g_new0(Reading, count);
    for (size_t i = 0; i < count; i++)
        if (entries[i]->is_command == is_command)
            g_ptr_array_add(chosen, entries[i]);
    bool ok = lab->ops->play(lab, (Entry **)chosen->pdata, chosen->len, &layout, 1, own, error);
    for (size_t i = 0, taken = 0; i < count; i++)
        if (entries[i]->is_command == is_command)
            readings[i] = own[taken++];
    return ok;
}

static bool play(Lab *lab, Entry *const *entries, size_t count, const int *layouts, size_t rounds, Reading *readings,
                 GError **error)
{
    LocalLab *local = (LocalLab *)lab;
    size_t commands = 0;
    for (size_t i = 0; i < count; i++)
        commands += entries[i]->is_command;
    if (!commands)
        return round_play(lab, entries, count, layouts, rounds, readings, error);
    if (commands == count)
        return command_play(local, entries, count, layouts, rounds, readings, error);
    for (size_t i = 0; i < rounds; i++) {
        bool first = g_rand_boolean(local->random);
        if (!play_kind(lab, entries, count, first, layouts[i], readings + i * count, error) ||
            !play_kind(lab, entries, count, !first, layouts[i], readings + i * count, error))
            return false;
    }
    return true;
}

/* The project's own build cannot be told to compile some of its sources another way. */
static char **inspect(Lab *lab, const Point *point, Question question, GError **error)
{
    const Suite *suite = suite_of((LocalLab *)lab, point);
    bool is_of_sources = question == QUESTION_SOURCES || question == QUESTION_PASSES;
    bool is_of_compiler = question != QUESTION_PROFILE && question != QUESTION_RECIPE;
    if (is_of_compiler &&
        (suite_builds_compiler(suite, point->cc) || (suite_is_command(suite) && (is_of_sources || !suite->build))))
        return g_new0(char *, 1);
    return inspect_locally(lab, point, question, error);
}

static void local_free(Lab *lab)
{
    LocalLab *local = (LocalLab *)lab;
    workshop_free(local->workshop);
    g_rand_free(local->random);
    g_hash_table_unref(local->first_s);
    g_hash_table_unref(lab->kernel_names);
    g_free(local->empty_folder);
    g_free(local->cpu);
    g_free(local);
}

Lab *local_lab_new(const LocalSettings *settings, GError **error)
{
    static const LabOps OPS = {prepare, play, inspect, local_free};
    Workshop *workshop = workshop_new(settings->project, error);
    if (!workshop)
        return NULL;
    workshop->timeout_s = settings->timeout_s;
    LocalLab *local = g_new(LocalLab, 1);
    char *cpu = host_cpu_model();
    *local = (LocalLab){
        .lab = {.ops = &OPS, .cpu = cpu, .width = workshop->width, .kernel_names = text_set_new()},
        .settings = *settings,
        .workshop = workshop,
        .random = g_rand_new_with_seed(settings->seed),
        .cpu = cpu,
        .empty_folder = cache_scratch_path(workshop->cache, ""),
        .first_s = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    g_mkdir_with_parents(local->empty_folder, 0700);
    return &local->lab;
}
