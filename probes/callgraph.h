/* The code that a set of linked programs can reach, told apart from where it lies. */
#pragma once

#include "probes/image.h"

typedef struct CallGraph CallGraph;

CallGraph *callgraph_new(void);
void callgraph_free(CallGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallGraph, callgraph_free)

/* `listing` is what `objdump -d --no-show-raw-insn` prints of the program. */
void callgraph_add(CallGraph *graph, const Image *image, const char *listing);

typedef struct {
    GHashTable *functions; /* name to a digest of its instructions and constants; the caller's */
    Digest code;           /* of them all, and of every variable; empty where that might leave something out */
    Digest placement;      /* of their addresses */
} Reached;

Reached callgraph_walk(CallGraph *graph);
