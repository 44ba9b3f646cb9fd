#include "probes/run.h"

#include "probes/family.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAUNCHER_WORD "--launch"
#define LAUNCHER_PREFIX "PERFHUNT_PASS_"
enum { KEPT_BYTES = 1 << 16 };

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* What one thread has had of a CPU, and how long others have kept it from one. Zeros if the kernel does not say. */
typedef struct {
    double running_ns, waiting_ns;
} Turns;

static Turns turns_of(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/schedstat", pid), *text = NULL;
    char *rest = "";
    double running_ns = g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtod(text, &rest) : 0;
    return (Turns){running_ns, g_ascii_strtod(rest, NULL)};
}

/* Waits for its end, and leaves it to be reaped. Threads wait for each other too, so their waits are left in.
 * `watcher` is this process's Turns when the child was last seen alive: any later wait made it notice the end late. */
static Usage usage_of(pid_t pid, double started_ns, Turns watcher)
{
    struct rusage used = {0};
    siginfo_t end = {0};
    TEMP_FAILURE_RETRY(syscall(SYS_waitid, P_PID, pid, &end, WEXITED | WNOWAIT, &used));
    Usage usage = {.wall_ns = now_ns() - started_ns, .peak_bytes = 1024.0 * (double)used.ru_maxrss};
    usage.wait_status = end.si_code == CLD_EXITED ? W_EXITCODE(end.si_status, 0) : end.si_status;
    usage.cpu_ns = (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1e9 +
                   (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1e3;
    double late_ns = turns_of(getpid()).waiting_ns - watcher.waiting_ns;
    Turns own = turns_of(pid);
    usage.is_single = own.running_ns > 0 && usage.cpu_ns - own.running_ns < 10e3;
    if (usage.is_single)
        usage.wall_ns = MAX(usage.wall_ns - own.waiting_ns - late_ns, MIN(own.running_ns, usage.wall_ns));
    return usage;
}

/* The arguments are the command. Its variables are those with the prefix, which keeps them from acting on the launcher.
 * fork() leaves out the pages of libraries. */
void run_serve_as_launcher(char **argv)
{
    if (!argv[0] || g_strcmp0(argv[1], LAUNCHER_WORD) != 0 || fcntl(PROCESS_CHANNEL_FD, F_SETFD, FD_CLOEXEC) < 0)
        return;
    char **command = argv + 2, **env = environ, **end = env;
    for (char **each = env; *each; each++)
        if (g_str_has_prefix(*each, LAUNCHER_PREFIX))
            *end++ = *each + strlen(LAUNCHER_PREFIX);
    *end = NULL;
    double started_ns = now_ns();
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execve(command[0], command, env);
        perror(command[0]);
        _exit(127);
    }
    Usage usage = usage_of(pid, started_ns, turns_of(getpid()));
    _exit(pid < 0 || write(PROCESS_CHANNEL_FD, &usage, sizeof usage) < 0);
}

static char **through_launcher(const RunPlan *plan)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "/proc/self/exe", LAUNCHER_WORD, NULL);
    g_strv_builder_addv(words, (const char **)plan->argv);
    return g_strv_builder_end(words);
}

/* Not arguments, which every user of the machine can read. */
static char **launcher_environment(const RunPlan *plan)
{
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    g_strv_builder_addv(env, (const char **)environ);
    for (char *const *each = plan->env; *each; each++) {
        g_autofree char *prefixed = g_strconcat(LAUNCHER_PREFIX, *each, NULL);
        g_strv_builder_add(env, prefixed);
    }
    return g_strv_builder_end(env);
}

enum { STREAM_OUTPUT, STREAM_USAGE, STREAM_COUNT };

typedef struct {
    const RunPlan *plan;
    Run *run;
    Process process;
    int pipes[STREAM_COUNT][2]; /* 0 where there is none */
    GString *kept;
    uint64_t printed_bytes;
    Turns turns; /* as usage_of() takes them */
} Watch;

static void close_end(int *fd)
{
    if (*fd)
        close(*fd);
    *fd = 0;
}

