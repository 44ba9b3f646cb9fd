/* Runs a reader over a text, and spells out what it found. */
#pragma once

#include "probes/reader.h"

/* Feeds `text` whole, or cut at random by `random`. Gives "NAME=NS" for each result, with " ALLOCATIONS BYTES" where
 * either is known, or "NAME!FAILURE", joined by "; "; or "error: MESSAGE". The caller frees it. */
char *reading_of(const Format *format, char *const *names, const char *text, size_t size, GRand *random);

/* The same, for a reader that has been fed. */
char *reading_finish(Reader *reader);
