/* What a bisect is asked, and what it finds. Each axis has a search that adds to the same Finding. */
#pragma once

#include "core/measure/duels.h"
#include "core/repo/project.h"
#include "core/search/ordered.h"

typedef struct {
    Bench *bench;
    Project *project;
    Verdict sought;
    bool first_parent, is_deep;
    char **paths;           /* from the top of the work tree; NULL for all */
    char *const *compilers; /* to search between two others; NULL for those installed */
} Inquiry;

/* A culprit's effect on one kernel with one variant. */
typedef struct {
    Effect effect;
    double share; /* of the difference between the ends */
} Harm;

/* One cause. Where it takes changes on several axes together, several of the lists are set; else they are NULL. */
typedef struct {
    char **commits; /* one, or every candidate; "" stands for the uncommitted changes */
    bool is_drift;
    char **files;     /* that the commit changed and the kernel is made of */
    char **flags;     /* added, changed or removed */
    char **removed;   /* those among them that the bad end lacks */
    char **compilers; /* one, or every candidate */
    char **others;    /* on any other axis, as words of a point */
    GArray *harms;    /* of Harm, worst first */

    char *cure; /* a change to the bad end, in words; or NULL */
    Effect cured;

    /* From going deeper. */
    char *patch;
    char **sources;
    char *pass;
} Culprit;

Culprit *culprit_new(const Effect *effect, double share);
void culprit_free(Culprit *culprit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Culprit, culprit_free)
Harm *culprit_worst(const Culprit *culprit);

/* Whether it has several candidates. */
bool culprit_is_range(const Culprit *culprit);

typedef struct {
    char *name;
    double probability;
} Suspect;

/* The levels that one search read, for a chart. */
typedef struct {
    const Entry *entry; /* at the bad end */
    guint count;        /* of steps */
    const char *plural;
    GArray *levels;   /* of Mark; logarithms of ratios to the good end */
    GArray *culprits; /* steps */
} Chart;

typedef enum { BISECT_FOUND, BISECT_RANGE, BISECT_NONE, BISECT_INCONCLUSIVE } BisectVerdict;
const char *bisect_verdict_name(BisectVerdict verdict);

typedef struct {
    BisectVerdict verdict;
    Duels *ends;
    GPtrArray *culprits; /* largest first */
    GPtrArray *notes;    /* sentences */
    GArray *suspects;    /* of Suspect, where a search could not finish */
    GPtrArray *charts;
    guint commit_count, candidate_count; /* 0 where not known */
    bool is_unsure;                      /* part of a difference was left unexplained */

    /* Private. */
    GHashTable *memory; /* what a search keeps for its next kernel */
} Finding;

Finding *finding_new(void);
void finding_free(Finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)

/* The same note is kept once. */
void finding_note(Finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Notes what a trail skipped or left unexplained, and keeps its chart. */
void finding_add_trail(Finding *finding, const Inquiry *inquiry, const Space *space, const Pair *ends,
                       const Trail *trail);

/* A search along one axis. `ends` differ on that axis alone, with the verdict that is sought. It adds a Culprit to
 * `culprits` for each cause. */
typedef bool AxisSearch(const Inquiry *inquiry, const Pair *ends, GPtrArray *culprits, Finding *finding,
                        GError **error);

AxisSearch search_commits;
