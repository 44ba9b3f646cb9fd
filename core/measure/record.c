#include "core/measure/record.h"

#include "probes/host.h"

#include <math.h>

static StoreSample *samples_of(const Seat *seat, size_t *count)
{
    const GArray *readings = seat->twin->readings;
    StoreSample *samples = g_new(StoreSample, readings->len);
    for (guint i = 0; i < readings->len; i++) {
        const Reading *reading = &g_array_index(readings, Reading, i);
        if (isfinite(reading->ns))
            samples[(*count)++] = (StoreSample){(int)i, reading->layout, reading->calls, reading->ns};
    }
    return samples;
}

static void *owned(GPtrArray *owner, void *memory)
{
    g_ptr_array_add(owner, memory);
    return memory;
}

/* The work tree is filed under HEAD. */
static bool add_revision(Repo *repo, const Point *point, StoreTiming *timing, GPtrArray *owner, GError **error)
{
    timing->commit_id = point->revision ? point->revision : owned(owner, repo_resolve(repo, "HEAD", NULL));
    timing->branch = point->revision ? point->branch : owned(owner, repo_branch(repo, "HEAD"));
    CommitFacts facts = {0};
    if (timing->commit_id && !repo_describe(repo, timing->commit_id, &facts, error))
        return false;
    timing->subject = owned(owner, facts.subject);
    timing->committed_at = facts.committed_at;
    return true;
}

/* A mixture of two variants must not pass for either of them. */
static char *flags_of(const Point *point)
{
    if (!point->other)
        return g_strdup(point->flags);
    g_autofree char *other = point_variant(point->other), *paths = flags_join(point->other_paths);
    return g_strdup_printf("%s (%s: %s)", point->flags, paths, other);
}

static StoreTiming timing_of(const Contest *contest, const Seat *seat, GPtrArray *owner)
{
    const Entry *entry = seat->entry;
    const Point *point = entry->point;
    StoreTiming timing = {
        .host = point->host,
        .cpu = contest->bench->lab->cpu,
        .dirty = entry->is_dirty,
        .suite = point->suite,
        .kernel = point->kernel,
        .metric = metric_name(contest->bench->metric),
        .cc = point->cc,
        .cc_version = entry->cc_version,
        .flags = owned(owner, flags_of(point)),
        .target = point->target,
        .target_meaning = entry->target_meaning,
        .compiler_flags = entry->compiler_flags,
        .env = owned(owner, flags_join(point->env)),
        .identity = *entry->identity.hex ? entry->identity.hex : NULL,
        .status = status_name(seat->status),
        .detail = seat->detail,
        .median_ns = seat->ns,
        .low_ns = seat->low_ns,
        .high_ns = seat->high_ns,
        .work = entry->work_unit ? entry->work : NAN,
        .work_unit = entry->work_unit,
        .ratio_to_anchor = seat->ratio_to_anchor,
        .cpu_ns = entry->figures.cpu_ns,
        .peak_bytes = entry->figures.peak_bytes,
        .allocations = entry->figures.allocations,
        .allocated_bytes = entry->figures.allocated_bytes,
    };
    timing.samples = owned(owner, samples_of(seat, &timing.sample_count));
    return timing;
}

static StoreComparison comparison_of(const Contest *contest, const Pair *pair)
{
    guint baseline = 0, candidate = 0;
    g_ptr_array_find(contest->seats, pair->baseline, &baseline);
    g_ptr_array_find(contest->seats, pair->candidate, &candidate);
    return (StoreComparison){baseline,    candidate, pair->aim.wants_verdict ? verdict_name(pair->verdict) : NULL,
                             pair->ratio, pair->low, pair->high};
}

static bool make_row(const Contest *contest, StoreContest *row, GPtrArray *owner, GError **error)
{
    const Bench *bench = contest->bench;
    StoreTiming *timings = owned(owner, g_new(StoreTiming, contest->seats->len));
    StoreComparison *comparisons = owned(owner, g_new(StoreComparison, contest->pairs->len));
    for (guint i = 0; i < contest->seats->len; i++) {
        const Seat *seat = contest->seats->pdata[i];
        timings[i] = timing_of(contest, seat, owner);
        if (bench->repo && !add_revision(bench->repo, seat->entry->point, &timings[i], owner, error))
            return false;
    }
    for (guint i = 0; i < contest->pairs->len; i++)
        comparisons[i] = comparison_of(contest, contest->pairs->pdata[i]);
    *row = (StoreContest){
        contest->rules.purpose, timings, contest->seats->len, comparisons, contest->pairs->len, contest->rules.anchor,
        lab_node(bench->lab)};
    return true;
}

bool record_contests(Contest *const *contests, size_t count, GError **error)
{
    if (!count || !contests[0]->bench->store)
        return true;
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(g_free);
    StoreContest *rows = owned(owner, g_new(StoreContest, count));
    for (size_t i = 0; i < count; i++)
        if (!make_row(contests[i], &rows[i], owner, error))
            return false;
    /* After an interrupt there is no lock to be had, and the rounds are worth more than the quiet. */
    g_autoptr(HostLock) lock G_GNUC_UNUSED = host_lock(HOST_WORKING, NULL);
    return store_contests_add(contests[0]->bench->store, rows, count, error);
}
