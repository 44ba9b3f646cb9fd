#include "core/lab/runner.h"

#include "core/build/flags.h"
#include "probes/text.h"

static const double FIRST_TIMEOUT_S = 120, LEAST_TIMEOUT_S = 5, TIMEOUT_SCALE = 50;

HostLock *local_lock(LocalLab *local, HostUse use, GError **error)
{
    if (!local->has_waited && host_is_taken(use)) {
        progress_say(&local->settings.progress, 0, "taking turns with another perfhunt on this machine");
        local->has_waited = true;
    }
    return host_lock(use, error);
}

static gboolean is_of_files(gpointer name, gpointer is_imported, gpointer data G_GNUC_UNUSED)
{
    return is_imported &&
           text_matches("(?i)open|file|fstream|load|dir|cwd|access|spawn|stat(at|x|fs)?(64)?$|^_*(exec|system|syscall|"
                        "realpath|readlink|glob|creat|mko?s?temp|n?ftw|fts_|unlink|remove|rename)",
                        name);
}

/* Such a kernel may read any file of its revision, and must run in a copy that it may write to. */
static bool may_use_files(const Program *program, const Reach *reach)
{
    const Toolchain *toolchain = program->link.toolchain;
    GHashTable *needs = program->link.tree->library_needs;
    bool may_link_users =
        needs ? flags_link_files(toolchain->flags, toolchain->libs) || g_hash_table_find(needs, is_of_files, NULL)
              : toolchain->links_files;
    return program->depth == DEPTH_WHOLE || may_link_users || program->link.tree->data->len ||
           g_hash_table_find(reach->open, is_of_files, NULL);
}

Runner *runner_new(const Program *program, guint kernel, const Point *point, const char *name)
{
    Runner *runner = g_new(Runner, 1);
    *runner = (Runner){
        .program = program,
        .kernel = kernel,
        .name = g_strdup(name),
        .env = env_assign(env_assign(g_get_environ(), program->link.tree->suite->env, true), point->env, true),
        .reads_files = may_use_files(program, program->reaches->pdata[kernel]),
    };
    return runner;
}

void runner_free(Runner *runner)
{
    g_clear_pointer(&runner->trial, kernel_free);
    g_strfreev(runner->env);
    g_free(runner->name);
    g_free(runner);
}

Digest runner_identity(const Runner *runner, guint kernel, const Point *point)
{
    const Program *program = runner->program;
    const Tree *tree = program->link.tree;
    GChecksum *sum = digest_start();
    digest_add(sum, ((Reach *)program->reaches->pdata[kernel])->identity.hex);
    digest_add(sum, program->link.toolchain->link.hex);
    digest_add(sum, runner->name);
    digest_add(sum, point->host);
    digest_add_number(sum, tree->suite->cpus);
    digest_add_all(sum, tree->suite->env);
    digest_add_all(sum, point->env);
    for (guint i = 0; i < tree->data->len; i++) {
        digest_add(sum, tree->data->pdata[i]);
        digest_add(sum, tree_file_id(snapshot_find(tree->snapshot, tree->data->pdata[i])));
    }
    /* The kernel may read what `data` does not list, and a library of the project's may be loaded from the tree. */
    if (runner->reads_files)
        digest_add(sum, tree->data->len && !program->link.toolchain->links_files ? "" : tree->name.hex);
    return digest_end(sum);
}

static double timeout_s(const LocalLab *local, const Runner *runner, KernelMode mode)
{
    const double *first_s = mode == KERNEL_LIST ? NULL : g_hash_table_lookup(local->first_s, runner->name);
    if (local->settings.timeout_s)
        return local->settings.timeout_s;
    double own_s = runner->trial ? runner->trial->waited_s : 0;
    return first_s ? MAX(LEAST_TIMEOUT_S, TIMEOUT_SCALE * MAX(*first_s, own_s)) : FIRST_TIMEOUT_S;
}

Kernel *runner_start(LocalLab *local, const Runner *runner, const char *executable, KernelMode mode, GError **error)
{
    g_autofree char *folder = runner->reads_files
                                  ? tree_folder(local->workshop, runner->program->link.tree, true, error)
                                  : g_strdup(local->empty_folder);
    /* Small blocks fall at a new place in their pages each round. */
    unsigned heap_padding = mode == KERNEL_TIME ? 16 * g_rand_int_range(local->random, 1, 257) : 16;
    KernelPlan plan = {
        executable, runner->name, mode, runner->env, folder, heap_padding, timeout_s(local, runner, mode)};
    return folder ? kernel_start(&plan, error) : NULL;
}

Kernel *runner_start_plain(LocalLab *local, const Runner *runner, KernelMode mode, GError **error)
{
    const Artifact *executable = program_ask_executable(runner->program, 0, error);
    return executable ? runner_start(local, runner, executable->path, mode, error) : NULL;
}

bool runner_try(LocalLab *local, Runner *runner, GError **error)
{
    g_autoptr(Kernel) trial = runner_start_plain(local, runner, KERNEL_TRIAL, error);
    if (!trial)
        return false;
    runner->setup_s = trial->waited_s;
    if (!kernel_run(trial, 1, 1, error) || !kernel_finish(trial, error))
        return false;
    if (trial->state == KERNEL_RUNNING) {
        runner->call_ns = g_array_index(trial->batches, Batch, 0).wall_ns;
        runner->is_threaded = trial->is_threaded;
        if (!g_hash_table_contains(local->first_s, runner->name))
            g_hash_table_insert(local->first_s, g_strdup(runner->name), g_memdup2(&trial->waited_s, sizeof(double)));
    }
    runner->trial = g_steal_pointer(&trial);
    return true;
}

bool runner_take_failure(Entry *entry, const Kernel *kernel)
{
    if (kernel->state == KERNEL_RUNNING)
        return false;
    static const Status STATUSES[] = {[KERNEL_CRASHED] = STATUS_CRASHED,
                                      [KERNEL_TIMED_OUT] = STATUS_TIMED_OUT,
                                      [KERNEL_FOREIGN] = STATUS_UNSUPPORTED};
    entry_fail(entry, STATUSES[kernel->state], kernel->failure);
    entry->run_s = kernel->waited_s;
    return true;
}
