/* The kernels of one file, built at one point from only the sources that they need. */
#pragma once

#include "core/build/link.h"
#include "core/build/reach.h"

/* How hard to look for the sources that a program needs. */
typedef enum {
    DEPTH_REMEMBERED, /* those that it needed at other points; may miss a new constructor or override */
    DEPTH_OUTLINED,   /* every source is preprocessed, and compiled if it may matter */
    DEPTH_WHOLE,      /* every source is compiled and linked */
} Depth;

/* Which kernels of a file to build. */
typedef struct {
    bool (*wants)(const char *kernel, const void *data);
    const void *data;
} Choice;

typedef struct Program Program;
struct Program {
    bool is_busy;
    char *failure;
    bool is_unsupported;
    bool is_divisible; /* the failure may be only some of the kernels' */
    bool is_fresh;     /* a compiler had to run */

    char *file;
    char **all_kernels; /* of the file */
    char **kernels;     /* those chosen; with none, nothing is built */
    GPtrArray *reaches; /* of Reach, one for each */
    Depth depth;
    Link link;
    const Program *twin; /* the first with the same code, whose executables serve this one too */

    /* Private. */
    Workshop *workshop;
    Point *point;
    Choice choice;
    Depth first_depth;
    guint attempt;       /* 0 for the flags as they are, then each `compat` */
    GArray *link_failed; /* the attempts to make again with every source */
    GPtrArray *members, *awaited;
};

/* `choice` is asked until the program is no longer busy. The workshop keeps the program. */
Program *program_new(Workshop *workshop, Tree *tree, const Point *point, const char *file, Choice choice, Depth depth);

/* Does what can be done now. Call it again after each step of the workshop's queue, while it is busy. */
bool program_advance(Program *program, GError **error);

Artifact *program_ask_executable(const Program *program, int layout, GError **error);

/* Adds the files of the tree that a kernel is made from to a text_set_new(). */
void program_add_inputs(const Program *program, guint kernel, GHashTable *paths);
