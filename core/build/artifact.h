/* A file in the cache that one command makes: an object or an executable. A step, as in workshop.h. */
#pragma once

#include "core/build/workshop.h"
#include "probes/object.h"

/* Called when the command has ended, before its product is kept. */
typedef bool ArtifactCheck(void *data, GError **error);

typedef struct {
    bool is_busy;
    char *failure;
    char *path;
    double elapsed_s; /* of making it; 0 if it was in the cache */
    ArtifactCheck *check;
    void *check_data;

    /* Private. */
    Workshop *workshop;
    char **argv;
    char *draft;
    Object *object;
    bool is_read;
} Artifact;

/* The one under `key`, if it has been asked for or is in the cache. */
Artifact *artifact_find(Workshop *workshop, const Digest *key);

/* Runs `command`, with `-o FILE` added, in `folder`. */
Artifact *artifact_make(Workshop *workshop, const Digest *key, GStrvBuilder *command, const char *folder);

/* As object_read() gives it. The artifact keeps it. */
const Object *artifact_object(Artifact *artifact);
