/* An executable or a shared library: its functions, and the source of each address. Addresses are the file's own.
 * Strings last as long as the binary. */
#pragma once

#include "probes/profile/profile.h"

#include <elfutils/libdw.h>

typedef struct {
    uint64_t start, end;
    const char *name; /* NULL where the file is stripped */
} Extent;

typedef struct {
    char *path;
    bool is_arm, is_stripped;
    Dwarf_CFI *unwinding; /* or NULL */

    /* Private. */
    int fd;
    Elf *elf;
    Dwarf *dwarf;
    bool is_dwarf_read;
    GArray *named, *unnamed; /* of Extent, in order */
    GHashTable *scopes;
    GStringChunk *paths;
} Binary;

/* NULL if it cannot be read, or is no ELF file. */
Binary *binary_open(const char *path);
void binary_free(Binary *binary);

/* The address at which the byte at `offset` of the file is meant to be loaded. */
uint64_t binary_address(const Binary *binary, uint64_t offset);

/* The function around `address`, or NULL. */
const Extent *binary_extent(const Binary *binary, uint64_t address);

/* The part of a function that gcc has moved out of the way, or NULL. */
const Extent *binary_cold_part(const Binary *binary, const Extent *extent);

/* Appends the Frame of the function at `address`, then those inlined there, with their names as the linker has them.
 * Appends none without debug information. Returns the source file that was compiled, or NULL. */
const char *binary_frames(Binary *binary, uint64_t address, GArray *frames);
