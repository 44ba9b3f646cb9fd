/* Why B is slower than A: the evidence, and what is made of it. */
#pragma once

#include "core/explain/growth.h"
#include "core/explain/match.h"
#include "core/measure/duels.h"

/* A finding. */
typedef struct {
    const char *kind;
    const char *function;
    char *evidence;
} Diagnosis;

typedef struct {
    char *flags;
    double ratio, low, high; /* against B */
    bool is_checked;         /* the kernel declares results, and they agree */
    bool changes_floats;
} Remedy;

typedef struct {
    Duels *duels;
    const Duel *duel;  /* the one that is explained; NULL if the points have no case in common */
    double ratio;      /* its own, or that of a plain link */
    bool is_placement; /* only where the code lies differs */

    Side *a, *b;                           /* NULL where the points are identical */
    GArray *functions, *lines, *libraries; /* of Change */
    GArray *matches;                       /* of Match */
    bool has_growth;
    Growth a_growth, b_growth;

    GArray *diagnoses, *remedies;
    char **tried; /* the flags that changed the code and did not help */
    char **notes;
} Explanation;

Explanation *explanation_new(void);
void explanation_free(Explanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Explanation, explanation_free)

/* Takes both sides, and works out what differs. */
void explanation_compare(Explanation *explanation, Side *a, Side *b);

void explanation_note(Explanation *explanation, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The function with the most time added or, if none was, with the most time; "" if none is known. */
const char *explanation_function(const Explanation *explanation);
