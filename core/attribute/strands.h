/* The timings of one series, sorted into those that may be compared with each other. For this folder alone. */
#pragma once

#include "core/attribute/history.h"

/* A timing of a commit, kept small: there may be millions. */
typedef struct {
    double value;
    float low, high, ratio_to_anchor;
    guint place, anchor, setting; /* the last is an index into the history's settings */
    guint32 program, setup;
    GQuark failure;
    guint edition; /* of the benchmark: see editions.h */
} Trace;

/* What a strand has at one commit. */
typedef struct {
    const Trace *trace;
    double level;   /* the logarithm of its ratio to the anchor, or without one, of its value */
    guint previous; /* the index of the nearest ancestor, or LINEAGE_NOWHERE */
} Knot;

/* The timings of one setting and edition that share an anchor; or, for anchor 0, all of them. */
typedef struct {
    guint setting, edition, anchor;
    GArray *knots; /* in order of place */
    guint last;    /* the knot that ends the longest line */
    double scale;  /* a value is this times the exponential of a level */
} Strand;

/* Fills in the points and switches of `series` from the array of Trace, which it sorts, and returns the strands. They
 * point into `traces`. */
GPtrArray *strands_weave(const History *history, HistorySeries *series, GArray *traces);
