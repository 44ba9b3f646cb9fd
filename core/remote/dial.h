/* Reaching a host, and saying why that failed. */
#pragma once

#include "core/config/hosts.h"
#include "core/config/progress.h"
#include "probes/peer.h"

/* Starts ssh or srun, and does not wait for it. */
Peer *dial_start(const RemoteHost *host, GError **error);

/* Waits for the greeting of a perfhunt of the same `version`, for as long as the host's `wait` allows. */
bool dial_await(Peer *peer, const RemoteHost *host, const char *version, const Progress *progress, GError **error);

/* For a peer that has gone: sets `error` to `what` and its last words. Returns false. */
bool dial_fail(Peer *peer, const RemoteHost *host, const char *what, GError **error);
