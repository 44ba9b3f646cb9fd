#include "core/measure/fill.h"

#include "core/measure/align.h"
#include "core/measure/anchor.h"
#include "core/measure/record.h"
#include "core/measure/results.h"

#include <math.h>

enum { POINTS_OF_A_LAB = 128, MOST_POINTS_AT_ONCE = 64, MOST_WAITING_SEATS = 64 };

/* Commits are built together while that takes no longer than this, so that slow ones are stored as they come. */
static const double BATCH_S = 10;

/* A range has many programs to time, so each gets only this much of the default budget. */
static const double BUDGET_SHARE = 0.3;

typedef struct {
    Bench *bench;
    const FillOrder *order;
    Fill *fill;
    GHashTable *series;  /* anchor_key() to FillSeries */
    guint expected;      /* so many of the series are those of the ends; a commit that has them all is done */
    GPtrArray *cases;    /* of Entry with no revision: those of the ends, for a failed build to be stored under */
    bool doubts_builds;  /* an end that was stored as not building now builds, so the others may too */
    GHashTable *anchors; /* commit to what anchor_prepare() gave, in this lab */

    /* Outcomes that need no rounds wait here, to be stored many at a time. */
    GPtrArray *waiting; /* of Contest: those with an anchor hold twins, and the others failures */
    GPtrArray *alignments;
} Filler;

static void series_free(FillSeries *series)
{
    point_free(series->point);
    g_free(series->cpu);
    g_free(series->cc_version);
    g_free(series->target_meaning);
    g_free(series->anchor);
    store_outcome_clear(&series->twin);
    g_free(series);
}

Fill *fill_new(void)
{
    Fill *fill = g_new(Fill, 1);
    *fill = (Fill){.series = g_ptr_array_new_with_free_func((GDestroyNotify)series_free)};
    return fill;
}

void fill_free(Fill *fill)
{
    g_ptr_array_unref(fill->series);
    g_free(fill);
}

/* A build that fails early has not asked its compiler anything, and takes the series' word for it. */
static FillSeries *series_of(Filler *filler, Entry *entry)
{
    g_autofree char *key = anchor_key(entry);
    FillSeries *series = g_hash_table_lookup(filler->series, key);
    if (!series) {
        series = g_new(FillSeries, 1);
        *series = (FillSeries){.point = point_copy(entry->point), .cpu = g_strdup(filler->bench->lab->cpu)};
        point_set(&series->point->revision, NULL);
        g_ptr_array_add(filler->fill->series, series);
        g_hash_table_insert(filler->series, g_steal_pointer(&key), series);
    }
    char **known[] = {&series->cc_version, &series->target_meaning};
    const char **told[] = {&entry->cc_version, &entry->target_meaning};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (!*told[i])
            *told[i] = g_intern_string(*known[i]);
        else if (g_strcmp0(*known[i], *told[i]) != 0) {
            point_set(known[i], *told[i]);
            store_outcome_clear(&series->twin);
            series->id = 0;
        }
    return series;
}

static bool find_id(const Bench *bench, FillSeries *series, GError **error)
{
    if (series->id)
        return true;
    const Point *point = series->point;
    g_autofree char *env = flags_join(point->env);
    StoreTiming like = {.host = point->host,
                        .cpu = series->cpu,
                        .suite = point->suite,
                        .kernel = point->kernel,
                        .metric = metric_name(bench->metric),
                        .cc = point->cc,
                        .cc_version = series->cc_version,
                        .flags = point->flags,
                        .target = point->target,
                        .target_meaning = series->target_meaning,
                        .env = env};
    return store_series_find(bench->store, &like, &series->id, error);
}

bool fill_recall(const Bench *bench, FillSeries *series, const char *commit, StoreOutcome *outcome, GError **error)
{
    return find_id(bench, series, error) &&
           store_outcome_of_commit(bench->store, &(StoreScope){series->id, series->anchor, false}, commit, outcome,
                                   error);
}

static bool is_unbuilt(const StoreOutcome *outcome)
{
    return !g_strcmp0(outcome->status, status_name(STATUS_BUILD_FAILED));
}

/* Whether the store has the last word on a cell. `entry` is NULL if it has not been built. */
static bool check_stored(Filler *filler, FillSeries *series, const char *commit, const Entry *entry, bool *is_stored,
                         GError **error)
{
    g_auto(StoreOutcome) outcome = {0};
    if (!filler->order->is_again && !fill_recall(filler->bench, series, commit, &outcome, error))
        return false;
    if (is_unbuilt(&outcome))
        *is_stored = entry ? entry->status == STATUS_BUILD_FAILED : !filler->doubts_builds;
    else
        *is_stored =
            outcome.status && (!g_str_equal(outcome.status, status_name(STATUS_OK)) || !isnan(outcome.ratio_to_anchor));
    return true;
}

