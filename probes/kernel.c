#include "probes/kernel.h"

#include "probes/message.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_REPORTS = 100000, LONGEST_LINE = 4096, LAST_WORDS_BYTES = 300 };

static void give_up(Kernel *kernel, int state, char *why)
{
    process_reap(&kernel->process);
    kernel->state = state;
    kernel->failure = why;
}

/* Time that another process had the CPU is not the kernel's. The CPU clock says how much that was, unless the kernel
 * also waited by itself. */
static Batch batch_of(const Kernel *kernel, const Message *message)
{
    double wall_ns = message->numbers[0].integer, paused_ns = message->numbers[1].integer;
    double cpu_ns = message->numbers[2].integer;
    bool has_waited = message->numbers[3].integer, was_preempted = message->numbers[4].integer;
    Batch batch = {.wall_ns = MAX(wall_ns, 1), .timed_ns = MAX(wall_ns - paused_ns, 1)};
    if (kernel->has_own_clock)
        batch.timed_ns = kernel->own_ns;
    else if (!kernel->is_threaded && !has_waited) {
        batch.is_disturbed = was_preempted || cpu_ns < wall_ns;
        batch.timed_ns *= CLAMP(cpu_ns, 1, batch.wall_ns) / batch.wall_ns;
    }
    return batch;
}

static void take_message(Kernel *kernel, const Message *message)
{
    switch (message->kind) {
    case MESSAGE_SWEEP:
        g_array_append_vals(kernel->sweeps, &(SweepValue){g_strdup(message->text), message->numbers[0].integer}, 1);
        break;
    case MESSAGE_READY:
        kernel->is_threaded = message->numbers[0].integer;
        kernel->resident_bytes = 1024.0 * message->numbers[1].integer;
        break;
    case MESSAGE_OWN:
        kernel->has_own_clock = true;
        kernel->own_ns = message->numbers[0].real;
        break;
    case MESSAGE_METERED:
        kernel->metered = message->numbers[0].integer;
        kernel->metered_bytes = message->numbers[1].integer;
        break;
    case MESSAGE_BATCH:
        g_array_append_vals(kernel->batches, (Batch[]){batch_of(kernel, message)}, 1);
        break;
    case MESSAGE_WORK:
        kernel->work = message->numbers[0].real;
        g_free(kernel->work_unit);
        kernel->work_unit = g_strdup(message->text);
        break;
    case MESSAGE_EXACT:
        g_array_append_vals(kernel->results, &(KernelResult){.exact = g_strdup(message->text)}, 1);
        break;
    case MESSAGE_NEAR:
        g_array_append_vals(kernel->results, &(KernelResult){NULL, message->numbers[0].real, message->numbers[1].real},
                            1);
        break;
    case MESSAGE_EMPTY:
        kernel->empty_loop_ns = message->numbers[0].real;
        break;
    case MESSAGE_ERROR:
        give_up(kernel, KERNEL_CRASHED, g_strdup(message->text));
        break;
    case MESSAGE_DONE:
        break;
    }
    if (kernel->state == KERNEL_RUNNING && kernel->sweeps->len + kernel->results->len > MOST_REPORTS)
        give_up(kernel, KERNEL_CRASHED, g_strdup_printf("over %d results; use PH_RESULT_BYTES", MOST_REPORTS));
}

/* Whether one of the complete lines read so far was the `awaited` one. */
static bool take_lines(Kernel *kernel, MessageKind awaited)
{
    bool has_come = false, is_garbled = false;
    char *line = kernel->unread->str;
    for (char *end; kernel->state == KERNEL_RUNNING && !is_garbled && (end = strchr(line, '\n')); line = end + 1) {
        Message message;
        *end = '\0';
        is_garbled = !message_parse(line, &message);
        if (!is_garbled) {
            take_message(kernel, &message);
            has_come |= message.kind == awaited;
        }
    }
    g_string_erase(kernel->unread, 0, line - kernel->unread->str);
    if (kernel->state == KERNEL_RUNNING && (is_garbled || kernel->unread->len > LONGEST_LINE))
        give_up(kernel, KERNEL_CRASHED,
                g_strdup_printf("wrote to descriptor %d, which is perfhunt's", PROCESS_CHANNEL_FD));
    return has_come;
}

/* Closes `fd` at its end. */
static void read_into(int *fd, GString *text)
{
    char block[LONGEST_LINE];
    ssize_t size = read(*fd, block, sizeof block);
    if (size > 0)
        g_string_append_len(text, block, size);
    else {
        close(*fd);
        *fd = -1;
    }
}

static void mourn(Kernel *kernel)
{
    g_autofree char *end = process_describe(process_reap(&kernel->process));
    char *words = g_strstrip(kernel->last_words->str), *last_line = strrchr(words, '\n');
    give_up(kernel, KERNEL_CRASHED,
            g_strconcat(end, *words ? ": " : NULL, last_line ? g_strchug(last_line) : words, NULL));
}

