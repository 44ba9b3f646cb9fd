#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum { VARIABLE, FUNCTION, FOR_ALL } Kind;

/* A type never changes, so trees share their parts. */
typedef struct Type {
    Kind kind;
    unsigned index;            /* of a variable: how many FOR_ALLs lie between it and the one that binds it */
    const struct Type *input;  /* of a function */
    const struct Type *result; /* of a function, or the body of a FOR_ALL */
} Type;

/* Room for types. Setting `used` back frees the later ones. */
typedef struct {
    Type *types;
    size_t used, capacity;
} Arena;

/* These abort when memory runs out. The caller frees the arena's `types`. */
Arena arena_new(size_t capacity);
const Type *type_new(Arena *arena, Type type);

/* for all a. a -> for all b. b -> ... -> z, with `depth` binders, where z is free. It takes 3 * depth + 1 types. */
const Type *type_nested(Arena *arena, unsigned depth);

uint64_t type_hash(const Type *type);

/* The type as seen from under one more binder: indices from `cutoff` up, which are free, go up by one.
 * Parts with no free variable are shared, not copied. */
const Type *shift(Arena *arena, const Type *type, unsigned cutoff);