static GHashTable *anchor_at(Filler *filler, const char *commit, GError **error)
{
    GHashTable *anchor = g_hash_table_lookup(filler->anchors, commit);
    if (!anchor && (anchor = anchor_prepare(filler->bench, filler->order->points, commit, error)))
        g_hash_table_insert(filler->anchors, g_strdup(commit), anchor);
    return anchor;
}

/* Leaves the series without one if none of the commits that could be has the case. */
static bool choose_anchor(Filler *filler, FillSeries *series, const Entry *entry, const char *last_resort,
                          GError **error)
{
    const Bench *bench = filler->bench;
    g_autofree char *stored = NULL;
    if (series->anchor)
        return true;
    if (!find_id(bench, series, error) || !store_series_anchor(bench->store, series->id, &stored, error))
        return false;
    g_autofree char *in_clone = stored ? repo_resolve(bench->repo, stored, NULL) : NULL;
    const char *start = filler->order->start ? filler->order->start : filler->order->commits->pdata[0];
    const char *const candidates[] = {bench->anchor, in_clone, start, last_resort};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates) && !series->anchor; i++) {
        GHashTable *anchor = candidates[i] ? anchor_at(filler, candidates[i], error) : NULL;
        if (candidates[i] && !anchor)
            return false;
        series->anchor = anchor && anchor_find(anchor, entry) ? g_strdup(candidates[i]) : NULL;
    }
    return true;
}

static bool store_waiting(Filler *filler, GError **error)
{
    bool ok = record_contests((Contest **)filler->waiting->pdata, filler->waiting->len, error);
    g_ptr_array_set_size(filler->waiting, 0);
    return ok;
}

/* Seating looks at every earlier seat, so a contest is kept small. */
static Seat *seat_waiting(Filler *filler, Entry *entry, const char *anchor)
{
    for (guint i = filler->waiting->len; i-- > 0;) {
        Contest *contest = filler->waiting->pdata[i];
        if (contest->seats->len < MOST_WAITING_SEATS && !g_strcmp0(contest->rules.anchor, anchor))
            return contest_seat(contest, entry);
    }
    Contest *contest = contest_new(filler->bench, &(Rules){.purpose = anchor ? "twin" : "matrix", .anchor = anchor});
    g_ptr_array_add(filler->waiting, contest);
    return contest_seat(contest, entry);
}

static void add_failure(Filler *filler, const Seat *failed)
{
    Seat *seat = seat_waiting(filler, failed->entry, NULL);
    seat->status = failed->status;
    point_set(&seat->detail, failed->detail);
    filler->fill->failed++;
}

static void add_twin(Filler *filler, const FillSeries *series, Entry *entry)
{
    Seat *seat = seat_waiting(filler, entry, series->anchor);
    const StoreOutcome *twin = &series->twin;
    seat->ns = twin->median_ns;
    seat->low_ns = twin->low_ns;
    seat->high_ns = twin->high_ns;
    seat->ratio_to_anchor = twin->ratio_to_anchor;
    entry->figures = (Figures){twin->cpu_ns, twin->peak_bytes, twin->allocations, twin->allocated_bytes};
    filler->fill->twins++;
}

/* Leaves the series' `twin` with no status if the program has not been timed. */
static bool find_twin(Filler *filler, FillSeries *series, const Entry *entry, GError **error)
{
    if (!g_strcmp0(series->twin.identity, entry->identity.hex))
        return true;
    return find_id(filler->bench, series, error) &&
           store_outcome_of_program(filler->bench->store,
                                    &(StoreScope){series->id, series->anchor, filler->order->is_again},
                                    entry->identity.hex, &series->twin, error);
}

/* Deals with a cell, or adds its entry to `untimed`. */
static bool sort_cell(Filler *filler, const Seat *seat, GPtrArray *untimed, GError **error)
{
    Entry *entry = seat->entry;
    const char *commit = entry->point->revision;
    FillSeries *series = series_of(filler, entry);
    bool is_stored;
    if ((seat->status == STATUS_OK && !choose_anchor(filler, series, entry, commit, error)) ||
        !check_stored(filler, series, commit, entry, &is_stored, error))
        return false;
    if (is_stored)
        filler->fill->skipped++;
    else if (seat->status != STATUS_OK)
        add_failure(filler, seat);
    else if (!find_twin(filler, series, entry, error))
        return false;
    else if (series->twin.status)
        add_twin(filler, series, entry);
    else
        g_ptr_array_add(untimed, entry);
    return true;
}

