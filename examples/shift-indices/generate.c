/* A step of the build, as a compiler's elaborator would be: shifts one deep type and writes a header about it. */
#include "src/types.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEPTH = 12000 };

int main(void)
{
    Arena arena = arena_new(6 * DEPTH + 2);
    const Type *shifted = shift(&arena, type_nested(&arena, DEPTH), 0);
    printf("#define TYPE_HASH 0x%" PRIx64 "u\n", type_hash(shifted));
    free(arena.types);
    return 0;
}
