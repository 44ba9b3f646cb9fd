#include "probes/profile/tracer.h"

#include <elf.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static char *read_task_file(Task task, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", task.pid, task.tid, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static bool list_children(Task parent, GArray *running);

static bool list_process(pid_t pid, GArray *running)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    bool is_alive = false;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        Task task = {pid, (pid_t)g_ascii_strtoll(name, NULL, 10)};
        g_autofree char *status = read_task_file(task, "stat");
        const char *state = strrchr(status, ')');
        if (state && g_str_has_prefix(state, ") R"))
            g_array_append_val(running, task);
        is_alive |= state && !g_str_has_prefix(state, ") Z");
        list_children(task, running);
    }
    return is_alive;
}

static bool list_children(Task parent, GArray *running)
{
    g_autofree char *children = read_task_file(parent, "children");
    bool is_any_alive = false;
    char *rest = children;
    for (pid_t pid; (pid = (pid_t)g_ascii_strtoll(rest, &rest, 10));)
        is_any_alive |= list_process(pid, running);
    return is_any_alive;
}

bool tracer_list(pid_t parent, GArray *running)
{
    return list_children((Task){getpid(), parent}, running);
}

static bool read_set(pid_t tid, long kind, void *set, size_t size)
{
    struct iovec vector = {set, size};
    return ptrace(PTRACE_GETREGSET, tid, kind, &vector) == 0 && vector.iov_len == size;
}

#ifdef __aarch64__
static Registers registers_of(const struct user_regs_struct *all)
{
    return (Registers){all->pc, all->sp, all->regs[29], all->regs[30]};
}

static void note_floats(pid_t tid, Samples *samples)
{
    const unsigned FLUSH_TO_ZERO = 1 << 24, UNDERFLOWED = 1 << 3;
    struct user_fpsimd_struct floats;
    if (!read_set(tid, NT_PRFPREG, &floats, sizeof floats))
        return;
    samples->flushes_subnormals |= floats.fpcr & FLUSH_TO_ZERO;
    samples->met_subnormals |= floats.fpsr & UNDERFLOWED;
}
#else
static Registers registers_of(const struct user_regs_struct *all)
{
    return (Registers){all->rip, all->rsp, all->rbp, 0};
}

static void note_floats(pid_t tid, Samples *samples)
{
    const unsigned FLUSH_TO_ZERO = 1 << 15, DENORMALS_ARE_ZERO = 1 << 6, MET_DENORMAL = 1 << 1;
    struct user_fpregs_struct floats;
    if (!read_set(tid, NT_PRFPREG, &floats, sizeof floats))
        return;
    samples->flushes_subnormals |= floats.mxcsr & (FLUSH_TO_ZERO | DENORMALS_ARE_ZERO);
    samples->met_subnormals |= floats.mxcsr & MET_DENORMAL;
}
#endif

static void read_mappings(Task task, int64_t time_us, Samples *samples)
{
    g_autofree char *text = read_task_file(task, "maps");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        Mapping mapping = {.time_us = time_us};
        char access[5];
        int path_at = 0;
        if (sscanf(*line, "%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x %4s %" G_GINT64_MODIFIER "x %*s %*s %n",
                   &mapping.start, &mapping.end, access, &mapping.offset, &path_at) == 4 &&
            strchr(access, 'x'))
            samples_add_mapping(samples, task.pid, &mapping, *line + path_at);
    }
}

static void take_sample(Task task, Samples *samples)
{
    struct user_regs_struct all;
    if (!read_set(task.tid, NT_PRSTATUS, &all, sizeof all))
        return;
    Sample sample = {task.pid, g_get_monotonic_time(), registers_of(&all), 0};
    uint8_t stack[SAMPLE_STACK_BYTES];
    ssize_t size = process_vm_readv(task.tid, &(struct iovec){stack, sizeof stack}, 1,
                                    &(struct iovec){(void *)sample.registers.sp, sizeof stack}, 1, 0);
    sample.stack_size = MAX(size, 0);
    /* Reading them again now and then finds the libraries that only callers are in. */
    bool is_due = !(samples->offered & (samples->offered - 1));
    if (is_due || !samples_mapping(samples, task.pid, sample.time_us, sample.registers.pc))
        read_mappings(task, sample.time_us, samples);
    samples_add(samples, &sample, stack);
}

/* The end of a child of this process is left for whoever started it; any other's is passed on to its parent. */
static void pass_on_end(Task task)
{
    g_autofree char *status = read_task_file(task, "status"), *ours = g_strdup_printf("\nPPid:\t%d\n", getpid());
    if (task.tid != task.pid || !strstr(status, ours))
        waitpid(task.tid, NULL, __WALL | WNOHANG);
}

void tracer_visit(Task task, bool takes_sample, Samples *samples)
{
    siginfo_t stop;
    if (ptrace(PTRACE_SEIZE, task.tid, NULL, NULL) < 0)
        return;
    ptrace(PTRACE_INTERRUPT, task.tid, NULL, NULL);
    if (TEMP_FAILURE_RETRY(waitid(P_PID, task.tid, &stop, WEXITED | WSTOPPED | WNOWAIT | __WALL)) < 0)
        return;
    if (stop.si_code != CLD_TRAPPED && stop.si_code != CLD_STOPPED) {
        pass_on_end(task);
        return;
    }
    note_floats(task.tid, samples);
    if (takes_sample)
        take_sample(task, samples);
    /* A signal of its own may have stopped it first, and must still arrive. */
    long signal = stop.si_status >> 8 == PTRACE_EVENT_STOP ? 0 : stop.si_status;
    ptrace(PTRACE_DETACH, task.tid, NULL, signal);
}
