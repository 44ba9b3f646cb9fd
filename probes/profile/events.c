#include "probes/profile/events.h"

#include <asm/perf_regs.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As much as an ordinary user may lock for each CPU. */
enum { RING_BYTES = 512 * 1024 };

/* Registers arrive in the order of their bits. */
#ifdef __aarch64__
#define REGISTER_MASK                                                                                                  \
    (1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR | 1ULL << PERF_REG_ARM64_SP | 1ULL << PERF_REG_ARM64_PC)
#define REGISTERS_OF(words) ((Registers){.fp = (words)[0], .lr = (words)[1], .sp = (words)[2], .pc = (words)[3]})
enum { REGISTER_COUNT = 4 };
#else
#define REGISTER_MASK (1ULL << PERF_REG_X86_BP | 1ULL << PERF_REG_X86_SP | 1ULL << PERF_REG_X86_IP)
#define REGISTERS_OF(words) ((Registers){.fp = (words)[0], .sp = (words)[1], .pc = (words)[2]})
enum { REGISTER_COUNT = 3 };
#endif

struct Events {
    GArray *fds;      /* of struct pollfd, one for each CPU: an inherited event cannot be mapped otherwise */
    GPtrArray *rings; /* of struct perf_event_mmap_page */
    double period_ns, sampled_ns;
    bool sees_system;
    uint64_t record[(G_MAXUINT16 + 1) / sizeof(uint64_t)];
};

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t time_ns, abi, registers[REGISTER_COUNT], size;
    uint8_t stack[]; /* and then how much of it is filled */
} SampleRecord;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, size, offset;
    char path[]; /* and last of all, the time */
} MappingRecord;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, parent;
} ForkRecord;

static size_t ring_size(void)
{
    return RING_BYTES + sysconf(_SC_PAGESIZE);
}

static void open_on(Events *events, int cpu)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = (uint64_t)events->period_ns,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = REGISTER_MASK,
        .sample_stack_user = SAMPLE_STACK_BYTES,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .exclude_kernel = !events->sees_system,
        .exclude_hv = 1,
        .mmap = 1,
        .task = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = RING_BYTES / 4,
    };
    int fd = syscall(SYS_perf_event_open, &attributes, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    void *ring = fd < 0 ? MAP_FAILED : mmap(NULL, ring_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring != MAP_FAILED) {
        g_array_append_vals(events->fds, &(struct pollfd){fd, POLLIN, 0}, 1);
        g_ptr_array_add(events->rings, ring);
    } else if (fd >= 0)
        close(fd);
}

void events_close(Events *events)
{
    for (guint i = 0; i < events->fds->len; i++) {
        munmap(events->rings->pdata[i], ring_size());
        close(g_array_index(events->fds, struct pollfd, i).fd);
    }
    g_array_unref(events->fds);
    g_ptr_array_unref(events->rings);
    g_free(events);
}

Events *events_open(double period_ns)
{
    for (int sees_system = 1; sees_system >= 0; sees_system--) {
        Events *events = g_new0(Events, 1);
        events->fds = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
        events->rings = g_ptr_array_new();
        events->period_ns = period_ns;
        events->sees_system = sees_system;
        for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
            open_on(events, cpu);
        if (events->fds->len >= sysconf(_SC_NPROCESSORS_ONLN))
            return events;
        events_close(events);
    }
    return NULL;
}

void events_wait(const Events *events, int most_ms)
{
    poll(&g_array_index(events->fds, struct pollfd, 0), events->fds->len, most_ms);
}

static void take_sample(Events *events, Samples *samples, int64_t since_us)
{
    const SampleRecord *record = (const SampleRecord *)events->record;
    int64_t time_us = (int64_t)(record->time_ns / 1000);
    if (time_us < since_us || record->abi != PERF_SAMPLE_REGS_ABI_64)
        return;
    uint64_t filled = record->size ? events->record[record->header.size / sizeof(uint64_t) - 1] : 0;
    events->sampled_ns += events->period_ns;
    samples_add(samples, &(Sample){record->pid, time_us, REGISTERS_OF(record->registers), MIN(filled, record->size)},
                record->stack);
}

static void take_record(Events *events, Samples *samples, int64_t since_us)
{
    const struct perf_event_header *header = (const struct perf_event_header *)events->record;
    int64_t time_us = (int64_t)(events->record[header->size / sizeof(uint64_t) - 1] / 1000);
    const MappingRecord *mapping = (const MappingRecord *)header;
    const ForkRecord *fork = (const ForkRecord *)header;
    if (header->type == PERF_RECORD_SAMPLE)
        take_sample(events, samples, since_us);
    else if (header->type == PERF_RECORD_MMAP)
        samples_add_mapping(samples, mapping->pid,
                            &(Mapping){time_us, mapping->start, mapping->start + mapping->size, mapping->offset},
                            g_str_has_prefix(mapping->path, "//") ? "" : mapping->path);
    else if (header->type == PERF_RECORD_FORK)
        samples_add_fork(samples, fork->parent, fork->pid);
    else if (header->type == PERF_RECORD_LOST && time_us >= since_us)
        events->sampled_ns += events->period_ns * (double)events->record[2];
}

void events_drain(Events *events, Samples *samples, int64_t since_us)
{
    for (guint i = 0; i < events->rings->len; i++) {
        struct perf_event_mmap_page *page = events->rings->pdata[i];
        const char *data = (const char *)page + page->data_offset;
        uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
        for (uint64_t tail = page->data_tail; tail < head;) {
            size_t at = tail % RING_BYTES, size = ((const struct perf_event_header *)(data + at))->size;
            size_t before_end = MIN(size, RING_BYTES - at);
            memcpy(events->record, data + at, before_end);
            memcpy((char *)events->record + before_end, data, size - before_end);
            take_record(events, samples, since_us);
            tail += size;
        }
        __atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
    }
}

double events_cpu_ns(const Events *events)
{
    double total_ns = 0;
    for (guint i = 0; i < events->fds->len; i++) {
        uint64_t ns;
        if (read(g_array_index(events->fds, struct pollfd, i).fd, &ns, sizeof ns) == sizeof ns)
            total_ns += (double)ns;
    }
    return total_ns;
}

double events_sampled_ns(const Events *events)
{
    return events->sampled_ns;
}

bool events_see_system(const Events *events)
{
    return events->sees_system;
}
