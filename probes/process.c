#include "probes/process.h"

#include "probes/guard.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t caught;

bool probe_fail(GError **error, const char *what)
{
    g_set_error(error, PROBE_ERROR, PROBE_FAILED, "%s: %s", what, g_strerror(errno));
    return false;
}

static void on_signal(int number)
{
    caught = number;
}

void interrupt_catch(void)
{
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        struct sigaction before;
        sigaction(SIGNALS[i], NULL, &before);
        /* nohup's wish is respected. */
        if (SIGNALS[i] != SIGHUP || before.sa_handler != SIG_IGN)
            sigaction(SIGNALS[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
}

int interrupt_signal(void)
{
    return caught;
}

bool interrupt_check(GError **error)
{
    if (caught)
        g_set_error_literal(error, PROBE_ERROR, PROBE_INTERRUPTED, "interrupted; what was measured is in the store");
    return !caught;
}

bool interrupt_poll(struct pollfd *fds, size_t count, gint64 deadline_us, GError **error)
{
    /* Waking now and then notices a signal that arrived just before poll() began. */
    const gint64 LONGEST_WAIT_MS = 1000;
    while (interrupt_check(error)) {
        gint64 left_ms = (deadline_us - g_get_monotonic_time()) / 1000 + 1;
        int ready = poll(fds, count, CLAMP(left_ms, 0, LONGEST_WAIT_MS));
        if (ready < 0 && errno != EINTR)
            return probe_fail(error, "cannot wait for a child");
        if (ready > 0 || (ready == 0 && left_ms <= LONGEST_WAIT_MS))
            return true;
    }
    return false;
}

typedef struct {
    const ProcessPlan *plan;
    int failure; /* errno */
} Launch;

/* Shares the parent's memory until execve(), so it makes system calls and nothing else. */
static int launch(void *data)
{
    Launch *launch = data;
    const ProcessPlan *plan = launch->plan;
    guard_mark();
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
        setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0 && dup2(null, STDIN_FILENO) >= 0 &&
        dup2(plan->output_fd ? plan->output_fd : null, STDOUT_FILENO) >= 0 &&
        dup2(plan->error_fd ? plan->error_fd : null, STDERR_FILENO) >= 0 &&
        (!plan->channel_fd ||
         (dup2(plan->channel_fd, PROCESS_CHANNEL_FD) >= 0 && fcntl(PROCESS_CHANNEL_FD, F_SETFD, 0) == 0)) &&
        chdir(plan->folder) == 0)
        execve(plan->argv[0], plan->argv, plan->env);
    launch->failure = errno;
    return 127;
}

bool process_start(Process *process, const ProcessPlan *plan, GError **error)
{
    /* posix_spawn() cannot ask for a parent-death signal, and fork() costs more than a round. */
    static _Alignas(16) char stack[1 << 16];
    Launch state = {.plan = plan};
    if (!guard_start())
        return probe_fail(error, "cannot start a process");
    pid_t pid =
        clone(launch, stack + sizeof stack, CLONE_VM | CLONE_VFORK | CLONE_PIDFD | SIGCHLD, &state, &process->fd);
    if (pid < 0)
        return probe_fail(error, "cannot start a process");
    process->pid = pid;
    if (!state.failure)
        return true;
    process_reap(process);
    g_set_error(error, PROBE_ERROR, state.failure == ENOEXEC ? PROBE_CANNOT_EXECUTE : PROBE_FAILED, "cannot run %s: %s",
                plan->argv[0], g_strerror(state.failure));
    return false;
}

int process_reap(Process *process)
{
    int status = 0;
    if (!process->pid)
        return status;
    kill(-process->pid, SIGKILL);
    kill(process->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(process->pid, &status, 0));
    close(process->fd);
    process->pid = 0;
    return status;
}

char *process_describe(int wait_status)
{
    if (WIFEXITED(wait_status))
        return g_strdup_printf("exited with status %d", WEXITSTATUS(wait_status));
    int number = WTERMSIG(wait_status);
    return g_strdup_printf("was killed by signal %d (%s)", number,
                           number == SIGILL ? "Illegal instruction: a trap, or code that this CPU cannot run"
                                            : g_strsignal(number));
}
