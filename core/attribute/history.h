/* What the store says of how each kernel changed from commit to commit.
 *
 * Only ratios from interleaved rounds are free of the machine's drift, so each step says what it rests on, and comes
 * with the command that would settle it. Commits are named by their places: see lineage.h. */
#pragma once

#include "core/config/metric.h"
#include "core/repo/lineage.h"
#include "store/archive.h"

typedef struct {
    GRegex *kernel; /* may be NULL, and so may each list, for all */
    char **suite, **cc, **flags, **target, **host, **metric;
    char *base, *tip; /* ids of the range's ends; NULL for all of history, and for HEAD */
    char *db;         /* as typed, for the commands; or NULL */
    double threshold;
    bool is_threshold_typed;  /* then it holds for every kernel */
    const GArray *thresholds; /* of Threshold, borrowed from the configuration; or NULL */
} HistoryQuery;

void history_query_clear(HistoryQuery *query);

typedef struct {
    Descendant line;
    guint id; /* in the store */
    const char *subject;
} HistoryCommit;

/* What a series has at one commit. */
typedef struct {
    const ArchiveSeries *setting; /* with the compiler's version and the target's meaning */
    double value;                 /* with an anchor, its ratio times the anchor's usual value; NAN if it failed */
    float low, high;              /* NAN for no interval */
    float ratio_to_anchor;        /* NAN without one */
    guint place;
    GQuark failure; /* the status, or 0 */
    bool is_aside;  /* on a branch beside the series' longest line */
} HistoryPoint;

/* In rising order of trust. */
typedef enum { BASIS_RAW, BASIS_ANCHOR, BASIS_DUEL, BASIS_EXACT } StepBasis;
const char *step_basis_name(StepBasis basis);

typedef struct HistorySeries HistorySeries;

typedef struct {
    const HistorySeries *series;
    const ArchiveSeries *setting;
    StepBasis basis;
    guint from, to;   /* the last commit timed before it, and the first after */
    guint candidates; /* how many commits from..to holds */
    guint good, bad;  /* the same, widened to wherever it could be */
    double ratio, before, after;
    bool is_undone; /* later steps took it back */
    char *command;
} HistoryStep;

typedef enum { SWITCH_COMPILER, SWITCH_TARGET, SWITCH_HOST, SWITCH_ANCHOR, SWITCH_BENCHMARK } SwitchKind;
const char *switch_kind_name(SwitchKind kind);

/* A change that is no commit's doing. No step spans one. */
typedef struct {
    SwitchKind kind;
    guint place; /* the first that was timed in the new way */
    const char *from, *to;
} HistorySwitch;

/* One kernel, variant, host and metric. */
struct HistorySeries {
    const ArchiveSeries *names; /* the newest setting */
    Metric metric;
    GArray *ids;                       /* guint: its series in the store */
    GArray *points, *steps, *switches; /* each in order of place; uncommitted work and probes are in none */
    ArchiveTiming latest;              /* the matrix's at the last commit, if there is one; may be uncommitted work */
};

typedef struct {
    GPtrArray *series; /* by suite, kernel, metric, variant and host */
    GPtrArray *steps;  /* of all the series: the slowdowns that stand first, and the largest of them first */
    GPtrArray *places; /* HistoryCommit, or NULL for a commit that was never timed */
    guint elsewhere;   /* commits that were timed, but are not in this history */

    Lineage *lineage;
    GPtrArray *commits; /* HistoryCommit, by id */
    GArray *settings;
    GStringChunk *texts;
} History;

/* `repo` may be NULL. Fails, and names what there is, if no series matches. */
History *history_read(Archive *archive, Repo *repo, const HistoryQuery *query, GError **error);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

const HistoryCommit *history_commit(const History *history, guint place);

/* The logarithm of a value, which may be 0. */
double value_level(double value);

/* "clang-19 -O3 -march=native". The caller frees it. */
char *history_variant(const ArchiveSeries *names);
