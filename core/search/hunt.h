/* The state of one ordered search, shared by its parts: ordered.c steers, belief.c reckons, probe.c measures. */
#pragma once

#include "core/search/ordered.h"

/* The level of a step that timed out, when the bad end did too: beyond anything that can be measured. */
#define LEVEL_TIMED_OUT 20.0

typedef struct {
    Entry *entry;  /* NULL until it is prepared */
    bool is_exact; /* not prepared as a probe */
    bool is_broken;
    bool was_built; /* by another search */

    bool has_level;
    double level, error; /* against the good end */
    guint8 *ancestors;   /* once it has a level */
    guint repeats;       /* of its reading, in this hunt */

    bool is_weighed;
    double weight;
    double doubt; /* 1, less once it has been cleared, 0 once it is a shift */
    guint like;   /* the nearest ancestor that it is taken to be the same as, or itself */
} Node;

typedef struct {
    Bench *bench;
    Space *space;
    Trail *trail;
    Node *nodes;
    GArray *read; /* the steps that have a level */
    guint last;
    double direction; /* 1 if slower is sought, -1 if faster */
    double spread;    /* of a round's ratio */
    double least;     /* the threshold, as a size */
    bool checks_results, is_wide;
    bool has_provisional; /* probes are built on leftovers, so exact builds cost far more */
    Digest key;
    guint broken_count;
    Shift *pivot; /* the shift that probe_rest() times around: the first, or one that is a time-out */
    double build_s, measure_s, build_width; /* of a recent probe */

    /* What is being hunted: the step at which the unexplained level, times `sign`, goes from `low` to `high`. */
    double sign, low, high;
    double *chances; /* of each step's being it */
} Hunt;

/* belief.c */

/* The sum of the shifts that a step contains, and its level less that. */
double hunt_explained(const Hunt *hunt, guint step);
double hunt_unexplained(const Hunt *hunt, guint step);

/* Whether it failed, or is the same as an ancestor that did. */
bool hunt_is_broken(const Hunt *hunt, guint step);

/* Aims at the widest gap between the levels that have been read. */
void belief_aim(Hunt *hunt);

/* Where a reading lies clearly inside the gap, aims at the larger part. Then sets `chances`. */
bool belief_update(Hunt *hunt, GError **error);

guint belief_favourite(const Hunt *hunt);

/* How many equally likely steps would leave as much doubt. */
guint belief_candidates(const Hunt *hunt);

/* For each step, the chance that it builds and runs. The caller frees it. */
double *belief_chances_of_working(const Hunt *hunt);

/* The steps to read next, which tell most for their cost; none if no step that works would tell anything. */
GArray *belief_choose_probes(const Hunt *hunt);

/* How many readings lie clearly between the two ends of what is unexplained. */
guint belief_count_between(const Hunt *hunt);

/* probe.c */

void probe_set_level(Hunt *hunt, guint step, double level, double error);

/* Takes up what earlier runs of the same search have read. */
bool probe_resume(Hunt *hunt, GError **error);

/* Reads the levels of `steps` to within `error_wanted`, or finds them broken. */
bool probe_read(Hunt *hunt, const GArray *steps, double error_wanted, GError **error);

typedef struct {
    enum {
        CONFIRM_SHIFT,
        CONFIRM_CLEARED,
        CONFIRM_BROKEN,
        CONFIRM_UNSURE,
        CONFIRM_PUT_OFF, /* a merge, one of whose parents may bring the change; the hunt now aims at that */
    } outcome;
    Shift *shift; /* the trail's */
} Confirmation;

/* Times `step` against its nearest working ancestors. A change well under `size` need not be told from none. */
bool probe_confirm(Hunt *hunt, guint step, double size, Confirmation *confirmation, GError **error);

/* Sets `*is_level` if probes of `step` and its one parent differ by far less than `size`. */
bool probe_screen(Hunt *hunt, guint step, double size, bool *is_level, GError **error);

/* Does without hints from now on, and forgets what was read of provisional builds. */
void probe_widen(Hunt *hunt);

/* Times a shift again, as a verdict may leave its size so loose that another shift could hide in the error. */
bool probe_size(Hunt *hunt, Shift *shift, double error_wanted, GError **error);

/* Times the way from the good end to the pivot, and from there to the bad end, so that what it leaves unexplained is
 * known without the error of its own size. */
bool probe_rest(Hunt *hunt, double error_wanted, GError **error);

/* Times the ends afresh. */
bool probe_ends(Hunt *hunt, Verdict *verdict, GError **error);
