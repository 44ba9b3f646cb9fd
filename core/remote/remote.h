/* The lab that is another machine: a perfhunt there, started by ssh or srun, runs the local lab. Rounds are played and
 * timed wholly on the host, and its clocks are the lab's. Errors start with the host's name. */
#pragma once

#include "core/config/hosts.h"
#include "core/lab/local.h"
#include "core/repo/suites.h"

typedef struct {
    const RemoteHost *host;
    const char *version;      /* of this perfhunt; the host's must be the same */
    const GPtrArray *files;   /* the kernel files that suites_load() was given */
    const Commands *commands; /* likewise */
    bool has_own_kernels;
    const GPtrArray *points; /* they decide what is sent of the work tree */
} RemoteSettings;

/* What the settings point to must outlive the lab. Freeing it ends the connection or the job. */
Lab *remote_lab_new(const LocalSettings *local, const RemoteSettings *settings, GError **error);

/* Forgets all that it has built, entries included, and keeps its node. */
bool remote_lab_renew(Lab *lab, GError **error);

/* The other end: answers on the standard streams until they close. */
bool remote_serve(const char *version, GError **error);
