/* One compiler with one set of flags for one language, and what it makes of them. A step, as in workshop.h. */
#pragma once

#include "core/build/tree.h"

typedef struct {
    bool is_busy;
    char *failure;
    bool is_unsupported; /* the failure is the target's: the compiler does not know it, or this CPU cannot run it */

    char *driver;
    char **flags; /* for compiling and for linking */
    char **libs;
    char *version, *target_meaning;
    Digest compiler;  /* changes with any of its programs */
    Digest id;        /* the compiler, the flags as it reads them, and the names in its folders of headers */
    Digest link;      /* what it links with besides the objects */
    bool reads_files; /* a flag names a file, so nothing may be kept for another tree or run */
    bool links_files; /* it links files that are not the system's */

    /* Private. */
    Workshop *workshop;
    char *target;
    char **instruction_sets;
    Digest headers;
    const struct Native *native;
    int probes_left;
} Toolchain;

/* `compat` is one of the suite's alternatives, or "". Fails if there is no such compiler. */
Toolchain *toolchain_get(Workshop *workshop, const Suite *suite, const Point *point, const char *compat,
                         Language language, GError **error);

/* The driver and its flags, for the caller to add to and end. */
GStrvBuilder *toolchain_command(const Toolchain *toolchain);

/* The path of the compiler that the user calls `cc`; for POINT_OWN_CC, $CC or cc. The caller frees it. */
char *toolchain_locate(const char *cc, GError **error);