static bool await(Kernel *kernel, MessageKind awaited, GError **error)
{
    gint64 started_us = g_get_monotonic_time();
    gint64 deadline_us = started_us + (gint64)((kernel->timeout_s - kernel->waited_s) * G_USEC_PER_SEC);
    while (kernel->state == KERNEL_RUNNING && !take_lines(kernel, awaited) && kernel->state == KERNEL_RUNNING) {
        struct pollfd fds[] = {
            {kernel->channel_fd, POLLIN, 0}, {kernel->error_fd, POLLIN, 0}, {kernel->process.fd, POLLIN, 0}};
        if (!interrupt_poll(fds, G_N_ELEMENTS(fds), deadline_us, error))
            return false;
        if (fds[0].revents)
            read_into(&kernel->channel_fd, kernel->unread);
        else if (!fds[2].revents && g_get_monotonic_time() >= deadline_us)
            give_up(kernel, KERNEL_TIMED_OUT, g_strdup_printf("still running after %.3g s", kernel->timeout_s));
        else if (fds[1].revents) {
            read_into(&kernel->error_fd, kernel->last_words);
            g_string_erase(kernel->last_words, 0, MAX((gssize)kernel->last_words->len - LAST_WORDS_BYTES, 0));
        } else if (fds[2].revents)
            mourn(kernel);
    }
    kernel->waited_s += (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC;
    return true;
}

static void sweep_clear(SweepValue *sweep)
{
    g_free(sweep->name);
}

static void result_clear(KernelResult *result)
{
    g_free(result->exact);
}

static Kernel *kernel_new(double timeout_s)
{
    Kernel *kernel = g_new(Kernel, 1);
    *kernel = (Kernel){
        .sweeps = g_array_new(FALSE, FALSE, sizeof(SweepValue)),
        .results = g_array_new(FALSE, FALSE, sizeof(KernelResult)),
        .batches = g_array_new(FALSE, FALSE, sizeof(Batch)),
        .channel_fd = -1,
        .error_fd = -1,
        .timeout_s = timeout_s,
        .unread = g_string_new(NULL),
        .last_words = g_string_new(NULL),
    };
    g_array_set_clear_func(kernel->sweeps, (GDestroyNotify)sweep_clear);
    g_array_set_clear_func(kernel->results, (GDestroyNotify)result_clear);
    return kernel;
}

static bool launch(Kernel *kernel, const KernelPlan *plan, GError **error)
{
    static const char *const MODES[] = {[KERNEL_LIST] = "list", [KERNEL_TRIAL] = "trial", [KERNEL_TIME] = "time"};
    g_autofree char *padding = g_strdup_printf("%u", plan->heap_padding);
    g_auto(GStrv) name_and_parameters = g_strsplit(plan->name, "/", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, plan->program, MODES[plan->mode], padding, NULL);
    g_strv_builder_addv(words, (const char **)name_and_parameters);
    g_auto(GStrv) argv = g_strv_builder_end(words);

    int channel[2], errors[2] = {-1, 0};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) < 0)
        return probe_fail(error, "cannot make a socket");
    bool ok =
        (plan->mode == KERNEL_TIME || pipe2(errors, O_CLOEXEC) == 0 || probe_fail(error, "cannot make a pipe")) &&
        process_start(&kernel->process, &(ProcessPlan){argv, plan->env, plan->folder, 0, errors[1], channel[1]}, error);
    kernel->channel_fd = channel[0];
    kernel->error_fd = errors[0];
    close(channel[1]);
    if (errors[1])
        close(errors[1]);
    return ok;
}

/* Idle threads spin, and would take CPUs from the process whose turn it is. */
static bool await_and_hold(Kernel *kernel, GError **error)
{
    if (!await(kernel, MESSAGE_READY, error))
        return false;
    if (kernel->is_threaded && kernel->process.pid)
        kill(-kernel->process.pid, SIGSTOP);
    return true;
}

Kernel *kernel_start(const KernelPlan *plan, GError **error)
{
    g_autoptr(Kernel) kernel = kernel_new(plan->timeout_s);
    g_autoptr(GError) refusal = NULL;
    if (!launch(kernel, plan, &refusal) && refusal->code != PROBE_CANNOT_EXECUTE) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    if (refusal)
        give_up(kernel, KERNEL_FOREIGN, g_strdup("it was built for another kind of machine"));
    return await_and_hold(kernel, error) ? g_steal_pointer(&kernel) : NULL;
}

static void order(Kernel *kernel, uint64_t calls, uint64_t batches)
{
    if (kernel->state != KERNEL_RUNNING)
        return;
    if (kernel->is_threaded)
        kill(-kernel->process.pid, SIGCONT);
    /* If it has died, the wait that follows finds out how. */
    send(kernel->channel_fd, (uint64_t[]){calls, batches}, 2 * sizeof(uint64_t), MSG_NOSIGNAL);
}

bool kernel_run(Kernel *kernel, uint64_t calls, unsigned batches, GError **error)
{
    g_array_set_size(kernel->batches, 0);
    order(kernel, calls, batches);
    if (!await_and_hold(kernel, error))
        return false;
    if (kernel->state == KERNEL_RUNNING && kernel->batches->len != batches)
        give_up(kernel, KERNEL_CRASHED, g_strdup("more than one thread or child entered PH_LOOP"));
    return true;
}

bool kernel_finish(Kernel *kernel, GError **error)
{
    order(kernel, 0, 0);
    bool ok = await(kernel, MESSAGE_DONE, error);
    process_reap(&kernel->process);
    return ok;
}

void kernel_free(Kernel *kernel)
{
    process_reap(&kernel->process);
    if (kernel->channel_fd >= 0)
        close(kernel->channel_fd);
    if (kernel->error_fd >= 0)
        close(kernel->error_fd);
    g_array_unref(kernel->sweeps);
    g_array_unref(kernel->results);
    g_array_unref(kernel->batches);
    g_string_free(kernel->unread, TRUE);
    g_string_free(kernel->last_words, TRUE);
    g_free(kernel->failure);
    g_free(kernel->work_unit);
    g_free(kernel);
}
