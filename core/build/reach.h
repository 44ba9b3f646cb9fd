/* The code and data that a kernel can reach in a set of objects, resolved as the linker would. */
#pragma once

#include "probes/object.h"

typedef struct Symbols Symbols;

/* `objects`, in the order of the link, must outlive it. */
Symbols *symbols_new(const GPtrArray *objects);
void symbols_free(Symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbols, symbols_free)

/* Strings belong to the objects. */
typedef struct {
    Digest identity;       /* the same for the same code, whatever it is called and wherever it lies */
    Digest placement;      /* where that code would lie within cache lines if nothing were dropped */
    GHashTable *functions; /* name to digest */
    GHashTable *open;      /* the names that another object might define: to 1 if none does yet, to 0 if weakly */
    GHashTable *objects;   /* the objects that the link needs */
    uint64_t code_bytes;   /* 0 if unknown */
} Reach;

Reach *reach_walk(const Symbols *symbols, const char *kernel);

/* For a program that cannot be looked into. */
Reach *reach_unknown(const Digest *identity);
void reach_free(Reach *reach);
