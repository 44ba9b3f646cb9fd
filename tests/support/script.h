/* A scripted history and the lab that times it, on simulated clocks. The same seed gives the same run.
 *
 * Make one, edit its steps and its noise, then bisect it or time single steps. Sizes are logarithms of ratios. */
#pragma once

#include "core/search/ordered.h"

typedef struct {
    guint parents[2], parent_count;
    double change;  /* that it and its heirs carry */
    bool is_edit;   /* it makes another program, as does any step with a change */
    bool is_hidden; /* a probe's build lacks it */
    bool is_rival;  /* it touches the same code as the earlier steps do */
    bool is_outside;
    double weight;
    Status status;     /* of this step alone */
    bool crashes_late; /* in a round, having come through its first run */
} Step;

typedef struct {
    double spread;       /* the standard deviation of a reading; Student's t with 3 degrees of freedom */
    double layouts;      /* that of a program's offsets about their mean; each layout adds a quarter as much */
    double bursts_per_s; /* each lasts 0.1 s on average, and slows each reading by up to 50% */
    double drift_s;      /* the period in which the machine's speed swings by 2x and back; 0 for none */
    int bad_contest;     /* counting from 1: in its first cycle the last entry is off by `bad_size` */
    double bad_size;
} Noise;

typedef struct {
    Lab lab;
    Space space;
    Bench bench;
    GRand *random;
    Step *steps;
    Noise noise;
    double time_out_level; /* a step above it times out */
    int rounds;            /* played so far */

    Contest *ends; /* of the last bisect */
    Trail *trail;  /* NULL unless the ends differed as sought */

    /* Private. */
    guint32 seed;
    GPtrArray *entries;
    GHashTable *programs;
    double burst_from_s, burst_until_s;
    int contests;
    Entry *last_player;
} Script;

/* A line of steps that are all edits, with no change and no noise. */
Script *script_new(guint32 seed, guint count);
void script_free(Script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Script, script_free)

/* Makes `first` to `merge` - 1 a branch from `fork`, which `merge` joins to `first` - 1. */
void script_branch(Script *script, guint fork, guint first, guint merge);

/* The step's true level. */
double script_level(const Script *script, guint step);

Entry *script_entry(Script *script, guint step);

/* Compares the ends and, if they differ as sought, searches between them. */
const Pair *script_bisect(Script *script, Verdict sought);
