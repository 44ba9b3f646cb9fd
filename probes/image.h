/* What a file that a project's own build has made holds: its kind, its sources, its symbols and its data. */
#pragma once

#include "probes/digest.h"

typedef enum { IMAGE_NONE, IMAGE_ARCHIVE, IMAGE_OBJECT, IMAGE_LINKED } ImageKind;

/* From its first bytes. */
ImageKind image_kind(const char *path);

typedef struct {
    uint64_t address, size;
    const char *name;
    bool is_function;
} ImageSymbol;

typedef struct {
    uint64_t address, size;
    guint8 *bytes; /* with pointers zeroed */
} ImageData;

typedef struct {
    GPtrArray *sources;  /* their names without folders, in the order of the link; none if it is stripped */
    GHashTable *globals; /* the set of the global names that it defines or needs */
    GPtrArray *exports;  /* the names that it offers to other programs */
    GArray *symbols;     /* of ImageSymbol, by address: functions and variables */
    GArray *data;        /* of ImageData */
    GArray *pointers;    /* the addresses that its data points at, as uint64_t */
    GPtrArray *imports;  /* the names that its data points at, and the libraries that it needs */
    GPtrArray *needs;    /* the names that it leaves undefined */
    bool is_legible;     /* it is an archive whose members are all machine code */
    bool is_executable;
    bool is_relative; /* its code names every address outright, as position-independent x86-64 code does */

    /* Private. */
    GStringChunk *names;
} Image;

/* Of an archive, the names in all its members. Empty if it is no ELF file. */
Image *image_read(const char *path);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)
