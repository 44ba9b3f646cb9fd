/* What every kernel program is linked with. It needs only libc, and is compiled apart from the flags under test.
 *
 * Started as `PROGRAM MODE HEAP_PADDING KERNEL [NAME=VALUE...]`, it talks to perfhunt on one descriptor. It reads
 * pairs of 64-bit words (calls a batch, batches; no calls ends the loop) and writes the lines that probes/message.h
 * lists. Doubles go as their bits, because a kernel may set the locale.
 *
 * PERFHUNT_METER may name a descriptor that reads as a count and perhaps bytes; each batch then reports their rise. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "perfhunt.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CHANNEL = 100, LINE_MAX_BYTES = 256, EMPTY_LOOP_CALLS = 20000 };

/* Generated for each program; ends with a null name. */
extern const struct {
    const char *name;
    void (*run)(void);
} ph_table[];

static struct {
    bool is_listing, is_trial;
    char **parameters;
    enum { BEFORE_LOOP, IN_LOOP, AFTER_LOOP } stage;
    uint64_t calls, batches_left;
    int64_t started_ns, started_cpu_ns, paused_ns;
    struct rusage usage;
    bool has_own_clock;
    double own_ns;
    int meter_fd;        /* or 0 */
    uint64_t metered[2]; /* in this batch, pauses left out */
    uint64_t random;
    void *volatile heap_padding;
    size_t unsent;
    char out[8192];
} state;

static void flush(void)
{
    if (write(CHANNEL, state.out, state.unsent) != (ssize_t)state.unsent)
        _exit(1);
    state.unsent = 0;
}

/* Buffered, so that perfhunt is not woken between batches. */
__attribute__((format(printf, 1, 2))) static void say(const char *format, ...)
{
    if (state.unsent > sizeof state.out - LINE_MAX_BYTES)
        flush();
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(state.out + state.unsent, LINE_MAX_BYTES, format, arguments);
    va_end(arguments);
    state.unsent += length < LINE_MAX_BYTES ? (size_t)length : LINE_MAX_BYTES - 1;
}

__attribute__((noreturn)) static void fail(const char *why)
{
    say("error %s\n", why);
    flush();
    _exit(1);
}

static uint64_t bits(double value)
{
    uint64_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

static int64_t now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* With -1 where counting starts, and 1 where it stops. */
static void read_meter(int sign)
{
    uint64_t words[2] = {0};
    lseek(state.meter_fd, 0, SEEK_SET);
    if (read(state.meter_fd, words, sizeof words) < (ssize_t)sizeof *words)
        fail("the counter could not be read; another program may be using it");
    for (int i = 0; i < 2; i++)
        state.metered[i] += (uint64_t)sign * words[i];
}

static void meter(int sign)
{
    if (state.meter_fd)
        read_meter(sign);
}

static bool has_run_threads_or_children(void)
{
    /* Read in this order, the process's clock can only be ahead by what other threads have used. */
    int64_t process_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (process_ns > now_ns(CLOCK_THREAD_CPUTIME_ID))
        return true;
    struct rusage children;
    siginfo_t child;
    getrusage(RUSAGE_CHILDREN, &children);
    return children.ru_minflt > 0 || waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void batch_report(int64_t ended_ns)
{
    int64_t cpu_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) - state.started_cpu_ns;
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    if (state.has_own_clock) {
        if (!(state.own_ns > 0 && isfinite(state.own_ns)))
            fail("PH_ELAPSED_NS must be given a positive time in each repeat");
        say("own %" PRIu64 "\n", bits(state.own_ns));
    }
    if (state.meter_fd)
        say("metered %" PRIu64 " %" PRIu64 "\n", state.metered[0], state.metered[1]);
    say("batch %" PRId64 " %" PRId64 " %" PRId64 " %ld %ld\n", ended_ns - state.started_ns, state.paused_ns, cpu_ns,
        usage.ru_nvcsw - state.usage.ru_nvcsw, usage.ru_nivcsw - state.usage.ru_nivcsw);
}

/* ru_maxrss would include the size of the parent. */
static long peak_kib(void)
{
    char text[4096] = "";
    int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    const char *line = read(fd, text, sizeof text - 1) > 0 ? strstr(text, "VmHWM:") : NULL;
    close(fd);
    return line ? strtol(line + strlen("VmHWM:"), NULL, 10) : 0;
}

static void await_order(void)
{
    say("ready %d %ld\n", has_run_threads_or_children(), state.is_trial ? peak_kib() : 0);
    flush();
    uint64_t order[2];
    if (state.is_listing || TEMP_FAILURE_RETRY(read(CHANNEL, order, sizeof order)) != sizeof order)
        _exit(0);
    state.calls = order[0];
    state.batches_left = order[1];
}

uint64_t ph_batch(uint64_t left)
{
    int64_t ended_ns = now_ns(CLOCK_MONOTONIC);
    meter(1);
    if (left)
        fail("the kernel left PH_LOOP with `break`");
    if (state.stage == AFTER_LOOP)
        fail("the kernel entered PH_LOOP twice; make a kernel of each loop, or use PH_SWEEP");
    if (state.stage == IN_LOOP)
        batch_report(ended_ns);
    if (!state.batches_left)
        await_order();
    state.stage = state.calls ? IN_LOOP : AFTER_LOOP;
    state.batches_left--;
    state.paused_ns = 0;
    state.own_ns = 0;
    getrusage(RUSAGE_THREAD, &state.usage);
    state.started_cpu_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
    state.metered[0] = state.metered[1] = 0;
    meter(-1);
    state.started_ns = now_ns(CLOCK_MONOTONIC);
    return state.calls;
}

void ph_pause(void)
{
    state.paused_ns -= now_ns(CLOCK_MONOTONIC);
    meter(1);
}

void ph_resume(void)
{
    meter(-1);
    state.paused_ns += now_ns(CLOCK_MONOTONIC);
}

void ph_elapsed(double ns)
{
    state.has_own_clock = true;
    state.own_ns += ns;
}

int64_t ph_sweep(const char *name, const int64_t *values, size_t count)
{
    if (state.stage != BEFORE_LOOP)
        fail("PH_SWEEP must come before PH_LOOP");
    size_t length = strlen(name);
    for (char **parameter = state.parameters; *parameter; parameter++)
        if (!strncmp(*parameter, name, length) && (*parameter)[length] == '=')
            return strtoll(*parameter + length + 1, NULL, 10);
    if (!state.is_listing)
        fail("a PH_SWEEP must be reached in every case of its kernel");
    for (size_t i = 0; i < count; i++)
        say("sweep %" PRId64 " %.100s\n", values[i], name);
    flush();
    return values[0];
}

void ph_work(const char *unit, double amount)
{
    if (state.is_trial)
        say("work %" PRIu64 " %s\n", bits(amount), unit);
}

void ph_result(long double value)
{
    /* Adding zero makes the two zeros one. */
    if (state.is_trial)
        say("exact %.21Lg\n", isnan(value) ? NAN : value + 0);
}

void ph_result_near(double value, double tolerance)
{
    if (state.is_trial)
        say("near %" PRIu64 " %" PRIu64 "\n", bits(value), bits(tolerance));
}

void ph_result_bytes(const void *memory, size_t size)
{
    if (!state.is_trial)
        return;
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)memory)[i]) * UINT64_C(0x100000001b3);
    say("exact %zu bytes with hash %016" PRIx64 "\n", size, hash);
}

