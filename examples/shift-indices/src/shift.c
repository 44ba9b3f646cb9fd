#include "types.h"

#include <stdbool.h>

const Type *shift(Arena *arena, const Type *type, unsigned cutoff)
{
    Type copy = *type;
    if (type->kind == VARIABLE && type->index >= cutoff)
        copy.index++;
    if (type->input)
        copy.input = shift(arena, type->input, cutoff);
    if (type->result)
        copy.result = shift(arena, type->result, cutoff + (type->kind == FOR_ALL));

    bool changed = copy.index != type->index || copy.input != type->input || copy.result != type->result;
    return changed ? type_new(arena, copy) : type;
}
