#include "probes/host.h"

#include "probes/process.h"
#include "probes/text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

struct HostLock {
    int fd;
};

const char *host_name(void)
{
    const char *name = g_getenv("PERFHUNT_HOST");
    return name && *name ? name : g_get_host_name();
}

static char *first_cpu_field(const char *cpuinfo, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("(?m)^%s\\s*: (.*)$", name);
    char *value = text_capture(pattern, cpuinfo);
    return value ? value : g_strdup("unknown");
}

/* A hypervisor may give several generations one name, so the numbers are part of the model. */
char *host_cpu_model(void)
{
    g_autofree char *cpuinfo = NULL;
    if (!g_file_get_contents("/proc/cpuinfo", &cpuinfo, NULL, NULL))
        return g_strdup("unknown");
    g_autofree char *family = first_cpu_field(cpuinfo, host_is_arm() ? "CPU implementer" : "cpu family");
    g_autofree char *model = first_cpu_field(cpuinfo, host_is_arm() ? "CPU part" : "model");
    if (host_is_arm())
        return g_strdup_printf("AArch64 (implementer %s, part %s)", family, model);
    g_autofree char *name = first_cpu_field(cpuinfo, "model name");
    return g_strdup_printf("%s (family %s, model %s)", g_strstrip(name), family, model);
}

bool host_is_arm(void)
{
    struct utsname system;
    return uname(&system) == 0 && g_str_equal(system.machine, "aarch64");
}

double host_memory_bytes(void)
{
    return (double)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

int host_cpu_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

Pin host_pin(int count)
{
    Pin pin = {0};
    cpu_set_t chosen = {0};
    sched_getaffinity(0, sizeof pin.before, &pin.before);
    for (int i = 0, first = MAX(sched_getcpu(), 0); i < CPU_SETSIZE && CPU_COUNT(&chosen) < count; i++) {
        int cpu = (first + i) % CPU_SETSIZE;
        if (CPU_ISSET(cpu, &pin.before))
            CPU_SET(cpu, &chosen);
    }
    sched_setaffinity(0, sizeof chosen, &chosen);
    return pin;
}

void host_unpin(Pin *pin)
{
    sched_setaffinity(0, sizeof pin->before, &pin->before);
}

/* Not under $TMPDIR or the cache: those differ between jobs, and may be shared between machines. */
static char *lock_path(void)
{
    return g_strdup_printf("/tmp/perfhunt-%u.lock", (unsigned)getuid());
}

static HostLock *lock_open(void)
{
    g_autofree char *path = lock_path();
    HostLock *lock = g_new(HostLock, 1);
    lock->fd = open(path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    return lock;
}

static bool lock_take(const HostLock *lock, HostUse use, int flags)
{
    return lock->fd >= 0 && flock(lock->fd, (use == HOST_TIMING ? LOCK_EX : LOCK_SH) | flags) == 0;
}

HostLock *host_lock(HostUse use, GError **error)
{
    g_autoptr(HostLock) lock = lock_open();
    while (interrupt_check(error)) {
        if (lock_take(lock, use, 0))
            return g_steal_pointer(&lock);
        if (errno != EINTR) {
            const char *cause = g_strerror(errno);
            g_autofree char *path = lock_path();
            g_set_error(
                error, PROBE_ERROR, PROBE_FAILED,
                "cannot lock %s, by which runs take turns: %s; /tmp must be writable, and that file yours or absent",
                path, cause);
            break;
        }
    }
    return NULL;
}

bool host_is_taken(HostUse use)
{
    g_autoptr(HostLock) lock = lock_open();
    return !lock_take(lock, use, LOCK_NB) && errno == EWOULDBLOCK;
}

void host_unlock(HostLock *lock)
{
    if (lock->fd >= 0)
        close(lock->fd);
    g_free(lock);
}