void ph_random_seed(uint64_t seed)
{
    state.random = seed;
}

/* SplitMix64. */
uint64_t ph_random(void)
{
    uint64_t word = state.random += UINT64_C(0x9e3779b97f4a7c15);
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

double ph_random_unit(void)
{
    return (double)(ph_random() >> 11) * 0x1p-53;
}

void ph_random_fill(void *memory, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = ph_random();
        memcpy((char *)memory + done, &word, size - done < sizeof word ? size - done : sizeof word);
    }
}

__attribute__((noinline, aligned(64))) static void empty_loop(uint64_t left)
{
    while (left)
        PH_COUNT_DOWN(left);
}

static double empty_loop_ns(void)
{
    int64_t least_ns = INT64_MAX;
    for (int i = 0; i < 5; i++) {
        int64_t started_ns = now_ns(CLOCK_MONOTONIC);
        empty_loop(EMPTY_LOOP_CALLS);
        int64_t elapsed_ns = now_ns(CLOCK_MONOTONIC) - started_ns;
        least_ns = elapsed_ns < least_ns ? elapsed_ns : least_ns;
    }
    return (double)least_ns / EMPTY_LOOP_CALLS;
}

/* Linked with --wrap=main, so that a source with a main() of its own is no obstacle. */
int __wrap_main(int argc, char **argv)
{
    if (argc < 4 || fcntl(CHANNEL, F_SETFD, FD_CLOEXEC) < 0) {
        fputs("this program is run by perfhunt\n", stderr);
        return 2;
    }
    state.is_listing = !strcmp(argv[1], "list");
    state.is_trial = !strcmp(argv[1], "trial");
    const char *meter_fd = getenv("PERFHUNT_METER");
    state.meter_fd = meter_fd ? (int)strtol(meter_fd, NULL, 10) : 0;
    meter(-1);
    state.heap_padding = malloc(strtoul(argv[2], NULL, 10));
    meter(1);
    if (meter_fd && !state.metered[0])
        fail("its allocations cannot be counted, since it is linked statically or has a malloc() of its own");
    state.parameters = argv + 4;

    for (size_t i = 0; ph_table[i].name; i++)
        if (!strcmp(ph_table[i].name, argv[3]))
            ph_table[i].run();
    if (state.stage != AFTER_LOOP)
        fail(state.stage == IN_LOOP ? "the kernel returned from inside PH_LOOP" : "the kernel never reached PH_LOOP");
    if (state.is_trial)
        say("empty %" PRIu64 "\n", bits(empty_loop_ns()));
    fflush(NULL);
    say("done\n");
    flush();
    _exit(0);
}
