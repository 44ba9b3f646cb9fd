#include "core/lab/profiling.h"

#include "core/config/error.h"
#include "core/lab/allocations.h"
#include "core/lab/gauge.h"
#include "core/lab/task.h"
#include "probes/profile/listing.h"
#include "probes/profile/resolve.h"
#include "probes/profile/sampler.h"

#include <math.h>
#include <unistd.h>

static const double SAMPLING_S = 0.3, WARMING_NS = 4e6, COUNTING_NS = 10e6;
enum { MOST_SOURCE_BYTES = 16 << 20 };

static double sampling_s(const LocalLab *local)
{
    return local->settings.timeout_s ? MIN(SAMPLING_S, local->settings.timeout_s / 4) : SAMPLING_S;
}

static bool has_counter(Profile *profile, Counter counter)
{
    g_autoptr(GError) refusal = NULL;
    int fd = counter_open_for_children(counter, &refusal);
    if (fd < 0 && counter == COUNTER_INSTRUCTIONS)
        profile_note(profile, "Instructions, cycles and misses were not counted: %s.", refusal->message);
    return fd >= 0 && close(fd) == 0;
}

/* Runs ever longer batches, until one tells the time of a call. */
static bool warm(Kernel *kernel, double *call_ns, GError **error)
{
    for (uint64_t calls = 1; kernel->state == KERNEL_RUNNING; calls *= 8) {
        if (!kernel_run(kernel, calls, 1, error))
            return false;
        double wall_ns = kernel->batches->len ? g_array_index(kernel->batches, Batch, 0).wall_ns : WARMING_NS;
        *call_ns = wall_ns / (double)calls;
        if (wall_ns >= WARMING_NS)
            break;
    }
    return true;
}

static Samples *sample_kernel(LocalLab *local, const Runner *runner, const char *program, double *call_ns,
                              GError **error)
{
    g_autoptr(HostLock) lock = local_lock(local, HOST_TIMING, error);
    if (!lock)
        return NULL;
    Sampler *sampler = sampler_start(MAX(sampling_s(local), runner->call_ns / 1e9));
    g_autoptr(Kernel) kernel = runner_start(local, runner, program, KERNEL_TIME, error);
    bool ok = kernel && warm(kernel, call_ns, error);
    sampler_begin(sampler);
    ok = ok && kernel_run(kernel, (uint64_t)ceil(sampling_s(local) * 1e9 / *call_ns), 1, error);
    g_autoptr(Samples) samples = sampler_end(sampler);
    if (ok && kernel->state != KERNEL_RUNNING)
        ok = error_set(error, "%s failed while it was profiled: %s", runner->name, kernel->failure);
    return ok ? g_steal_pointer(&samples) : NULL;
}

/* Of its own program, as a twin's may lack the debug information. */
static Samples *sample_layout(LocalLab *local, const Handle *handle, int layout, const char **program, double *call_ns,
                              GError **error)
{
    g_autoptr(HostLock) lock = local_lock(local, HOST_WORKING, error);
    const Artifact *executable = lock ? link_ask(local->workshop, &handle->program->link, layout, error) : NULL;
    if (!executable || !jobs_finish(local->workshop->jobs, error))
        return NULL;
    g_clear_pointer(&lock, host_unlock);
    *program = executable->path;
    if (executable->failure)
        error_set(error, "cannot link a program to profile: %s", executable->failure);
    return executable->failure ? NULL : sample_kernel(local, handle->runner, *program, call_ns, error);
}

static bool on_remarks(const JobResult *result, void *profile, GError **error G_GNUC_UNUSED)
{
    remarks_parse(profile, result->errors);
    return true;
}

static bool add_remarks(Workshop *workshop, const Program *program, char *const *sources, Profile *profile,
                        GError **error)
{
    bool is_clang = g_str_has_prefix(program->link.toolchain->version, "clang");
    for (guint i = 0; sources && i < program->link.units->len; i++) {
        Unit *unit = program->link.units->pdata[i];
        g_autofree char *folder = NULL, *object = cache_scratch_path(workshop->cache, ".o");
        if (!g_strv_contains((const char *const *)sources, basename(unit->path)))
            continue;
        g_auto(GStrv) words = unit_command(unit, object, &folder, error);
        if (!words)
            return false;
        g_autoptr(GStrvBuilder) command = g_strv_builder_new();
        g_strv_builder_addv(command, (const char **)words);
        g_strv_builder_addv(command, (const char **)remarks_options(is_clang));
        jobs_add(workshop->jobs, g_strv_builder_end(command), folder, on_remarks, profile);
    }
    return jobs_finish(workshop->jobs, error);
}

