#include "probes/jobs.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    char **argv;
    char *folder;
    JobDone *done;
    void *data;
    Process process;
    int output_fd, error_fd;
    gint64 started_us;
} Job;

struct Jobs {
    guint width;
    char **env;
    char *scratch;
    GQueue waiting;
    GPtrArray *running;
};

static void job_free(Job *job)
{
    process_reap(&job->process);
    if (job->output_fd > 0)
        close(job->output_fd);
    if (job->error_fd > 0)
        close(job->error_fd);
    g_strfreev(job->argv);
    g_free(job->folder);
    g_free(job);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

Jobs *jobs_new(int width, char *const *env, const char *scratch)
{
    Jobs *jobs = g_new0(Jobs, 1);
    jobs->width = width;
    jobs->env = g_strdupv((char **)env);
    jobs->scratch = g_strdup(scratch);
    jobs->running = g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
    return jobs;
}

static void jobs_abandon(Jobs *jobs)
{
    g_ptr_array_set_size(jobs->running, 0);
    g_queue_clear_full(&jobs->waiting, (GDestroyNotify)job_free);
}

void jobs_free(Jobs *jobs)
{
    jobs_abandon(jobs);
    g_ptr_array_unref(jobs->running);
    g_strfreev(jobs->env);
    g_free(jobs->scratch);
    g_free(jobs);
}

void jobs_add(Jobs *jobs, char **argv, const char *folder, JobDone *done, void *data)
{
    Job *job = g_new(Job, 1);
    *job = (Job){.argv = argv, .folder = g_strdup(folder), .done = done, .data = data};
    g_queue_push_tail(&jobs->waiting, job);
}

bool jobs_are_idle(const Jobs *jobs)
{
    return !jobs->running->len && !jobs->waiting.length;
}

static bool capture_open(const Jobs *jobs, int *fd, GError **error)
{
    g_autofree char *path = g_build_filename(jobs->scratch, "output-XXXXXX", NULL);
    *fd = g_mkstemp_full(path, O_RDWR | O_APPEND | O_CLOEXEC, 0600);
    return (*fd >= 0 && unlink(path) == 0) || probe_fail(error, jobs->scratch);
}

/* In memory, since a full disk would lose the complaint about it. */
static bool capture_errors(int *fd, GError **error)
{
    *fd = memfd_create("errors", MFD_CLOEXEC);
    return (*fd >= 0 && fcntl(*fd, F_SETFL, O_APPEND) == 0) || probe_fail(error, "cannot capture a program's output");
}

/* Mapped rather than read: preprocessed C++ runs to megabytes. */
static GMappedFile *capture_map(const Jobs *jobs, int fd, GError **error)
{
    if (write(fd, "", 1) == 1)
        return g_mapped_file_new_from_fd(fd, FALSE, error);
    probe_fail(error, jobs->scratch);
    return NULL;
}

static bool job_start(const Jobs *jobs, Job *job, GError **error)
{
    if (!capture_open(jobs, &job->output_fd, error) || !capture_errors(&job->error_fd, error))
        return false;
    job->started_us = g_get_monotonic_time();
    ProcessPlan plan = {job->argv, jobs->env, job->folder, job->output_fd, job->error_fd, 0};
    return process_start(&job->process, &plan, error);
}

static bool job_end(const Jobs *jobs, Job *job, GError **error)
{
    int status = process_reap(&job->process);
    g_autoptr(GMappedFile) output = capture_map(jobs, job->output_fd, error);
    g_autoptr(GMappedFile) errors = output ? capture_map(jobs, job->error_fd, error) : NULL;
    if (!errors)
        return false;
    JobResult result = {
        .succeeded = status == 0,
        .wait_status = status,
        .output = g_mapped_file_get_contents(output),
        .output_size = g_mapped_file_get_length(output) - 1,
        .errors = g_mapped_file_get_contents(errors),
        .elapsed_s = (double)(g_get_monotonic_time() - job->started_us) / G_USEC_PER_SEC,
    };
    return job->done(&result, job->data, error);
}

static bool step(Jobs *jobs, GError **error)
{
    while (jobs->running->len < jobs->width && jobs->waiting.length) {
        Job *job = g_queue_pop_head(&jobs->waiting);
        g_ptr_array_add(jobs->running, job);
        if (!job_start(jobs, job, error))
            return false;
    }
    g_autofree struct pollfd *ends = g_new0(struct pollfd, jobs->running->len);
    for (guint i = 0; i < jobs->running->len; i++)
        ends[i] = (struct pollfd){.fd = ((Job *)jobs->running->pdata[i])->process.fd, .events = POLLIN};
    if (!interrupt_poll(ends, jobs->running->len, G_MAXINT64, error))
        return false;
    for (guint i = 0; i < jobs->running->len; i++)
        if (ends[i].revents) {
            g_autoptr(Job) job = g_ptr_array_steal_index(jobs->running, i);
            return job_end(jobs, job, error);
        }
    return true;
}

bool jobs_step(Jobs *jobs, GError **error)
{
    if (jobs_are_idle(jobs) || step(jobs, error))
        return true;
    jobs_abandon(jobs);
    return false;
}

bool jobs_finish(Jobs *jobs, GError **error)
{
    while (!jobs_are_idle(jobs))
        if (!jobs_step(jobs, error))
            return false;
    return true;
}
