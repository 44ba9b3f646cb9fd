/* This machine: what it is, which CPUs run the next process, and the lock that keeps it quiet. */
#pragma once

#include <glib.h>
#include <sched.h>
#include <stdbool.h>

/* $PERFHUNT_HOST, else the machine's name. */
const char *host_name(void);

/* The caller frees it. */
char *host_cpu_model(void);

bool host_is_arm(void);
double host_memory_bytes(void);

/* The CPUs that this process may use. */
int host_cpu_count(void);

/* Confines this thread, and the children that it starts, to `count` CPUs from the one that it is on. Clearing the
 * Pin undoes that. */
typedef struct {
    cpu_set_t before;
} Pin;
Pin host_pin(int count);
void host_unpin(Pin *pin);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pin, host_unpin)

/* One lock for all of a user's perfhunts: any number may work, or one may time. */
typedef enum { HOST_WORKING, HOST_TIMING } HostUse;
typedef struct HostLock HostLock;
HostLock *host_lock(HostUse use, GError **error);
bool host_is_taken(HostUse use);
void host_unlock(HostLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostLock, host_unlock)