/* What goes wrong only under a meter must not be held against the entry, so each gets a copy. */
static bool count_kernel(LocalLab *local, const Entry *entry, double call_ns, Profile *profile, GError **error)
{
    uint64_t calls = (uint64_t)CLAMP(COUNTING_NS / call_ns, 1, 1024);
    Entry copy = *entry;
    g_autoptr(GError) refusal = NULL;
    gauge_allocations(local, &copy, calls, &profile->counts[COUNT_ALLOCATIONS], &profile->counts[COUNT_BYTES],
                      &refusal);
    if (refusal || copy.status != STATUS_OK)
        profile_note(profile, "Allocations were not counted: %s.", refusal ? refusal->message : copy.detail);
    bool ok = interrupt_check(error);
    for (Counter counter = 0; ok && counter <= COUNTER_CACHE_MISSES; counter++)
        ok = !has_counter(profile, counter) ||
             gauge_counter(local, &copy, counter, calls, &profile->counts[COUNT_INSTRUCTIONS + counter], error);
    g_free(copy.detail);
    return ok;
}

static void note_own_clock(Profile *profile, const Batch *batch)
{
    profile->is_wider = fabs(log(batch->timed_ns / batch->wall_ns)) > log(2);
    profile_note(profile, "The kernel keeps its own clock, whose time is shared out here as the CPU's was%s.",
                 profile->is_wider ? "; the two disagree, so no finding is drawn from the profile" : "");
}

static void add_source(const Workshop *workshop, const Tree *tree, const char *path, Profile *profile)
{
    g_autofree char *inner = g_build_filename(workshop->project->folder, path, NULL),
                    *plain = g_canonicalize_filename(inner, "/");
    g_autoptr(TreeFile) outside = g_path_is_absolute(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                      ? tree_file_on_disk(path, path, FILE_PLAIN)
                                      : NULL;
    TreeFile *file = outside ? outside : snapshot_find(tree->snapshot, path);
    file = file ? file : snapshot_find(tree->snapshot, plain + 1);
    g_autofree char *text = file && file->kind != FILE_LINK ? tree_file_text(file, NULL) : NULL;
    if (text && strlen(text) <= MOST_SOURCE_BYTES)
        profile_add_source(profile, path, text);
}

/* By these a line is found again in another revision. */
static void add_sources(const Workshop *workshop, const Tree *tree, Profile *profile)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->locations->len; i++)
        for (guint j = 0; j < ((Location *)profile->locations->pdata[i])->frames->len; j++) {
            const Frame *frame = location_frame(profile->locations->pdata[i], j);
            if (frame->file && !frame->is_library && g_hash_table_add(seen, (gpointer)frame->file))
                add_source(workshop, tree, frame->file, profile);
        }
}

static Profile *profile_kernel(LocalLab *local, const Entry *entry, GError **error)
{
    Workshop *workshop = local->workshop;
    const Handle *handle = entry->handle;
    const char *program;
    double call_ns = handle->runner->call_ns;
    /* A plain link has the real addresses, but may fail where the others do not. */
    g_autoptr(Samples) samples = sample_layout(local, handle, LAYOUT_AS_LINKED, &program, &call_ns, NULL);
    if (!samples && interrupt_check(error))
        samples = sample_layout(local, handle, 0, &program, &call_ns, error);
    g_autoptr(HostLock) lock = samples ? local_lock(local, HOST_WORKING, error) : NULL;
    g_auto(GStrv) sources = NULL;
    const Tree *tree = handle->program->link.tree;
    g_autofree char *top = tree->product ? product_top_here(tree->product) : NULL;
    g_autoptr(Profile) profile =
        lock ? resolve_samples(samples, &(ResolvePlan){workshop->jobs, program, .top = top}, &sources, error) : NULL;
    bool ok = profile && add_remarks(workshop, handle->program, sources, profile, error) &&
              count_kernel(local, entry, call_ns, profile, error);
    if (ok)
        add_sources(workshop, tree, profile);
    if (ok && handle->runner->trial->has_own_clock)
        note_own_clock(profile, &g_array_index(handle->runner->trial->batches, Batch, 0));
    checkouts_release(workshop->checkouts);
    return ok ? g_steal_pointer(&profile) : NULL;
}

