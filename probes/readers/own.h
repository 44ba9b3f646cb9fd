/* The user's own pattern. It is matched against each line, any number of times; or across lines if it spells a line
 * break. docs/readers.md lists its groups. */
#pragma once

#include "probes/readers/sheet.h"

/* Fails, with an example, if no group holds the value. */
Pattern *own_pattern_new(const char *source, GError **error);

typedef struct Own Own;

Own *own_new(Sheet *sheet, Pattern *pattern, const char *source);
void own_free(Own *own);

/* `text` is a line, or part of one. */
void own_feed(Own *own, Span text, bool ends_line);
void own_finish(Own *own);
