/* Aligned columns for a terminal. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct Table Table;

typedef enum { ALIGN_LEFT, ALIGN_RIGHT } Align;

/* Each line will start with `indent`; columns are two spaces apart. */
Table *table_new(const char *indent);
void table_free(Table *table);

/* Adds a cell to the current row. The text is made printable with text_printable(); widths are in terminal columns.
 * `colour` is an escape sequence to print it in, or "". */
void table_add(Table *table, Align align, const char *colour, const char *format, ...) G_GNUC_PRINTF(4, 5);
void table_end_row(Table *table);

/* Rows may be of different lengths. No line ends in spaces. */
void table_print(const Table *table, FILE *out);

/* `text` as valid UTF-8 on one line, with control characters spelled out, so that it cannot steer a terminal.
 * The caller frees it. */
char *text_printable(const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)
