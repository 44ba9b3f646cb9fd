#include "core/search/origin.h"

#include "core/config/error.h"
#include "store/bisects.h"

#include <math.h>

enum { FURTHEST_BACK = 100000 };

/* A stride is only a hint, since the ends are timed afresh. */
static const double STRIDE_BUDGET_S = 1;

/* Stored times were not interleaved, so only a large difference means anything. */
static const double STORED_DIFFERENCE = 1.1;

typedef struct {
    GHashTable *depths; /* commit to how far back it is, plus one */
    double direction;
    int64_t series;
    GArray *times;                 /* of Mark: the depths and times of the current series */
    guint nearest, nearest_better; /* depths; G_MAXUINT for none */
} Stored;

static void end_series(Stored *stored)
{
    const Mark *times = (const Mark *)stored->times->data, *newest = times;
    for (guint i = 0; i < stored->times->len; i++)
        newest = times[i].step < newest->step ? &times[i] : newest;
    for (guint i = 0; i < stored->times->len; i++) {
        if (times[i].step)
            stored->nearest = MIN(stored->nearest, times[i].step);
        if (stored->direction * log(newest->value / times[i].value) > log(STORED_DIFFERENCE))
            stored->nearest_better = MIN(stored->nearest_better, times[i].step);
    }
    g_array_set_size(stored->times, 0);
}

static void visit_time(int64_t series, const char *commit_id, double median_ns, void *data)
{
    Stored *stored = data;
    guint depth = GPOINTER_TO_UINT(g_hash_table_lookup(stored->depths, commit_id));
    if (series != stored->series)
        end_series(stored);
    stored->series = series;
    if (depth)
        g_array_append_vals(stored->times, &(Mark){depth - 1, median_ns}, 1);
}

/* How far back the nearest stored commit is that was better than the newest; else the nearest of any; else 0. */
static bool consult_store(const Inquiry *inquiry, const GPtrArray *line, const char *host, guint *depth, GError **error)
{
    g_autoptr(GHashTable) depths = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(Mark));
    for (guint i = 0; i < line->len; i++)
        g_hash_table_insert(depths, line->pdata[i], GUINT_TO_POINTER(i + 1));
    Stored stored = {depths, inquiry->sought == VERDICT_SLOWER ? 1 : -1, -1, times, G_MAXUINT, G_MAXUINT};
    if (inquiry->bench->store && !store_times_visit(inquiry->bench->store, host, inquiry->bench->lab->cpu,
                                                    metric_name(inquiry->bench->metric), visit_time, &stored, error))
        return false;
    end_series(&stored);
    *depth = stored.nearest_better < G_MAXUINT ? stored.nearest_better
             : stored.nearest < G_MAXUINT      ? stored.nearest
                                               : 0;
    return true;
}

static void set_origin(const GPtrArray *pairs, const char *id)
{
    for (guint i = 0; i < pairs->len; i += 2) {
        point_set(&((Point *)pairs->pdata[i])->revision, id);
        point_set(&((Point *)pairs->pdata[i])->branch, NULL);
    }
}

typedef enum { ORIGIN_BROKEN, ORIGIN_ALIKE, ORIGIN_GOOD } Trial;

static bool try_origin(const Inquiry *inquiry, const GPtrArray *pairs, const GPtrArray *line, guint depth, Trial *trial,
                       GError **error)
{
    Bench brief = *inquiry->bench;
    brief.progress = (Progress){0};
    brief.budget_s = brief.budget_s ? brief.budget_s : STRIDE_BUDGET_S;
    progress_say(&inquiry->bench->progress, 0, "looking for a good end: %u back", depth);
    set_origin(pairs, line->pdata[depth]);
    g_autoptr(Duels) duels = duels_run(&brief, pairs, &(DuelRules){"probe", true, inquiry->sought, NULL}, error);
    *trial = ORIGIN_BROKEN;
    for (guint i = 0; duels && i < duels->all->len; i++) {
        const Pair *pair = ((Duel *)duels->all->pdata[i])->pair;
        /* Slow kernels get too few rounds here for a verdict. */
        double size = (inquiry->sought == VERDICT_SLOWER ? 1 : -1) * pair->estimate.mean;
        bool is_good = pair->verdict == inquiry->sought ||
                       size > MAX(log1p(bench_threshold(&brief, pair->candidate->entry)), 5 * pair->estimate.error);
        *trial = MAX(*trial, is_good ? ORIGIN_GOOD : isfinite(pair->ratio) ? ORIGIN_ALIKE : ORIGIN_BROKEN);
    }
    return duels;
}

/* Where the oldest commits do not build, closes in on the oldest that does. */
static bool step_back(const Inquiry *inquiry, const GPtrArray *pairs, const GPtrArray *line, guint *depth, Trial *trial,
                      GError **error)
{
    guint oldest = line->len - 1, working = 0, broken = 0;
    for (guint stride = 1; *trial != ORIGIN_GOOD && *depth < oldest; stride *= 2) {
        if (!try_origin(inquiry, pairs, line, *depth = MIN(stride, oldest), trial, error))
            return false;
        working = *trial == ORIGIN_BROKEN ? working : *depth;
        broken = *trial != ORIGIN_BROKEN ? 0 : broken ? broken : *depth;
    }
    while (*trial != ORIGIN_GOOD && broken > working + 1) {
        if (!try_origin(inquiry, pairs, line, *depth = (working + broken) / 2, trial, error))
            return false;
        *(*trial == ORIGIN_BROKEN ? &broken : &working) = *depth;
    }
    *depth = *trial == ORIGIN_GOOD ? *depth : MAX(working, 1);
    return true;
}

bool origin_choose(const Inquiry *inquiry, const GPtrArray *pairs, Finding *finding, GError **error)
{
    const Point *bad = pairs->pdata[1];
    g_autoptr(GPtrArray) line = repo_first_parents(inquiry->project->repo, bad->revision, FURTHEST_BACK, error);
    guint depth = 0;
    Trial trial = ORIGIN_BROKEN;
    if (line && line->len < 2)
        return error_set(
            error,
            "HEAD has no parent to compare with; if this clone is shallow, `git fetch --unshallow` completes it");
    if (!line || !consult_store(inquiry, line, bad->host, &depth, error) ||
        (depth && !try_origin(inquiry, pairs, line, depth, &trial, error)))
        return false;
    bool is_stored = trial == ORIGIN_GOOD;
    depth *= is_stored;
    if (!is_stored && !step_back(inquiry, pairs, line, &depth, &trial, error))
        return false;
    set_origin(pairs, line->pdata[depth]);
    finding_note(finding, "Chose %.10s (HEAD~%u) as the good end: %s.", (char *)line->pdata[depth], depth,
                 is_stored              ? "the store has times for it"
                 : trial == ORIGIN_GOOD ? "the first that is better, stepping back in doubling strides"
                                        : "the oldest that works, as none of those tried is better");
    if (trial != ORIGIN_GOOD && depth == line->len - 1 && repo_is_shallow(inquiry->project->repo))
        finding_note(finding,
                     "The history ends there, as this clone is shallow; `git fetch --unshallow` completes it.");
    return true;
}
