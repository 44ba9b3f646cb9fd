/* The one comparison: entries play interleaved rounds until what is asked about pairs of them is clear.
 *
 * Seat the entries, pair them, run, and read the pairs. An entry that fails is an outcome in its seat; an error means
 * that perfhunt cannot go on. What was measured is stored either way. */
#pragma once

#include "core/measure/bench.h"
#include "core/measure/estimate.h"

typedef enum { VERDICT_INCONCLUSIVE, VERDICT_SAME, VERDICT_SLOWER, VERDICT_FASTER } Verdict;
const char *verdict_name(Verdict verdict);

typedef struct Seat Seat;
struct Seat {
    Entry *entry;
    Metric metric;
    Status status;
    char *detail;
    const Seat *twin;           /* an earlier seat with the same identity, which plays for both; or itself */
    GArray *readings;           /* of Reading, a round each; empty for a twin */
    double ns, low_ns, high_ns; /* NAN if it was not timed */
    const Seat *anchor;         /* the same variant at the contest's anchor commit, which may be itself; or NULL */
    double ratio_to_anchor;     /* NAN unless both were timed */
};

/* When a pair needs no more rounds. Sizes are logarithms of ratios. */
typedef struct {
    bool wants_verdict;  /* once the verdict is clear, */
    double indifference; /* or the whole interval is within this of no change, */
    double enough_error; /* or the standard error is down to this */
} Aim;

typedef struct {
    const Seat *baseline, *candidate;
    Aim aim;
    Verdict verdict;
    Estimate estimate;       /* of the logarithm of the ratio */
    double ratio, low, high; /* candidate over baseline; NAN if either failed */
    double as_linked;        /* the ratio that was measured, if the verdict is `same` because only placement differs */
    bool is_identical;
    bool is_bound; /* one side timed out, so the ratio is only a bound */
    bool is_settled;
} Pair;

typedef struct {
    const char *purpose; /* as the store names it */
    double alpha;        /* the error rate of each pair's verdict and interval; 0 for ERROR_RATE */
    enum { AGREE_WITH_FIRST, AGREE_WITH_MOST, AGREE_NOT } agreement; /* whose results count as right */
    bool wants_times;                                                /* play a few cycles even if no pair needs them */
    bool is_as_linked;   /* every round in the layout with no padding, identical entries too */
    double known_spread; /* of a round, if earlier ones tell; then a probe may stop after very few */
    const char *anchor;  /* the commit of the seats' anchors, or NULL */
    bool spares_links;   /* few families of layouts take turns, as they do with a known spread */
} Rules;

typedef struct {
    Bench *bench;
    Rules rules;
    GPtrArray *seats, *pairs;
    size_t rounds;
    double spent_s;
    bool is_over;
} Contest;

Contest *contest_new(Bench *bench, const Rules *rules);
void contest_free(Contest *contest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contest, contest_free)

/* An entry that is seated already keeps its seat. */
Seat *contest_seat(Contest *contest, Entry *entry);
Pair *contest_pair(Contest *contest, Entry *baseline, Entry *candidate, Aim aim);

/* Plays until it is over, or has spent `share` of its budget. It may then be played further, or ended. */
bool contest_play(Contest *contest, double share, GError **error);
bool contest_end(Contest *contest, GError **error);

/* Ends several of one bench that are not over, and stores them in one write. */
bool contests_end(Contest *const *contests, size_t count, GError **error);

/* Plays to the end. */
bool contest_run(Contest *contest, GError **error);

/* What the rounds so far say of any two seats. */
Pair contest_compare(const Contest *contest, const Seat *baseline, const Seat *candidate);

/* Whether it has no verdict although this host could have given one. */
bool pair_is_undecided(const Pair *pair);

/* Whether it has changed by no more than placement can explain, in layouts that could not be drawn. */
bool pair_may_be_placement(const Pair *pair);
#define PLACEMENT_DOUBT "the code has changed, and this build cannot be shifted, so the difference may be placement."

/* Whether the seat is as fast as an empty loop, and so was probably optimised away. */
bool seat_is_empty(const Seat *seat);
