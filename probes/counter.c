#include "probes/counter.h"

#include "probes/process.h"

#include <linux/perf_event.h>
#include <math.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

int counter_open_for_children(Counter counter, GError **error)
{
    static const uint64_t EVENTS[] = {PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_BRANCH_MISSES,
                                      PERF_COUNT_HW_CACHE_MISSES};
    /* Pinned, so that it is never shared in time with another and counts short. */
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_HARDWARE,
                                    .config = EVENTS[counter],
                                    .disabled = 1,
                                    .inherit = 1,
                                    .pinned = 1,
                                    .enable_on_exec = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    if (fd < 0 && (errno == EACCES || errno == EPERM))
        g_set_error(error, PROBE_ERROR, PROBE_FAILED,
                    "hardware counters are forbidden here; `sysctl kernel.perf_event_paranoid=2` allows them");
    else if (fd < 0)
        g_set_error(error, PROBE_ERROR, PROBE_FAILED,
                    "this machine has no hardware counters, as is usual for a virtual one");
    return fd;
}

double counter_read(int fd)
{
    uint64_t count;
    return read(fd, &count, sizeof count) == sizeof count ? (double)count : NAN;
}
