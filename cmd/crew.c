#include "cmd/crew.h"

#include "cmd/view/json.h"
#include "cmd/view/terminal.h"
#include "core/config/error.h"
#include "probes/text.h"
#include "store/tasks.h"

#include <sys/wait.h>

#define ERROR_PREFIX "perfhunt: "

/* A worker may need this long to end its own ssh or srun. */
static const double PATIENCE_S = 30;

static char **hosts_of(const GPtrArray *points)
{
    char **hosts = g_new0(char *, 1);
    for (guint i = 0; i < points->len; i++)
        text_add_once(&hosts, ((Point *)points->pdata[i])->host);
    return hosts;
}

bool crew_is_needed(const Job *job, const GPtrArray *points, bool or_remote)
{
    g_auto(GStrv) hosts = hosts_of(points);
    return !job->is_dry_run && !job->worker_host && (hosts[1] || (or_remote && job_remote_host(job, hosts[0])));
}

static void worker_free(Worker *worker)
{
    g_clear_pointer(&worker->peer, peer_free);
    g_free(worker->failure);
    g_free(worker);
}

void crew_clear(Crew *crew)
{
    g_clear_pointer(&crew->workers, g_ptr_array_unref);
    g_clear_pointer(&crew->hosts, g_strfreev);
}

static bool start_worker(Crew *crew, const Job *job, const CrewPlan *plan, const char *host, GError **error)
{
    g_auto(GStrv) own = peer_own_command(error);
    if (!own)
        return false;
    g_autofree char *run = g_strdup_printf("%" G_GINT64_FORMAT, store_run_id(job->bench.store)),
                    *seed = g_strdup_printf("%u", job->settings.seed);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, own[0], own[1], "--worker-host", host, "--worker-run", run, "--seed", seed,
                            plan->wants_json ? "--json" : NULL, NULL);
    g_strv_builder_addv(words, (const char **)own + 2);
    g_auto(GStrv) command = g_strv_builder_end(words);
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){.host = host, .peer = peer_start(command, error), .status = EXIT_ERROR};
    if (worker->peer)
        g_ptr_array_add(crew->workers, worker);
    else
        g_clear_pointer(&worker, g_free);
    return worker;
}

static void relay_progress(const Job *job, Worker *worker)
{
    for (char *line; (line = stream_take_line(&worker->peer->errors)); g_free(line))
        if (!g_str_has_prefix(line, ERROR_PREFIX))
            progress_say(&job->bench.progress, 0, "%s: %s", worker->host, line);
        else {
            g_autofree char *name = g_strdup_printf("host %s: ", worker->host);
            const char *message = line + strlen(ERROR_PREFIX);
            g_free(worker->failure);
            worker->failure = g_strconcat(g_str_has_prefix(message, name) ? "" : name, message, NULL);
        }
}

static void end_worker(const Job *job, Worker *worker)
{
    peer_end(worker->peer, PATIENCE_S);
    relay_progress(job, worker);
    worker->is_over = true;
    int status = worker->peer->wait_status;
    bool has_answered = WIFEXITED(status) && WEXITSTATUS(status) <= EXIT_INCONCLUSIVE;
    worker->status = has_answered ? WEXITSTATUS(status) : EXIT_ERROR;
    g_autofree char *end = process_describe(status);
    if (worker->status == EXIT_ERROR && !worker->failure)
        worker->failure = g_strdup_printf("host %s: its perfhunt %s", worker->host, end);
}

/* Once one node has been through all the pieces, none is left for those that are still queued, or never began. */
static void dismiss_spares(const Crew *crew, const Worker *finisher)
{
    for (guint i = 0; i < crew->workers->len; i++) {
        Worker *worker = crew->workers->pdata[i];
        if (worker == finisher || worker->host != finisher->host || worker->peer->output.text->len || worker->is_spare)
            continue;
        worker->is_spare = true;
        peer_stop(worker->peer);
    }
}

