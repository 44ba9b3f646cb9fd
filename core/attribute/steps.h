/* Finds where a series of measurements changes its level and stays there.
 *
 * The model is a level that wanders, with noise and lone outliers on top. A step must explain the values around it much
 * better than any amount of wandering does. Time and memory are linear in the number of values. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One measurement, independent of the others. */
typedef struct {
    double level;    /* the logarithm of the value */
    double error;    /* standard, as the measurement itself gave it; 0 if it gave none */
    guint32 program; /* equal for measurements of the same code; 0 if unknown */
    bool is_firm;    /* it is never taken for an outlier */
} Observation;

typedef struct {
    double least;   /* the smallest change of level that counts */
    bool is_paired; /* each value is a ratio from interleaved rounds, so the machine's speed is not in it */
} JumpRules;

typedef struct {
    guint at;               /* the first observation at the new level */
    guint earliest, latest; /* what else `at` could be */
    double before, size;    /* the old level, and the change */
    double noise;           /* the standard deviation of one observation */
} Jump;

/* An array of Jump, in order. None lies between two observations of one program. */
GArray *steps_find(const Observation *observations, guint count, const JumpRules *rules);
