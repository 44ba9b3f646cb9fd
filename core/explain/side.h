/* One side of an explanation: its measured time, shared out by its profile among functions and hot spots.
 *
 * Time in the C library, or in a system header's code, is the caller's. An inlined function keeps its own time if it
 * holds a hot loop, or is a real function on either side; else that is its caller's too. */
#pragma once

#include "core/explain/spot.h"

#define SIDE_WAITING "[waiting]"
#define SIDE_SYSTEM "[system]"

typedef struct {
    Profile *profile;
    double ns, sample_ns; /* a call, and the part of that for which one sample stands */

    /* Sums of nanoseconds a call. */
    GHashTable *functions;
    GHashTable *libraries; /* by "CALLER\nCALLEE" */
    GHashTable *compiled;  /* by the function whose symbol the samples are in */

    GPtrArray *spots; /* hottest first */

    /* Private. */
    GPtrArray *flows;
    GHashTable *places;
} Side;

/* Takes the profile. */
Side *side_new(Profile *profile, double ns);
void side_free(Side *side);

/* Fills in the sums and spots of both, since they must agree on which functions count. */
void sides_attribute(Side *a, Side *b);

typedef struct {
    char *name;
    char *detail; /* the second part of the name of a sum, or NULL */
    double a_ns, b_ns;
} Change;

/* A Change for each name in either table of sums, the most added first. */
GArray *changes_new(GHashTable *a, GHashTable *b);
