#include "probes/profile/sampler.h"

#include "probes/profile/events.h"
#include "probes/profile/tracer.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* The period is no round number, so that it does not keep step with a program's own timer. */
static const double LEAST_PERIOD_NS = 197e3, WANTED_SAMPLES = 2000;
/* Ticks that a virtual machine loses look like the system's time. */
static const double LEAST_SYSTEM_SHARE = 0.15;
enum { LOOK_MS = 2 };

struct Sampler {
    Samples *samples;
    Events *events;
    GThread *thread;
    pid_t parent;
    double period_ns, cpu_before_ns;
    _Atomic int64_t since_us;
    atomic_bool is_over;
    guint looks, idle_looks;
};

/* Perf events say nothing of waiting or of the floating-point state, so the threads are looked at either way. */
static void look(Sampler *sampler)
{
    g_autoptr(GArray) running = g_array_new(FALSE, FALSE, sizeof(Task));
    if (!tracer_list(sampler->parent, running))
        return;
    sampler->looks++;
    sampler->idle_looks += !running->len;
    bool is_due = sampler->looks >= 16 && !(sampler->looks & (sampler->looks - 1));
    for (guint i = 0; i < running->len && (!sampler->events || is_due); i++)
        tracer_visit(g_array_index(running, Task, i), !sampler->events, sampler->samples);
}

static void *watch(void *data)
{
    Sampler *sampler = data;
    for (int64_t next_us = 0; !sampler->is_over;) {
        if (sampler->events) {
            events_wait(sampler->events, LOOK_MS);
            events_drain(sampler->events, sampler->samples, sampler->since_us);
        } else
            g_usleep((gulong)(sampler->period_ns / 1000));
        int64_t now_us = g_get_monotonic_time();
        if (now_us < sampler->since_us || now_us < next_us)
            continue;
        look(sampler);
        next_us = sampler->events ? now_us + (int64_t)(sampler->period_ns / 200) : 0;
    }
    return NULL;
}

Sampler *sampler_start(double expected_s)
{
    Sampler *sampler = g_new0(Sampler, 1);
    sampler->samples = samples_new();
    sampler->parent = gettid();
    sampler->period_ns = MAX(LEAST_PERIOD_NS, expected_s * 1e9 / WANTED_SAMPLES);
    sampler->since_us = G_MAXINT64;
    sampler->events = events_open(sampler->period_ns);
    sampler->samples->method = sampler->events ? "perf events" : "ptrace";
    /* An interrupt must reach the thread that waits for the programs. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    sampler->thread = g_thread_new("sampler", watch, sampler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return sampler;
}

void sampler_begin(Sampler *sampler)
{
    sampler->cpu_before_ns = sampler->events ? events_cpu_ns(sampler->events) : 0;
    sampler->since_us = g_get_monotonic_time();
}

Samples *sampler_end(Sampler *sampler)
{
    Samples *samples = sampler->samples;
    sampler->is_over = true;
    g_thread_join(sampler->thread);
    samples->waiting = (double)sampler->idle_looks / MAX(sampler->looks, 1);
    if (sampler->events) {
        events_drain(sampler->events, samples, sampler->since_us);
        double cpu_ns = events_cpu_ns(sampler->events) - sampler->cpu_before_ns;
        double unsampled = 1 - events_sampled_ns(sampler->events) / MAX(cpu_ns, 1);
        samples->system = !events_see_system(sampler->events) && unsampled > LEAST_SYSTEM_SHARE ? unsampled : 0;
        events_close(sampler->events);
    }
    g_free(sampler);
    return samples;
}
