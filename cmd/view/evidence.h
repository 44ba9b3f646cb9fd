/* The words and tables that the views of an explanation share. What is returned is the caller's to free. */
#pragma once

#include "cmd/view/explanation.h"

/* "argmin is 8.9x slower at B: 252 µs → 2.24 ms (99% interval 8.70x to 9.10x)" */
char *evidence_headline(const Explanation *explanation);

/* "3f9c2ab01d kernel=argmin with clang -O3" */
char *evidence_side(const Explanation *explanation, bool is_b);

/* "selects", which is not to be freed; NULL for a trait that is not shown. */
const char *evidence_trait(Trait trait);

/* A table of text. */
typedef struct {
    const char *title;
    const char *columns; /* a letter for each: r for a figure, l for words, c for code */
    GPtrArray *rows;     /* of NULL-terminated cells; the first has the headings */
} Sheet;

/* Cures, functions, lines, library calls and figures; those with no rows are left out. */
GPtrArray *evidence_sheets(const ExplanationView *view);

/* The hot spots to show: B's that gained most and its counterpart, or else each side's hottest. Either may be NULL. */
Match evidence_match(const Explanation *explanation);

/* "loop in argmin, src/argmin.c:11, 98% of the time" */
char *evidence_spot(const Side *side, const Spot *spot);

typedef struct {
    char *text;
    double share; /* of the spot's time */
} ListingLine;

/* "12%", or "" for next to none. */
char *evidence_share(double share);

/* Of ListingLine, with labels for addresses. Empty for NULL. */
GArray *evidence_listing(const Spot *spot);

/* "src/a.c:12: loop not vectorized": the remarks on the lines of a spot, which may be NULL. */
char **evidence_remarks(const Side *side, const Spot *spot);

/* What stands in place of findings, or NULL. */
const char *evidence_excuse(const Explanation *explanation);
