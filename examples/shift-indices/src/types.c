#include "types.h"

#include <stdlib.h>

Arena arena_new(size_t capacity)
{
    Arena arena = {malloc(capacity * sizeof(Type)), 0, capacity};
    if (!arena.types)
        abort();
    return arena;
}

const Type *type_new(Arena *arena, Type type)
{
    if (arena->used == arena->capacity)
        abort();
    arena->types[arena->used] = type;
    return &arena->types[arena->used++];
}

const Type *type_nested(Arena *arena, unsigned depth)
{
    const Type *type = type_new(arena, (Type){.kind = VARIABLE, .index = depth});
    while (depth--) {
        const Type *bound = type_new(arena, (Type){.kind = VARIABLE, .index = 0});
        type = type_new(arena, (Type){.kind = FUNCTION, .input = bound, .result = type});
        type = type_new(arena, (Type){.kind = FOR_ALL, .result = type});
    }
    return type;
}

uint64_t type_hash(const Type *type)
{
    uint64_t hash = 0;
    for (; type; type = type->result)
        hash = ((hash * 31 + type->kind) * 31 + type->index) * 31 + type_hash(type->input);
    return hash;
}
