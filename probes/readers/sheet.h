/* The result that is being pieced together from a harness's output, and those that are done. */
#pragma once

#include "probes/readers/tally.h"
#include "probes/readers/units.h"

typedef struct {
    bool is_open;   /* a result has begun; the fields from here to `rank` describe it */
    bool has_value; /* `value` can be NAN even so */
    GString *name, *failure;
    double value, allocations, bytes;
    double cpu_value, calls; /* as in Result; the first is in `unit` */
    Unit unit;
    int rank; /* as in Reading */

    GString *scope;  /* as in Reading; it outlasts a result */
    GString *suffix; /* to take off every name */
    GString *advice; /* what to say if no result is found */
    Span line;       /* the one being read */
    size_t line_number;
    void *state; /* the harness's own, zeroed at first */

    char *const *names; /* for results without one */
    size_t unnamed;
    Tally *tally;
    GError *error; /* ends the reading */
} Sheet;

Sheet *sheet_new(char *const *names, size_t state_size);
void sheet_free(Sheet *sheet);

/* Closes the open result and begins another. */
void sheet_open(Sheet *sheet);

void sheet_set_value(Sheet *sheet, double value, const char *unit);

/* Counts the value or failure, if there is one, and leaves the result open for more under the same name. */
void sheet_count(Sheet *sheet);

/* Counts it, and ends the result. */
void sheet_close(Sheet *sheet);

/* What a matching line can do. Each fills in what the open result lacks, from the groups `kernel`, `value`, `unit`,
 * `allocations`, `bytes` and `failure`. */
void row_opens(Sheet *sheet, const Pattern *match);
void row_adds(Sheet *sheet, const Pattern *match);
void row_closes(Sheet *sheet, const Pattern *match);
void row_is_whole(Sheet *sheet, const Pattern *match);

/* Takes the scope from the group `scope`. */
void row_sets_scope(Sheet *sheet, const Pattern *match);