static void watch_clear(Watch *watch)
{
    for (int i = 0; i < STREAM_COUNT; i++) {
        close_end(&watch->pipes[i][0]);
        close_end(&watch->pipes[i][1]);
    }
    g_string_free(watch->kept, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Watch, watch_clear)

static bool open_pipes(Watch *watch, GError **error)
{
    const bool is_wanted[] = {watch->plan->is_heard, watch->plan->wants_peak};
    for (int i = 0; i < STREAM_COUNT; i++)
        if (is_wanted[i] &&
            (pipe2(watch->pipes[i], O_CLOEXEC) < 0 || fcntl(watch->pipes[i][0], F_SETFL, O_NONBLOCK) < 0))
            return probe_fail(error, "cannot make a pipe");
    return true;
}

/* False once there is nothing more to read for now. */
static bool take_output(Watch *watch)
{
    char block[KEPT_BYTES];
    int *fd = &watch->pipes[STREAM_OUTPUT][0];
    ssize_t size = *fd ? read(*fd, block, sizeof block) : -1;
    if (size == 0)
        close_end(fd);
    if (size <= 0)
        return false;
    watch->printed_bytes += size;
    if (watch->plan->feed)
        watch->plan->feed(watch->plan->data, block, size);
    g_string_append_len(watch->kept, block, size);
    if (watch->kept->len > (size_t)2 * KEPT_BYTES)
        g_string_erase(watch->kept, KEPT_BYTES, (gssize)watch->kept->len - (gssize)2 * KEPT_BYTES);
    return true;
}

/* Reading is slow, while output that is only dropped may be a program's proper work. */
static unsigned most_output_mb(const RunPlan *plan)
{
    return plan->feed ? 256 : 4096;
}

static void stop(Run *run, int state, char *why)
{
    run->state = state;
    run->failure = why;
}

static gint64 deadline_after(double seconds)
{
    return seconds ? g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC) : G_MAXINT64;
}

static bool await(Watch *watch, GError **error)
{
    const RunPlan *plan = watch->plan;
    gint64 deadline_us = deadline_after(plan->timeout_s), look_us = deadline_after(plan->idle_s);
    for (uint64_t done = 0; !watch->run->failure;) {
        int output = watch->pipes[STREAM_OUTPUT][0];
        struct pollfd fds[] = {{watch->process.fd, POLLIN, 0}, {output ? output : -1, POLLIN, 0}};
        Turns turns = turns_of(getpid());
        if (poll(fds, 1, 0) == 0)
            watch->turns = turns;
        if (!interrupt_poll(fds, G_N_ELEMENTS(fds), MIN(deadline_us, look_us), error))
            return false;
        if (fds[0].revents)
            break;
        take_output(watch);
        if (watch->printed_bytes >> 20 >= most_output_mb(plan))
            stop(watch->run, RUN_FAILED, g_strdup_printf("was stopped after printing %u MB", most_output_mb(plan)));
        else if (g_get_monotonic_time() >= deadline_us)
            stop(watch->run, RUN_TIMED_OUT, g_strdup_printf("was still running after %.3g s", plan->timeout_s));
        else if (g_get_monotonic_time() >= look_us) {
            uint64_t before = done;
            done = watch->printed_bytes + family_cpu_ticks(watch->process.pid);
            look_us = deadline_after(plan->idle_s);
            if (done == before)
                stop(watch->run, RUN_TIMED_OUT, g_strdup_printf("did nothing for %.3g s", plan->idle_s));
        }
    }
    return true;
}

static void take_usage(Watch *watch, double started_ns)
{
    Run *run = watch->run;
    if (run->failure) {
        run->usage.wall_ns = now_ns() - started_ns;
        return;
    }
    run->usage = usage_of(watch->process.pid, started_ns, watch->turns);
    if (!watch->plan->wants_peak || read(watch->pipes[STREAM_USAGE][0], &run->usage, sizeof run->usage) <= 0)
        run->usage.peak_bytes = NAN;
    if (run->usage.wait_status)
        stop(run, RUN_FAILED, process_describe(run->usage.wait_status));
}

static bool start_and_await(Watch *watch, GError **error)
{
    const RunPlan *plan = watch->plan;
    g_auto(GStrv) launched = plan->wants_peak ? through_launcher(plan) : NULL;
    g_auto(GStrv) env = launched ? launcher_environment(plan) : NULL;
    ProcessPlan process = {
        launched ? launched : plan->argv, launched ? env : plan->env,     plan->folder,
        watch->pipes[STREAM_OUTPUT][1],   watch->pipes[STREAM_OUTPUT][1], watch->pipes[STREAM_USAGE][1]};
    g_autoptr(GError) refusal = NULL;
    watch->turns = turns_of(getpid());
    double started_ns = now_ns();
    if (!process_start(&watch->process, &process, &refusal)) {
        stop(watch->run, RUN_FAILED, g_strconcat("did not start: ", refusal->message, NULL));
        return true;
    }
    for (int i = 0; i < STREAM_COUNT; i++)
        close_end(&watch->pipes[i][1]);
    if (!await(watch, error))
        return false;
    take_usage(watch, started_ns);
    return true;
}

bool run_command(const RunPlan *plan, Run *run, GError **error)
{
    g_auto(Watch) watch = {.plan = plan, .run = run, .kept = g_string_new(NULL)};
    *run = (Run){.usage.peak_bytes = NAN};
    GArray *elders = family_open();
    bool ok = open_pipes(&watch, error) && start_and_await(&watch, error);
    process_reap(&watch.process);
    family_close(elders);
    while (ok && watch.printed_bytes >> 20 < most_output_mb(plan) && take_output(&watch))
        continue;
    run->words = g_utf8_make_valid(watch.kept->str, (gssize)watch.kept->len);
    return ok;
}

void run_clear(Run *run)
{
    g_clear_pointer(&run->failure, g_free);
    g_clear_pointer(&run->words, g_free);
}
