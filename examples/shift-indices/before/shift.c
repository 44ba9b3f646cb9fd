#include "types.h"

#include <stdbool.h>

static bool has_free_variable(const Type *type, unsigned cutoff)
{
    if (type->kind == VARIABLE)
        return type->index >= cutoff;
    if (type->kind == FOR_ALL)
        return has_free_variable(type->result, cutoff + 1);
    return has_free_variable(type->input, cutoff) || has_free_variable(type->result, cutoff);
}

const Type *shift(Arena *arena, const Type *type, unsigned cutoff)
{
    if (!has_free_variable(type, cutoff))
        return type;

    Type copy = *type;
    if (type->kind == VARIABLE)
        copy.index++;
    if (type->input)
        copy.input = shift(arena, type->input, cutoff);
    if (type->result)
        copy.result = shift(arena, type->result, cutoff + (type->kind == FOR_ALL));
    return type_new(arena, copy);
}
