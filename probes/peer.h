/* The program at the other end of some standard streams: a child such as ssh, or whatever started this process.
 *
 * Unlike a Process, a child here has an input, and is asked to stop before it is killed, since it may hold a
 * connection or a job that only it can give back. */
#pragma once

#include "probes/process.h"

typedef struct {
    GString *text; /* read, and not yet taken */
    int fd;        /* -1 once it is closed */
    gsize scanned;
} Stream;

typedef struct {
    Stream output, errors;
    int wait_status; /* after peer_end() */

    /* Private. */
    Process process;
    int input_fd;
} Peer;

/* argv[0] is looked for on the PATH. The child gets SIGTERM if this process dies, and nothing from the terminal. */
Peer *peer_start(char *const *argv, GError **error);

/* Takes over this process's standard input and output. When the input closes, this thread gets SIGTERM. */
Peer *peer_of_parent(void);

/* Whether that is why. */
bool peer_has_hung_up(void);

/* Reads what any of them has written, waiting for that until the deadline. Fails if interrupted. */
bool peers_wait(Peer *const *peers, size_t count, gint64 deadline_us, GError **error);

/* The next whole line, without its end, for the caller to free; or NULL. */
char *stream_take_line(Stream *stream);

/* Fails if interrupted. What is written to a peer that has gone is dropped: reading tells of that. */
bool peer_write(Peer *peer, const char *text, GError **error);

/* Sends SIGTERM, and does not wait. */
void peer_stop(const Peer *peer);

/* Closes its input and reads on until it has ended. It is stopped after `patience_s`, and killed if that is ignored. */
void peer_end(Peer *peer, double patience_s);

/* Ends it first, with no patience. */
void peer_free(Peer *peer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Peer, peer_free)

/* The path of this program and the arguments that it was given. The caller frees them. */
char **peer_own_command(GError **error);
