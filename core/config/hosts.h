/* `hosts:` of perfhunt.yaml: the other machines, and the command that starts a perfhunt on each. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Names this machine, unless a host is called so. */
#define HOST_LOCAL "local"

typedef struct {
    char *name;
    char *ssh;     /* its destination; NULL for a host of Slurm's */
    char **srun;   /* options; NULL for a host of ssh's */
    char *program; /* perfhunt, there */
    int nodes;     /* the most that share one command's work */
    int wait_s;    /* for the connection, or in the queue */
} RemoteHost;

void remote_host_free(RemoteHost *host);

/* The arguments of an ssh or srun that runs `perfhunt serve` there. The caller frees them. */
char **remote_host_command(const RemoteHost *host);

/* NULL if `hosts`, an array of RemoteHost, has none of that name. */
const RemoteHost *hosts_find(const GPtrArray *hosts, const char *name);
