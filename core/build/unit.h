/* One source of one tree under one toolchain. Getting it is a step, as in workshop.h, that preprocesses it; the
 * object is keyed by the preprocessed text, so a stale one cannot be found. */
#pragma once

#include "core/build/artifact.h"
#include "core/build/toolchain.h"

typedef struct Unit {
    bool is_busy;
    char *failure;

    char *path;
    Language language;
    Digest key;         /* of the preprocessed text and the toolchain */
    char **inputs;      /* as in inputs.h */
    char **kernels;     /* this and the next two are guessed from the plain text after a failure */
    char **definitions; /* as outline_definitions() gives them */
    bool is_opaque;     /* only compiling it tells whether a program needs it */
    Artifact *object;   /* NULL until unit_compile() */
    bool is_fresh;      /* the object was not in the cache */

    /* Private. */
    Workshop *workshop;
    Tree *tree;
    const Toolchain *toolchain;

    const struct Unit *model; /* the same source in another tree, whose three lists this one shares; or NULL */
    struct Unit *follower;    /* the next such one, if it waits to see whether it can share them */
    bool is_passing;          /* its object serves one tree in one run */

    char **argv;
    const char *top;
} Unit;

/* The toolchain must be ready. */
Unit *unit_get(Workshop *workshop, Tree *tree, const Toolchain *toolchain, const char *path, GError **error);

/* Asks for the object of a unit that is ready and has not failed. */
bool unit_compile(Unit *unit, GError **error);

/* The command that compiles it to `output`, past the cache, and the folder that it runs in until checkouts_release().
 * The caller frees both. */
char **unit_command(Unit *unit, const char *output, char **folder, GError **error);

/* The names of the kernels in a source that has not been preprocessed. The caller frees them. */
char **unit_guess_kernels(const Snapshot *snapshot, const char *path);
