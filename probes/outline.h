/* The top level of a C or C++ source, found without parsing it: functions, macros and the rest.
 * It is close on preprocessed C and rough otherwise, so it may choose what to try but never decides an answer. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    PART_FUNCTION,
    PART_MACRO,
    PART_PROTOTYPE,
    PART_OTHER, /* a type, a variable or a directive */
} PartKind;

typedef struct {
    PartKind kind;
    char *name;        /* "" if it has none */
    guint64 hash;      /* of its tokens, so comments and spacing do not count */
    size_t start, end; /* in the text */
    bool is_exported;  /* it may define a symbol that other files can use */
} Part;

/* An array of Part. `text` ends with a NUL. */
GArray *outline_read(const char *text);

/* Adds the identifiers in `part` to a text_set_new(). */
void outline_add_mentions(const char *text, const Part *part, GHashTable *names);

/* The symbols that preprocessed C may define for other files, and some that it does not. The caller frees them. */
char **outline_definitions(const char *text);

/* Whether the text may act on a program that names none of its symbols, or define ones that an outline cannot see. */
bool outline_has_hidden_effects(const char *text);
