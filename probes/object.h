/* An object file as a graph: its sections, and what each refers to.
 * With a section for each function and variable, that tells what code a kernel can reach. */
#pragma once

#include "probes/digest.h"

typedef struct {
    const char *symbol; /* a name that the linker resolves; or NULL, and the target is in this object */
    guint section;
} Reference;

typedef struct {
    const char *function; /* the first that it holds, or NULL */
    Digest digest;        /* of its bytes, alignment and constants, and how it refers to others but not to which */
    GArray *references;   /* of Reference; NULL if there are none */
    bool is_root;         /* it takes effect with no reference to it, as a list of constructors does */
    uint64_t code_bytes;  /* 0 for data */
    uint64_t offset;      /* for code: where it starts if the linker drops nothing of this object */
} Section;

typedef struct {
    guint section; /* 0 for a common or absolute symbol */
    uint64_t value;
    bool is_weak;
} Definition;

typedef struct {
    Section *sections;
    guint section_count;
    GHashTable *definitions; /* global name to Definition */
    GStringChunk *names;
} Object;

/* NULL if the file holds no machine code to read, as with link-time optimisation. */
Object *object_read(const char *path);
void object_free(Object *object);

/* The digest of all that an executable loads, less its build id. False if it is no ELF file. */
bool object_digest_loaded(const char *path, Digest *digest);

/* The size of the machine code in an executable or library; 0 if it is no ELF file. */
uint64_t object_code_bytes(const char *path);

/* False if the file is missing, or is an ELF file or the start of one that has been cut short. */
bool object_is_whole(const char *path);
