#include "../src/types.h"

#include <perfhunt.h>
#include <stdlib.h>

PH_KERNEL(shift)
{
    unsigned depth = PH_SWEEP(depth, 100, 200, 400, 800);
    Arena arena = arena_new(6 * (size_t)depth + 2);
    const Type *type = type_nested(&arena, depth), *shifted = NULL;
    size_t used = arena.used;
    PH_LOOP {
        arena.used = used;
        shifted = shift(&arena, type, 0);
        PH_KEEP(shifted);
    }
    PH_RESULT(type_hash(shifted));
    PH_RESULT(arena.used);
    free(arena.types);
}
