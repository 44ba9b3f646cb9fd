#include "probes/noise.h"

#include "probes/text.h"

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#define CPU_FOLDER "sys/devices/system/cpu"

/* "" if the file cannot be read. */
static char *read_text(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : g_strdup("");
}

static double quota_in(const char *folder)
{
    g_autofree char *both = read_text(folder, "cpu.max"), *quota = read_text(folder, "cpu.cfs_quota_us"),
                    *period = read_text(folder, "cpu.cfs_period_us");
    char *rest;
    double quota_us = g_ascii_strtod(*both ? both : quota, &rest);
    double period_us = g_ascii_strtod(*both ? rest : period, NULL);
    return quota_us > 0 && period_us > 0 ? quota_us / period_us : INFINITY;
}

/* A parent's quota holds too, and a container sees its own group at the top whatever the path says. */
static double quota_above(const char *root, const char *mount, const char *pattern)
{
    g_autofree char *groups = read_text(root, "proc/self/cgroup"), *group = text_capture(pattern, groups);
    double least = INFINITY;
    for (char *end = group ? strchr(group, '\0') : NULL; end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *folder = g_build_filename(root, mount, group, NULL);
        least = fmin(least, quota_in(folder));
    }
    return least;
}

static NoiseSwitch read_boost(const char *root)
{
    g_autofree char *allowed = read_text(root, CPU_FOLDER "/cpufreq/boost"),
                    *forbidden = read_text(root, CPU_FOLDER "/intel_pstate/no_turbo");
    if (!*allowed && !*forbidden)
        return NOISE_UNKNOWN;
    return *allowed == '1' || *forbidden == '0' ? NOISE_ON : NOISE_OFF;
}

static void read_cpus(const char *root, const cpu_set_t *cpus, NoiseSources *sources)
{
    g_autoptr(GHashTable) kinds = text_set_new();
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        g_autofree char *folder = g_strdup_printf("%s/" CPU_FOLDER "/cpu%d", root, cpu),
                        *governor = read_text(folder, "cpufreq/scaling_governor"),
                        *siblings = read_text(folder, "topology/thread_siblings_list"),
                        *capacity = read_text(folder, "cpu_capacity"), *cache = read_text(folder, "cache/index2/size");
        if (*governor && (!sources->governor || g_str_equal(sources->governor, "performance"))) {
            g_free(sources->governor);
            sources->governor = g_steal_pointer(&governor);
        }
        sources->shared_cpus += strpbrk(siblings, ",-") != NULL;
        g_hash_table_add(kinds, g_strconcat(capacity, " ", cache, NULL));
    }
    sources->is_mixed = g_hash_table_size(kinds) > 1;
}

void noise_read_sources(const char *root, const cpu_set_t *cpus, NoiseSources *sources)
{
    g_autofree char *cpuinfo = read_text(root, "proc/cpuinfo");
    *sources = (NoiseSources){
        .boost = read_boost(root),
        .quota_cpus = fmin(quota_above(root, "sys/fs/cgroup", "(?m)^0::(.*)$"),
                           quota_above(root, "sys/fs/cgroup/cpu", "(?m)^\\d+:(?:\\w+,)*cpu(?:,\\w+)*:(.*)$")),
        .is_virtual = text_matches("(?m)^flags\\s*:.* hypervisor\\b", cpuinfo),
    };
    read_cpus(root, cpus, sources);
}

void noise_sources_clear(NoiseSources *sources)
{
    g_clear_pointer(&sources->governor, g_free);
}

static double used_s(int who)
{
    struct rusage usage = {0};
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / G_USEC_PER_SEC;
}

NoiseClocks noise_read_clocks(const char *root, const cpu_set_t *cpus)
{
    enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, FIELDS };
    NoiseClocks clocks = {.own_s = used_s(RUSAGE_SELF) + used_s(RUSAGE_CHILDREN)};
    g_autofree char *stat = read_text(root, "proc/stat");
    g_auto(GStrv) lines = text_capture_all("(?m)^cpu(\\d+ .*)$", stat);
    for (char **line = lines; *line; line++) {
        char *rest;
        guint64 cpu = g_ascii_strtoull(*line, &rest, 10);
        for (int field = 0; field < FIELDS && cpu < CPU_SETSIZE && CPU_ISSET(cpu, cpus); field++) {
            double spent_s = g_ascii_strtod(rest, &rest) / (double)sysconf(_SC_CLK_TCK);
            clocks.all_s += spent_s;
            clocks.busy_s += field <= SYSTEM ? spent_s : 0;
            clocks.stolen_s += field == STEAL ? spent_s : 0;
        }
    }
    return clocks;
}
