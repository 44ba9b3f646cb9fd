#include "core/lab/gauge.h"

#include "core/build/members.h"
#include "core/lab/allocations.h"

#include <math.h>
#include <unistd.h>

static const double COUNTING_NS = 20e6;
enum { MOST_CALLS = 1024 };

static const Handle *handle_of(const Entry *entry)
{
    return entry->handle;
}

/* The units of the entry's own program that its kernel is made from. */
static GPtrArray *units_of(const Entry *entry)
{
    const Program *program = handle_of(entry)->program;
    GPtrArray *units = g_ptr_array_new();
    for (guint kernel = 0; program->kernels[kernel]; kernel++)
        for (guint i = 0; case_is_of(entry->point->kernel, program->kernels[kernel]) && i < program->link.units->len;
             i++)
            if (members_is_needed(program, kernel, program->link.units->pdata[i]))
                g_ptr_array_add(units, program->link.units->pdata[i]);
    return units;
}

/* The same code can take any time to compile, so only the same text and compiler are the same. */
static Digest compiling_identity(const Entry *entry)
{
    g_autoptr(GPtrArray) units = units_of(entry);
    GChecksum *sum = digest_start();
    digest_add(sum, entry->identity.hex);
    for (guint i = 0; i < units->len; i++)
        digest_add(sum, ((Unit *)units->pdata[i])->key.hex);
    return digest_end(sum);
}

static Counter counter_of(Metric metric)
{
    return metric == METRIC_CYCLES ? COUNTER_CYCLES : COUNTER_INSTRUCTIONS;
}

bool gauge_fit(LocalLab *local, Entry *entry, guint kernel, GError **error)
{
    Metric metric = local->settings.metric;
    if (metric == METRIC_TIME)
        return true;
    entry->work_unit = NULL;
    entry->empty_loop_ns = 0;
    entry->placement = (Digest){""};
    if (metric == METRIC_COMPILE_TIME)
        entry->identity = compiling_identity(entry);
    if (metric == METRIC_CODE_SIZE && !((Reach *)handle_of(entry)->program->reaches->pdata[kernel])->code_bytes)
        entry_fail(entry, STATUS_UNSUPPORTED, "its own code cannot be told from the rest, as under -flto");
    if (metric != METRIC_INSTRUCTIONS && metric != METRIC_CYCLES)
        return true;
    int fd = counter_open_for_children(counter_of(metric), error);
    g_prefix_error(error, "--metric %s: ", metric_name(metric));
    return fd >= 0 && close(fd) == 0;
}

/* Runs the loop once and then `calls` times. `fd` is a meter, or 0; it and `env` are used up. */
static Kernel *run(LocalLab *local, Entry *entry, char **env, int fd, uint64_t calls, GError **error)
{
    g_autofree char *number = g_strdup_printf("%d", fd);
    Runner runner = *handle_of(entry)->runner;
    runner.env = fd ? g_environ_setenv(env, "PERFHUNT_METER", number, TRUE) : env;
    g_autoptr(Kernel) kernel = fd < 0 ? NULL : runner_start_plain(local, &runner, KERNEL_TRIAL, error);
    bool ok = kernel && kernel_run(kernel, 1, 1, error) && kernel_run(kernel, calls, 1, error) &&
              kernel_finish(kernel, error);
    g_strfreev(runner.env);
    if (fd > 0)
        close(fd);
    checkouts_release(local->workshop->checkouts);
    if (ok && runner_take_failure(entry, kernel))
        kernel->metered = kernel->metered_bytes = kernel->resident_bytes = NAN;
    return ok ? g_steal_pointer(&kernel) : NULL;
}

bool gauge_allocations(LocalLab *local, Entry *entry, uint64_t calls, double *count, double *bytes, GError **error)
{
    const Runner *runner = handle_of(entry)->runner;
    char **env = g_strdupv(runner->env);
    int fd = allocations_open(local->workshop, runner->program->link.toolchain->driver, &env, error);
    g_autoptr(Kernel) kernel = run(local, entry, env, fd, calls, error);
    *count = kernel ? kernel->metered / (double)calls : NAN;
    *bytes = kernel ? kernel->metered_bytes / (double)calls : NAN;
    return kernel;
}

