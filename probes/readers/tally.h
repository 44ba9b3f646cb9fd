/* Gathers the readings of one run into a Result for each name, in bounded memory. */
#pragma once

#include "probes/reader.h"

typedef struct {
    const char *name;
    const char *scope;   /* a package or test case, or "". It joins the name only where two scopes share the name. */
    const char *failure; /* or NULL */
    double ns, allocations, bytes, cpu_ns, calls;
    int rank; /* of the readings of one name, only those of the highest rank count */
} Reading;

typedef struct Tally Tally;

Tally *tally_new(void);
void tally_free(Tally *tally);

/* Fails past the limit on the number and total length of names. */
bool tally_add(Tally *tally, const Reading *reading, GError **error);

/* An array of Result: the median of each name's readings, or its first failure. `suffix` is taken off the names. */
GArray *tally_results(Tally *tally, const char *suffix);
