/* Comparing A with B: a duel for each kernel case and variant, with one error rate for them all. */
#pragma once

#include "core/config/config.h"
#include "core/measure/contest.h"

typedef struct {
    Contest *contest;
    const Pair *pair;
    bool has_moved;   /* the verdict is `same`, but the code lies elsewhere in a plain link */
    double as_linked; /* the ratio in a plain link, if it is the same but for that; else 0 */
    bool is_broken;   /* set by gate_judge() */
} Duel;

typedef struct {
    GPtrArray *all;             /* of Duel */
    GPtrArray *only_a, *only_b; /* of Entry: the cases that one side lacks */
    bool has_own_kernels;       /* some entries are from their revision's own kernel files */

    /* Private. */
    GPtrArray *alignments;
} Duels;

typedef struct {
    const char *purpose;
    bool ignores_results;
    Verdict sought; /* if not VERDICT_INCONCLUSIVE: once a duel has it, those that do not lean that way end early */

    /* If not NULL, a kernel of its suites that fails at a revision is tried again from that revision's own kernel
     * files. Else a change that adds one kernel to a file, with a header that is new, would hide all the others at A.
     */
    const Config *own_kernels_of;
} DuelRules;

/* `pairs` holds points as plan_pairs() gives them. */
Duels *duels_run(Bench *bench, const GPtrArray *pairs, const DuelRules *rules, GError **error);
void duels_free(Duels *duels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Duels, duels_free)

/* For the duels that are `same`, finds out in a short time whether placement alone would tell otherwise. */
bool duels_check_placement(Bench *bench, Duels *duels, GError **error);

guint duels_count(const Duels *duels, Verdict verdict);