bool gauge_counter(LocalLab *local, Entry *entry, Counter counter, uint64_t calls, double *count, GError **error)
{
    int fd = counter_open_for_children(counter, error);
    g_autoptr(Kernel) kernel = run(local, entry, g_strdupv(handle_of(entry)->runner->env), fd, calls, error);
    *count = kernel ? kernel->metered / (double)calls : NAN;
    return kernel;
}

static bool take_memory(LocalLab *local, Entry *entry, Reading *reading, GError **error)
{
    g_autoptr(Kernel) kernel = run(local, entry, g_strdupv(handle_of(entry)->runner->env), 0, reading->calls, error);
    reading->ns = kernel ? kernel->resident_bytes : NAN;
    return kernel;
}

static bool on_compiled(const JobResult *result, void *total_ns, GError **error G_GNUC_UNUSED)
{
    *(double *)total_ns += result->succeeded ? result->elapsed_s * 1e9 : NAN;
    return true;
}

static bool take_compile_time(LocalLab *local, Entry *entry, Reading *reading, GError **error)
{
    Workshop *workshop = local->workshop;
    g_autoptr(GPtrArray) units = units_of(entry);
    g_autofree char *output = g_build_filename(workshop->cache->scratch, "timed.o", NULL);
    bool ok = true;
    *reading = (Reading){.calls = 1};
    for (guint i = 0; ok && i < units->len; i++) {
        g_autofree char *folder = NULL;
        char **argv = unit_command(units->pdata[i], output, &folder, error);
        if (argv)
            jobs_add(workshop->jobs, argv, folder, on_compiled, &reading->ns);
        ok = argv && jobs_finish(workshop->jobs, error);
    }
    checkouts_release(workshop->checkouts);
    if (ok && isnan(reading->ns))
        entry_fail(entry, STATUS_BUILD_FAILED, "a source that had compiled failed when it was timed");
    return ok;
}

static bool take(LocalLab *local, Entry *entry, Reading *reading, GError **error)
{
    const Runner *runner = handle_of(entry)->runner;
    switch (local->settings.metric) {
    case METRIC_COMPILE_TIME:
        return take_compile_time(local, entry, reading, error);
    case METRIC_MEMORY:
        return take_memory(local, entry, reading, error);
    case METRIC_CODE_SIZE:
        *reading = (Reading){(double)((Reach *)runner->program->reaches->pdata[runner->kernel])->code_bytes, 1, 0};
        return true;
    case METRIC_ALLOCATIONS: {
        bool ok = gauge_allocations(local, entry, reading->calls, &reading->ns, &entry->figures.allocated_bytes, error);
        entry->figures.allocations = reading->ns;
        return ok;
    }
    default:
        return gauge_counter(local, entry, counter_of(local->settings.metric), reading->calls, &reading->ns, error);
    }
}

/* All make the same calls, so that what only some calls do, such as growing a table, counts alike for all. A peak does
 * not divide by the calls, so its number is fixed. */
static uint64_t choose_calls(const LocalLab *local, Entry *const *entries, size_t count)
{
    uint64_t calls = local->settings.metric == METRIC_MEMORY ? 1 : MOST_CALLS;
    for (size_t i = 0; i < count; i++)
        while (calls > 1 && (double)calls * handle_of(entries[i])->runner->call_ns > COUNTING_NS)
            calls /= 4;
    return calls;
}

bool gauge_play(LocalLab *local, Entry *const *entries, size_t count, size_t rounds, Reading *readings, GError **error)
{
    uint64_t calls = choose_calls(local, entries, count);
    g_autofree size_t *order = g_new(size_t, count);
    bool ok = true;
    for (size_t round = 0; ok && round < rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            size_t j = g_rand_int_range(local->random, 0, i + 1);
            order[i] = j == i ? i : order[j];
            order[j] = i;
        }
        g_autoptr(HostLock) lock = local_lock(local, HOST_TIMING, error);
        gint64 started_us = g_get_monotonic_time();
        ok = lock;
        for (size_t i = 0; ok && i < count; i++) {
            Reading *reading = &readings[round * count + order[i]];
            *reading = (Reading){NAN, calls, 0};
            ok = entries[order[i]]->status != STATUS_OK || take(local, entries[order[i]], reading, error);
        }
        local->lab.timing_s += (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC;
    }
    return ok;
}
