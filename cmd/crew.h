/* Several hosts at the same time. The command is started again for each host, or each node, as a worker that adds to
 * the same run. So a host that fails takes nothing else with it. */
#pragma once

#include "cmd/job.h"
#include "probes/peer.h"

#include <jansson.h>

typedef struct {
    const char *host;
    Peer *peer;    /* `output` is all that it printed */
    int status;    /* an ExitStatus, once it has ended */
    char *failure; /* its error, which names the host; or NULL */
    bool is_over;
    bool is_spare; /* it had not begun when the other nodes of its host had done all the work */
} Worker;

typedef struct {
    char **hosts; /* in the order given */
    GPtrArray *workers;
} Crew;

typedef struct {
    const char *command;
    guint pieces;    /* that the work can be split in, at most one for each node */
    bool wants_json; /* from the workers, whatever the user asked for */
} CrewPlan;

/* Whether `points` are on several hosts or, with `or_remote`, on any but this machine. False in a worker or a dry run.
 */
bool crew_is_needed(const Job *job, const GPtrArray *points, bool or_remote);

/* Begins the run, and returns once every worker has ended. After an error, `crew` has what they had done by then.
 * Where a host has several workers, each must print something before it takes its first piece. */
bool crew_run(Crew *crew, Job *job, const GPtrArray *points, const CrewPlan *plan, GError **error);

/* In a worker: prints a line for the process that started it, at once. */
void worker_say(const char *line);

/* The failure of any of that host's workers, or NULL. */
const char *crew_failure(const Crew *crew, const char *host);

/* {"host", "status": "ok" or "failed", "detail"} for each host. */
json_t *crew_json(const Crew *crew);

/* Sets `error` to all the failures, if there are any. */
bool crew_check(const Crew *crew, GError **error);

void crew_clear(Crew *crew);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Crew, crew_clear)