/* Takes the entries that have the first one's anchor out of `untimed`, and times them beside it. */
static bool time_some(Filler *filler, GPtrArray *untimed, GError **error)
{
    Bench *bench = filler->bench;
    const char *commit = series_of(filler, untimed->pdata[0])->anchor;
    GHashTable *anchor = commit ? anchor_at(filler, commit, error) : NULL;
    if (commit && !anchor)
        return false;
    g_autoptr(Contest) contest = contest_new(
        bench, &(Rules){.purpose = "matrix", .agreement = AGREE_NOT, .wants_times = true, .spares_links = true});
    for (guint i = 0; i < untimed->len;)
        if (!g_strcmp0(series_of(filler, untimed->pdata[i])->anchor, commit))
            contest_seat(contest, g_ptr_array_steal_index(untimed, i));
        else
            i++;
    guint count = contest->seats->len;
    if (anchor)
        anchor_seat_all(contest, anchor);
    if (!contest_play(contest, bench->budget_s ? 1 : BUDGET_SHARE, error) || !contest_end(contest, error))
        return false;
    for (guint i = 0; i < count; i++)
        ++*(((Seat *)contest->seats->pdata[i])->status == STATUS_OK ? &filler->fill->timed : &filler->fill->failed);
    return true;
}

/* One case of one commit. Its variants must agree on their results, whether or not they are timed. */
static bool fill_row(Filler *filler, const GPtrArray *row, GError **error)
{
    g_autoptr(Contest) cells = contest_new(filler->bench, &(Rules){.agreement = AGREE_WITH_MOST});
    for (guint i = 0; i < row->len; i++)
        if (((Entry *)row->pdata[i])->point->revision)
            contest_seat(cells, row->pdata[i]);
    if (cells->seats->len > 1)
        results_check(cells);
    g_autoptr(GPtrArray) untimed = g_ptr_array_new();
    bool ok = true;
    for (guint i = 0; ok && i < cells->seats->len; i++)
        ok = sort_cell(filler, cells->seats->pdata[i], untimed, error);
    while (ok && untimed->len)
        ok = time_some(filler, untimed, error);
    return ok;
}

/* The rows of the commit at `index` in what prepare() gave. The filler keeps them until the batch is stored. */
static const GPtrArray *rows_of(Filler *filler, const GPtrArray *prepared, guint index)
{
    guint width = filler->order->points->len;
    g_autoptr(GPtrArray) lists = g_ptr_array_new();
    g_ptr_array_add(lists, filler->cases);
    for (guint i = 0; i < width; i++)
        g_ptr_array_add(lists, prepared->pdata[index * width + i]);
    Alignment *alignment = alignment_new((GPtrArray **)lists->pdata, lists->len, ALIGN_BY_SUITE_AND_CASE);
    g_ptr_array_add(filler->alignments, alignment);
    return alignment->rows;
}

static GPtrArray *prepare(Filler *filler, const char *const *commits, guint count, GError **error)
{
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (guint i = 0; i < count; i++)
        anchor_add_points(points, filler->order->points, commits[i]);
    return lab_prepare(filler->bench->lab, points, false, error);
}

static bool fill_batch(Filler *filler, const GPtrArray *commits, GError **error)
{
    g_autoptr(GPtrArray) prepared = prepare(filler, (const char **)commits->pdata, commits->len, error);
    bool ok = prepared;
    for (guint i = 0; ok && i < commits->len; i++) {
        const GPtrArray *rows = rows_of(filler, prepared, i);
        for (guint j = 0; ok && j < rows->len; j++)
            ok = fill_row(filler, rows->pdata[j], error);
    }
    ok = store_waiting(filler, ok ? error : NULL) && ok;
    g_ptr_array_set_size(filler->alignments, 0);
    return ok;
}

static void learn_cases(Filler *filler, const GPtrArray *prepared)
{
    g_autoptr(Alignment) all = alignment_new((GPtrArray **)prepared->pdata, prepared->len, ALIGN_BY_SUITE_AND_CASE);
    for (guint i = 0; i < all->rows->len; i++) {
        const GPtrArray *row = all->rows->pdata[i];
        Entry *example = NULL;
        for (guint j = 0; j < row->len && !example; j++) {
            const Entry *entry = row->pdata[j];
            if (!*entry->identity.hex)
                continue;
            g_ptr_array_add(filler->cases, example = entry_new(entry->point, entry->point->kernel));
            point_set(&example->point->revision, NULL);
            example->identity = entry->identity;
        }
    }
}