static Worker *next_to_end(const Crew *crew, const Job *job)
{
    for (guint i = 0; i < crew->workers->len; i++) {
        Worker *worker = crew->workers->pdata[i];
        relay_progress(job, worker);
        if (!worker->is_over && worker->peer->output.fd < 0)
            return worker;
    }
    return NULL;
}

static bool await_workers(const Crew *crew, const Job *job, GError **error)
{
    guint count = crew->workers->len;
    g_autofree Peer **peers = g_new(Peer *, count);
    for (guint i = 0; i < count; i++)
        peers[i] = ((Worker *)crew->workers->pdata[i])->peer;
    for (guint left = count; left; left--) {
        Worker *worker;
        while (!(worker = next_to_end(crew, job)))
            if (!peers_wait(peers, count, G_MAXINT64, error))
                return false;
        end_worker(job, worker);
        /* Any node that took a piece from this one has said so by now. */
        if (!peers_wait(peers, count, 0, error))
            return false;
        if (!worker->failure)
            dismiss_spares(crew, worker);
        else if (left > 1 && !worker->is_spare)
            progress_say(&job->bench.progress, 0, "%s", worker->failure);
    }
    return true;
}

bool crew_run(Crew *crew, Job *job, const GPtrArray *points, const CrewPlan *plan, GError **error)
{
    *crew = (Crew){hosts_of(points), g_ptr_array_new_with_free_func((GDestroyNotify)worker_free)};
    bool ok = job_begin(job, plan->command, error);
    for (char **host = crew->hosts; ok && *host; host++) {
        const RemoteHost *remote = job_remote_host(job, *host);
        for (guint node = 0; ok && node < (remote ? CLAMP(plan->pieces, 1, (guint)remote->nodes) : 1); node++)
            ok = start_worker(crew, job, plan, *host, error);
    }
    ok = ok && await_workers(crew, job, error);
    for (guint i = 0; i < crew->workers->len; i++)
        peer_stop(((Worker *)crew->workers->pdata[i])->peer);
    for (guint i = 0; i < crew->workers->len; i++)
        if (!((Worker *)crew->workers->pdata[i])->is_over)
            end_worker(job, crew->workers->pdata[i]);
    terminal_clear_progress();
    return ok;
}

void worker_say(const char *line)
{
    puts(line);
    fflush(stdout);
}

const char *crew_failure(const Crew *crew, const char *host)
{
    for (guint i = 0; i < crew->workers->len; i++) {
        const Worker *worker = crew->workers->pdata[i];
        if (worker->failure && !worker->is_spare && g_str_equal(worker->host, host))
            return worker->failure;
    }
    return NULL;
}

json_t *crew_json(const Crew *crew)
{
    json_t *hosts = json_array();
    for (char **host = crew->hosts; *host; host++) {
        const char *failure = crew_failure(crew, *host);
        json_array_append_new(hosts, json_pack("{so ss so}", "host", json_of_text(*host), "status",
                                               failure ? "failed" : "ok", "detail", json_of_text(failure)));
    }
    return hosts;
}

/* The cause, such as a mistake in the command, if there are several hosts and all have failed with it; or NULL. */
static const char *common_cause(const Crew *crew)
{
    const char *common = NULL;
    for (char **host = crew->hosts; *host; host++) {
        const char *failure = crew_failure(crew, *host),
                   *cause = failure ? failure + strlen("host : ") + strlen(*host) : NULL;
        if (!cause || (common && !g_str_equal(common, cause)))
            return NULL;
        common = cause;
    }
    return crew->hosts[1] ? common : NULL;
}

bool crew_check(const Crew *crew, GError **error)
{
    if (common_cause(crew))
        return error_set(error, "on every host: %s", common_cause(crew));
    g_auto(GStrv) failures = g_new0(char *, 1);
    for (char **host = crew->hosts; *host; host++)
        if (crew_failure(crew, *host))
            text_add_once(&failures, crew_failure(crew, *host));
    g_autofree char *all = g_strjoinv(". Also ", failures);
    return !*failures || error_set(error, "%s", all);
}
