#include "probes/guard.h"

#include <dirent.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    pid_t pid;
    int pipe_fd;
    struct rlimit marked, unmarked;
} guard;

/* Taking the mark off keeps a process that is slow to die from being found again. */
static bool kill_if_marked(pid_t pid)
{
    struct rlimit limit;
    return pid > 0 && prlimit(pid, RLIMIT_LOCKS, NULL, &limit) == 0 && limit.rlim_cur == guard.marked.rlim_cur &&
           kill(pid, SIGKILL) == 0 && prlimit(pid, RLIMIT_LOCKS, &guard.unmarked, NULL) == 0;
}

static bool kill_marked(void)
{
    bool has_killed = false;
    DIR *listing = opendir("/proc");
    for (struct dirent *entry; listing && (entry = readdir(listing));)
        has_killed |= kill_if_marked((pid_t)strtol(entry->d_name, NULL, 10));
    if (listing)
        closedir(listing);
    return has_killed;
}

/* It must survive what kills perfhunt: a signal to its group or its name, or another perfhunt's watcher. It must hold
 * none of perfhunt's locks or output. */
static G_NORETURN void watch(int pipe_fd)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "ph-guard");
    setrlimit(RLIMIT_LOCKS, &guard.unmarked);
    dup2(pipe_fd, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    TEMP_FAILURE_RETRY(read(STDIN_FILENO, &(char){0}, 1));
    /* One may fork while the others are being killed. */
    while (kill_marked())
        continue;
    _exit(0);
}

bool guard_start(void)
{
    int ends[2];
    struct rlimit limit;
    if (guard.pid > 0)
        return true;
    if (getrlimit(RLIMIT_LOCKS, &limit) < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return false;
    guard.marked = (struct rlimit){(rlim_t)1 << 62 | (rlim_t)g_random_int() << 24 | getpid(), limit.rlim_max};
    guard.unmarked = (struct rlimit){limit.rlim_max, limit.rlim_max};
    guard.pipe_fd = ends[1];
    guard.pid = fork();
    if (guard.pid == 0)
        watch(ends[0]);
    close(ends[0]);
    if (guard.pid < 0)
        close(ends[1]);
    return guard.pid > 0;
}

void guard_mark(void)
{
    setrlimit(RLIMIT_LOCKS, &guard.marked);
}

void guard_stop(void)
{
    if (guard.pid <= 0)
        return;
    close(guard.pipe_fd);
    TEMP_FAILURE_RETRY(waitpid(guard.pid, NULL, 0));
    guard.pid = 0;
}
