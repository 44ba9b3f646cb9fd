/* A host's stand-in for the client's project: the trees that it has been told of, with their content in the cache. */
#pragma once

#include "core/remote/wire.h"
#include "core/repo/snapshot.h"

/* The name under which the work tree is listed. */
#define MIRROR_WORK_TREE ""

typedef struct Mirror Mirror;

Mirror *mirror_new(GError **error);
void mirror_free(Mirror *mirror);

/* Takes in a "listing". */
void mirror_add(Mirror *mirror, GVariant *listing);

/* All but HEAD, and the last one listed. */
void mirror_forget_commits(Mirror *mirror);

/* Asks the client for the content that the listings so far need and the cache lacks. */
bool mirror_fetch(Mirror *mirror, Peer *client, GError **error);

/* Writes the work tree to a scratch folder, and makes a project of that and the listed commits. `root` is the
 * client's, and `config_path` starts there. It must be freed before the mirror. */
Project *mirror_project(Mirror *mirror, const char *root, const char *config_path, bool has_repo, GError **error);