static bool run_launch(const Launch *launch, Usage *usage, GError **error)
{
    g_auto(Run) run = {0};
    if (!run_command(&(RunPlan){launch->argv, launch->env, launch->folder, .timeout_s = launch->timeout_s}, &run,
                     error))
        return false;
    *usage = run.usage;
    return run.state != RUN_TIMED_OUT || error_set(error, "`run` failed while it was profiled: %s", run.failure);
}

static Samples *sample_command(LocalLab *local, const Entry *entry, const Launch *launch, GError **error)
{
    g_autoptr(HostLock) lock = local_lock(local, HOST_TIMING, error);
    if (!lock)
        return NULL;
    Sampler *sampler = sampler_start(MAX(SAMPLING_S, entry->run_s));
    sampler_begin(sampler);
    double wall_ns = 0, cpu_ns = 0;
    bool ok = true;
    for (Usage usage; wall_ns < SAMPLING_S * 1e9 && (ok = run_launch(launch, &usage, error));) {
        wall_ns += MAX(usage.wall_ns, 1e5);
        cpu_ns += usage.cpu_ns;
    }
    g_autoptr(Samples) samples = sampler_end(sampler);
    /* The sampler takes the gaps between the runs for waiting too. */
    samples->waiting = CLAMP(1 - cpu_ns / MAX(wall_ns, 1), 0, samples->waiting);
    return ok ? g_steal_pointer(&samples) : NULL;
}

/* Reads up to `count` words of a meter, and closes it. */
static bool run_metered(const Launch *launch, int fd, double *values, size_t count, GError **error)
{
    Usage usage;
    uint64_t words[2];
    bool ok = run_launch(launch, &usage, error);
    bool is_read = ok && read(fd, words, count * sizeof *words) == (ssize_t)(count * sizeof *words);
    for (size_t i = 0; is_read && i < count; i++)
        values[i] = (double)words[i];
    close(fd);
    return ok;
}

static bool count_command(LocalLab *local, Launch *launch, Profile *profile, GError **error)
{
    for (Counter counter = 0; counter <= COUNTER_CACHE_MISSES; counter++) {
        int fd = has_counter(profile, counter) ? counter_open_for_children(counter, NULL) : -1;
        if (fd >= 0 && !run_metered(launch, fd, &profile->counts[COUNT_INSTRUCTIONS + counter], 1, error))
            return false;
    }
    g_autofree char *cc = toolchain_locate(POINT_OWN_CC, NULL);
    int fd = cc ? allocations_open(local->workshop, cc, &launch->env, NULL) : -1;
    if (fd >= 0 && !run_metered(launch, fd, &profile->counts[COUNT_ALLOCATIONS], 2, error))
        return false;
    /* A static program, or one with an allocator of its own, counts none. */
    if (!(profile->counts[COUNT_ALLOCATIONS] > 0))
        profile->counts[COUNT_ALLOCATIONS] = profile->counts[COUNT_BYTES] = NAN;
    return true;
}

static Profile *profile_command(LocalLab *local, const Entry *entry, GError **error)
{
    const Task *task = entry->handle;
    g_auto(Launch) launch = {0};
    g_autoptr(Samples) samples =
        command_launch(local, entry, &launch, error) ? sample_command(local, entry, &launch, error) : NULL;
    g_autoptr(HostLock) lock = samples ? local_lock(local, HOST_WORKING, error) : NULL;
    g_auto(GStrv) sources = NULL;
    /* hyperfine times whole processes; the others time a part of their own. */
    ResolvePlan plan = {local->workshop->jobs, .top = launch.top,
                        .skips_start = task->format && g_strcmp0(task->tree->suite->read, "hyperfine") != 0};
    g_autoptr(Profile) profile = lock ? resolve_samples(samples, &plan, &sources, error) : NULL;
    if (!profile || (!task->format && !count_command(local, &launch, profile, error)))
        return NULL;
    add_sources(local->workshop, task->tree, profile);
    if (task->format) {
        profile->counts[COUNT_ALLOCATIONS] = entry->figures.allocations;
        profile->counts[COUNT_BYTES] = entry->figures.allocated_bytes;
        profile->is_wider = !format_can_select(task->format) && task->results->len > 1;
        profile_note(profile, "The profile is of all that `run` does%s, with its set-up%s.",
                     plan.skips_start ? " once it is loaded" : "",
                     profile->is_wider
                         ? " and its other kernels, so no finding is drawn from it; have it run only this one"
                         : "");
    }
    return g_steal_pointer(&profile);
}

Profile *profiling_run(LocalLab *local, const Entry *entry, GError **error)
{
    return (entry->is_command ? profile_command : profile_kernel)(local, entry, error);
}
