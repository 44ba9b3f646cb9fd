#include "core/remote/dial.h"

#include "core/config/error.h"
#include "core/remote/wire.h"
#include "probes/text.h"

#include <sys/wait.h>

static const double LAST_WORDS_S = 2;
enum { LAST_LINES = 3 };

Peer *dial_start(const RemoteHost *host, GError **error)
{
    g_auto(GStrv) command = remote_host_command(host);
    g_autofree char *path = g_find_program_in_path(command[0]);
    if (!path)
        error_set(error, "there is no %s on this machine's PATH", command[0]);
    return path ? peer_start(command, error) : NULL;
}

static const char *cure_for(const char *words)
{
    static const char *const CURES[][2] = {
        {"Host key verification failed", "; connect once with ssh itself, to check the host's key"},
        {"Permission denied \\(", "; ssh must get in without a prompt: use a key and an agent, or a ControlMaster"},
        {"unknown command 'serve'", "; its perfhunt is an older version"},
        {"not found|No such file|Unknown command", "; install perfhunt there, or give its path with 'perfhunt:'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CURES); i++)
        if (text_matches(CURES[i][0], words))
            return CURES[i][1];
    return "";
}

bool dial_fail(Peer *peer, const RemoteHost *host, const char *what, GError **error)
{
    peer_end(peer, LAST_WORDS_S);
    g_auto(GStrv) lines = text_capture_all("([^\\r\\n]*[^\\s.])\\.?", peer->errors.text->str);
    guint count = g_strv_length(lines);
    g_autofree char *words = g_strjoinv("; ", lines + count - MIN(count, LAST_LINES));
    g_autofree char *end = process_describe(peer->wait_status);
    return count ? error_set(error, "%s: %s%s", what, words, cure_for(words))
                 : error_set(error, "%s: %s %s", what, host->ssh ? "ssh" : "srun", end);
}

/* ssh keeps one status for its own failures. srun has none, but names the task that failed. */
static bool was_reached(Peer *peer, const RemoteHost *host)
{
    enum { SSH_FAILED = 255 };
    peer_end(peer, LAST_WORDS_S);
    return host->ssh ? WIFEXITED(peer->wait_status) && WEXITSTATUS(peer->wait_status) != SSH_FAILED
                     : text_matches("task 0: Exited", peer->errors.text->str);
}

/* A login script may have printed something first. */
static char *take_greeting(Peer *peer)
{
    for (;;) {
        g_autofree char *line = stream_take_line(&peer->output);
        const char *greeting = line ? strstr(line, WIRE_GREETING) : NULL;
        if (!line || greeting)
            return greeting ? g_strdup(greeting + strlen(WIRE_GREETING)) : NULL;
    }
}

bool dial_await(Peer *peer, const RemoteHost *host, const char *version, const Progress *progress, GError **error)
{
    gint64 deadline_us = g_get_monotonic_time() + (gint64)host->wait_s * G_USEC_PER_SEC;
    g_autofree char *own = wire_version(version), *theirs = NULL;
    for (bool is_queued = false; !(theirs = take_greeting(peer));) {
        g_autofree char *job = text_capture("job (\\d+) queued", peer->errors.text->str);
        if (job && !is_queued)
            progress_say(progress, 0, "waiting in Slurm's queue as job %s", job);
        is_queued = job;
        if (peer->output.fd < 0)
            return dial_fail(peer, host,
                             was_reached(peer, host) ? "was reached, but perfhunt did not start" : "cannot be reached",
                             error);
        if (g_get_monotonic_time() >= deadline_us)
            return error_set(error, "%s after %d s; 'wait:' allows longer", job ? "still queued" : "no answer",
                             host->wait_s);
        if (!peers_wait(&peer, 1, deadline_us, error))
            return false;
    }
    /* A banner is no reason for a later failure. */
    g_string_truncate(peer->errors.text, 0);
    return g_str_equal(own, theirs) ||
           error_set(error, "version mismatch: it has perfhunt %.40s, and this is %s; install the same on both", theirs,
                     own);
}
