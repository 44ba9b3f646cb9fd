/* A hot spot: one loop, less the loops within it, with the functions that it calls and that do not loop themselves.
 * Where no loop is found around the samples, it is a whole function. */
#pragma once

#include "core/explain/flow.h"

/* One instruction of it. */
typedef struct {
    const Flow *flow;
    int index;
    const Instruction *instruction;
    unsigned traits;
    double share; /* of the spot's time, with that of the libraries that it calls */
} Step;

typedef struct {
    const Flow *flow;
    int loop;             /* as in FlowNode */
    double ns;            /* a call of the kernel */
    const char *function; /* that most of its time is put down to */

    /* Set by spot_finish(). Code that is far from any sample is left out, as it may never run. */
    GPtrArray *helpers; /* of Flow */
    GArray *steps;      /* of Step: the loop's, then each helper's */
    int counts[TRAIT_COUNT];
    int vector_bytes; /* the widest */

    /* Private. */
    GHashTable *heats, *owners;
} Spot;

Spot *spot_new(const Flow *flow, int loop);
void spot_free(Spot *spot);

/* Adds time at an instruction of its own function or of a helper. */
void spot_add(Spot *spot, const Flow *flow, int index, double ns);
void spot_credit(Spot *spot, const char *function, double ns);
void spot_finish(Spot *spot);

const Step *spot_step(const Spot *spot, guint index);

/* The step with that trait that has the most time at or just after it, or NULL. */
const Step *spot_find(const Spot *spot, Trait trait);

/* The share of its time at or just after the steps with that trait: a sample falls after what held it up. */
double spot_heat(const Spot *spot, Trait trait);

/* Conditional branches, less checks and the one that repeats the loop. */
int spot_decisions(const Spot *spot);

/* Whether a step with that trait is on a chain of registers that each turn of the loop hands to the next. */
bool spot_carries(const Spot *spot, Trait trait);

/* A vector store of which the next turn loads only a part, with more beside it; or NULL. */
const Step *spot_find_overlap(const Spot *spot, int *stride);

/* Whether they have the same operations in the same order, whatever the registers and the padding. */
bool spot_is_like(const Spot *a, const Spot *b);

/* Whether its own code, or inlined code, of that function is among the steps. */
bool spot_has_function(const Spot *spot, const char *function);

/* The same for one line of it; 0 for any. */
bool spot_has_line(const Spot *spot, const char *function, int line);

/* The hottest line of its `function`; the `file` may be NULL. */
Frame spot_place(const Spot *spot);

/* The innermost frame that is the user's; failing that, the innermost. */
const Frame *location_own_frame(const Location *location);

/* How many of its locations there are up to the last that is the user's; all, if none is. */
guint stack_own_depth(const Stack *stack);
