#include "probes/peer.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const double STOPPING_S = 15;
enum { MOST_ERROR_BYTES = 1 << 20 };

static Peer *peer_new(int input_fd, int output_fd, int errors_fd)
{
    Peer *peer = g_new(Peer, 1);
    *peer = (Peer){.output = {g_string_new(NULL), output_fd, 0},
                   .errors = {g_string_new(NULL), errors_fd, 0},
                   .input_fd = input_fd};
    return peer;
}

static void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void detach(gpointer data G_GNUC_UNUSED)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/* The input is a socket, which can be written to without the risk of SIGPIPE. */
Peer *peer_start(char *const *argv, GError **error)
{
    int input[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, input) < 0) {
        probe_fail(error, "cannot start a process");
        return NULL;
    }
    g_autoptr(Peer) peer = peer_new(input[0], -1, -1);
    bool ok = g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)argv, NULL,
                                               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
                                               detach, NULL, input[1], -1, -1, NULL, NULL, 0, &peer->process.pid, NULL,
                                               &peer->output.fd, &peer->errors.fd, error);
    close(input[1]);
    peer->process.fd = ok ? (int)syscall(SYS_pidfd_open, peer->process.pid, 0) : -1;
    return ok ? g_steal_pointer(&peer) : NULL;
}

static bool await_hang_up(int timeout_ms)
{
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){STDIN_FILENO, POLLRDHUP, 0}, 1, timeout_ms)) > 0;
}

bool peer_has_hung_up(void)
{
    return await_hang_up(0);
}

static void *watch_input(void *data)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    await_hang_up(-1);
    /* With every signal blocked here, it goes to the other thread. */
    kill(getpid(), SIGTERM);
    return data;
}

/* SIG_IGN would be inherited by what is timed. */
static void ignore(int number G_GNUC_UNUSED)
{
}

Peer *peer_of_parent(void)
{
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = ignore}, NULL);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, watch_input, NULL) == 0)
        pthread_detach(watcher);
    return peer_new(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), -1);
}

static void stream_read(Stream *stream)
{
    char bytes[1 << 16];
    ssize_t count = read(stream->fd, bytes, sizeof bytes);
    if (count > 0)
        g_string_append_len(stream->text, bytes, count);
    else if (count == 0 || (errno != EINTR && errno != EAGAIN))
        close_once(&stream->fd);
}

char *stream_take_line(Stream *stream)
{
    GString *text = stream->text;
    const char *end = memchr(text->str + stream->scanned, '\n', text->len - stream->scanned);
    stream->scanned = end ? 0 : text->len;
    char *line = end ? g_strndup(text->str, end - text->str) : NULL;
    if (end)
        g_string_erase(text, 0, end + 1 - text->str);
    return line;
}

/* Each peer has two slots in poll()'s array. */
static void list_streams(const Peer *peer, struct pollfd *fds)
{
    fds[0] = (struct pollfd){peer->output.fd, POLLIN, 0};
    fds[1] = (struct pollfd){peer->errors.fd, POLLIN, 0};
}

static void read_streams(Peer *peer, const struct pollfd *fds)
{
    if (fds[0].revents)
        stream_read(&peer->output);
    if (fds[1].revents)
        stream_read(&peer->errors);
    if (peer->errors.text->len > MOST_ERROR_BYTES) {
        g_string_erase(peer->errors.text, 0, MOST_ERROR_BYTES / 2);
        peer->errors.scanned = 0;
    }
}

bool peers_wait(Peer *const *peers, size_t count, gint64 deadline_us, GError **error)
{
    g_autofree struct pollfd *fds = g_new(struct pollfd, 2 * count);
    for (size_t i = 0; i < count; i++)
        list_streams(peers[i], &fds[2 * i]);
    if (!interrupt_poll(fds, 2 * count, deadline_us, error))
        return false;
    for (size_t i = 0; i < count; i++)
        read_streams(peers[i], &fds[2 * i]);
    return true;
}

bool peer_write(Peer *peer, const char *text, GError **error)
{
    for (size_t left = strlen(text); left && peer->input_fd >= 0;) {
        struct pollfd fds[3] = {[2] = {peer->input_fd, POLLOUT, 0}};
        list_streams(peer, fds);
        if (!interrupt_poll(fds, 3, G_MAXINT64, error))
            return false;
        read_streams(peer, fds);
        ssize_t count = peer->process.pid ? send(peer->input_fd, text, left, MSG_NOSIGNAL | MSG_DONTWAIT)
                                          : write(peer->input_fd, text, left);
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            close_once(&peer->input_fd);
        text += MAX(count, 0);
        left -= MAX(count, 0);
    }
    return true;
}

void peer_stop(const Peer *peer)
{
    if (peer->process.pid)
        kill(peer->process.pid, SIGTERM);
}

/* An interrupt does not cut this short, since it is how one is answered. */
static bool read_to_end(Peer *peer, double patience_s)
{
    gint64 deadline_us = g_get_monotonic_time() + (gint64)(patience_s * G_USEC_PER_SEC);
    for (;;) {
        struct pollfd fds[3] = {[2] = {peer->process.fd, POLLIN, 0}};
        list_streams(peer, fds);
        gint64 left_ms = (deadline_us - g_get_monotonic_time()) / 1000;
        poll(fds, 3, (int)MAX(left_ms, 0));
        read_streams(peer, fds);
        if (left_ms <= 0 || (fds[2].revents && !fds[0].revents && !fds[1].revents))
            return fds[2].revents;
    }
}

void peer_end(Peer *peer, double patience_s)
{
    close_once(&peer->input_fd);
    if (peer->process.pid && !read_to_end(peer, patience_s)) {
        peer_stop(peer);
        read_to_end(peer, STOPPING_S);
    }
    if (peer->process.pid) {
        /* Not its whole group: a helper of srun's stays behind to cancel the job of one that was killed. */
        kill(peer->process.pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(peer->process.pid, &peer->wait_status, 0));
        close_once(&peer->process.fd);
        peer->process.pid = 0;
    }
    close_once(&peer->output.fd);
    close_once(&peer->errors.fd);
}

void peer_free(Peer *peer)
{
    peer_end(peer, 0);
    g_string_free(peer->output.text, TRUE);
    g_string_free(peer->errors.text, TRUE);
    g_free(peer);
}

char **peer_own_command(GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", error), *words = NULL;
    gsize size;
    if (!program || !g_file_get_contents("/proc/self/cmdline", &words, &size, error))
        return NULL;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    for (const char *word = words; word < words + size; word += strlen(word) + 1)
        g_strv_builder_add(command, word == words ? program : word);
    return g_strv_builder_end(command);
}