static bool learn_series(Filler *filler, Entry *entry, GError **error)
{
    if (!entry->point->revision)
        return true;
    FillSeries *series = series_of(filler, entry);
    g_auto(StoreOutcome) outcome = {0};
    if (!choose_anchor(filler, series, entry, NULL, error) ||
        !fill_recall(filler->bench, series, entry->point->revision, &outcome, error))
        return false;
    filler->doubts_builds |= is_unbuilt(&outcome) && entry->status != STATUS_BUILD_FAILED;
    return true;
}

/* Only a build tells which cases there are, and which compiler's series they belong to. */
static bool learn_ends(Filler *filler, GError **error)
{
    const GPtrArray *commits = filler->order->commits;
    const char *const ends[] = {commits->pdata[commits->len - 1], commits->pdata[0]};
    progress_say(&filler->bench->progress, 0, "building the ends of the range");
    g_autoptr(GPtrArray) prepared = prepare(filler, ends, G_N_ELEMENTS(ends), error);
    if (!prepared)
        return false;
    learn_cases(filler, prepared);
    for (guint i = 0; i < G_N_ELEMENTS(ends); i++) {
        const GPtrArray *rows = rows_of(filler, prepared, i);
        for (guint j = 0; j < rows->len; j++)
            for (guint k = 0; k < ((GPtrArray *)rows->pdata[j])->len; k++)
                if (!learn_series(filler, ((GPtrArray *)rows->pdata[j])->pdata[k], error))
                    return false;
    }
    filler->expected = filler->fill->series->len;
    return true;
}

/* Moves `next` on until `batch` has `size` commits that the store lacks. */
static bool gather_batch(Filler *filler, guint *next, guint size, GPtrArray *batch, GError **error)
{
    for (; *next < filler->order->commits->len && batch->len < size; ++*next) {
        char *commit = filler->order->commits->pdata[*next];
        bool is_wanted, is_stored = true;
        if (!bench_claim(filler->bench, NULL, &is_wanted, error))
            return false;
        if (!is_wanted)
            continue;
        for (guint i = 0; is_stored && i < filler->expected; i++)
            if (!check_stored(filler, filler->fill->series->pdata[i], commit, NULL, &is_stored, error))
                return false;
        if (is_stored)
            filler->fill->skipped += filler->expected;
        else
            g_ptr_array_add(batch, commit);
    }
    return true;
}

static bool renew_lab(Filler *filler, GError **error)
{
    g_hash_table_remove_all(filler->anchors);
    return !filler->order->renew || filler->order->renew(filler->order->data, error);
}

static bool fill_all(Filler *filler, GError **error)
{
    Bench *bench = filler->bench;
    guint count = filler->order->commits->len, width = filler->order->points->len, done = 0, in_lab = 0;
    guint least = MAX(bench->lab->width / width, 1), most = MAX(MOST_POINTS_AT_ONCE / width, least), size = least;
    double spent_s = 0;
    for (guint next = 0; next < count;) {
        g_autoptr(GPtrArray) batch = g_ptr_array_new();
        if (!gather_batch(filler, &next, size, batch, error))
            return false;
        if (!batch->len)
            break;
        if (in_lab >= POINTS_OF_A_LAB && !renew_lab(filler, error))
            return false;
        in_lab = (in_lab < POINTS_OF_A_LAB ? in_lab : 0) + batch->len * width;
        progress_say(&bench->progress, done ? spent_s / done * (count - next + batch->len) : 0,
                     "filling in commit %u of %u", next - batch->len + 1, count);
        double started_s = bench->lab->building_s + bench->lab->timing_s;
        if (!fill_batch(filler, batch, error))
            return false;
        double batch_s = bench->lab->building_s + bench->lab->timing_s - started_s;
        size = batch_s < BATCH_S ? MIN(2 * size, most) : MAX(size / 2, least);
        spent_s += batch_s;
        done += batch->len;
    }
    return true;
}

Fill *fill_run(Bench *bench, const FillOrder *order, GError **error)
{
    g_autoptr(Fill) fill = fill_new();
    g_autoptr(GHashTable) series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new_with_free_func((GDestroyNotify)contest_free);
    g_autoptr(GPtrArray) alignments = g_ptr_array_new_with_free_func((GDestroyNotify)alignment_free);
    Filler filler = {bench, order, fill, series, 0, cases, false, anchors, waiting, alignments};
    return learn_ends(&filler, error) && fill_all(&filler, error) ? g_steal_pointer(&fill) : NULL;
}
