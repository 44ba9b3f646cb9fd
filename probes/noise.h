/* What can disturb timings on this machine, as /proc and /sys tell it. `root` is "/", or a copy of those two. */
#pragma once

#include <glib.h>
#include <sched.h>
#include <stdbool.h>

typedef enum { NOISE_UNKNOWN, NOISE_OFF, NOISE_ON } NoiseSwitch;

typedef struct {
    char *governor;    /* of a CPU whose governor is not "performance", if there is one; NULL if none is shown */
    NoiseSwitch boost; /* clock rates above the nominal one */
    double quota_cpus; /* the tightest of the process's cgroup and those above it; INFINITY for none */
    int shared_cpus;   /* how many have a sibling on their core */
    bool is_mixed;     /* the CPUs are of several kinds */
    bool is_virtual;
} NoiseSources;

void noise_read_sources(const char *root, const cpu_set_t *cpus, NoiseSources *sources);
void noise_sources_clear(NoiseSources *sources);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NoiseSources, noise_sources_clear)

/* Counted since some time in the past, so only differences mean anything. */
typedef struct {
    double all_s, busy_s, stolen_s; /* summed over the CPUs */
    double own_s;                   /* of this process and its finished children */
} NoiseClocks;

NoiseClocks noise_read_clocks(const char *root, const cpu_set_t *cpus);
