/* Linking a program in any of its layouts.
 *
 * Code runs faster or slower by where it falls in a cache line, and by how far apart its parts lie. A layout puts each
 * object at one of the four offsets of a line that alignment allows; a family is four layouts, one for each offset,
 * with gaps of their own between the objects. */
#pragma once

#include "core/build/unit.h"

enum {
    LAYOUT_OFFSETS = 4,
    LAYOUT_FAMILIES = 16,
    LAYOUT_AS_LINKED = -1, /* no padding, and no function dropped; the others are family * LAYOUT_OFFSETS + offset */
};

enum { SUPPORT_GAP = LAYOUT_OFFSETS, SUPPORT_RUNTIME, SUPPORT_TABLE, SUPPORT_COUNT };

typedef struct {
    Tree *tree;
    const Toolchain *toolchain;
    Artifact *support[SUPPORT_COUNT]; /* the padding for each offset, then as named above */
    GPtrArray *units;
} Link;

/* Asks for `link->support`, with a C toolchain, for a program of these kernels. */
bool link_ask_support(Workshop *workshop, Link *link, const Toolchain *toolchain, char *const *kernels, GError **error);

/* Asks for the executable. All its objects must be ready. */
Artifact *link_ask(Workshop *workshop, const Link *link, int layout, GError **error);
