#include "core/measure/grid.h"

#include "core/measure/align.h"
#include "core/measure/anchor.h"
#include "probes/text.h"

#include <math.h>

/* How much a user expects of a target. */
static int target_rank(const char *target)
{
    if (!*target || text_matches("^(x86-64|generic|armv8-a)$", target))
        return 1;
    return g_str_equal(target, "native") ? 9 : text_matches("^x86-64-v[234]$", target) ? target[8] - '0' : 5;
}

static bool is_newer_target(const char *target, const char *other)
{
    g_autofree char *family = text_capture("^(\\D+)[\\d.]+(?:-a)?$", target),
                    *other_family = text_capture("^(\\D+)[\\d.]+(?:-a)?$", other);
    if (family && !g_strcmp0(family, other_family))
        return strverscmp(target, other) > 0;
    return target_rank(target) > target_rank(other);
}

static bool is_higher_level(const char *flags, const char *other)
{
    g_autofree char *level = text_capture(".*(?:^|\\s)-O([0-3]|fast)\\b", flags),
                    *other_level = text_capture(".*(?:^|\\s)-O([0-3]|fast)\\b", other);
    if (!level || !other_level || *level <= *other_level)
        return false;
    g_autoptr(GString) lowered = g_string_new(flags);
    g_autofree char *from = g_strconcat("-O", level, NULL), *to = g_strconcat("-O", other_level, NULL);
    g_string_replace(lowered, from, to, 0);
    return g_str_equal(lowered->str, other);
}

/* Whether `point` asks for more than `other` on one axis, and is otherwise the same. */
static bool should_be_faster(const Point *point, const Point *other)
{
    if (point_differs(point, other, AXIS_CC) || point_differs(point, other, AXIS_ENV))
        return false;
    if (!point_differs(point, other, AXIS_FLAGS))
        return is_newer_target(point->target, other->target);
    return !point_differs(point, other, AXIS_TARGET) && is_higher_level(point->flags, other->flags);
}

/* A table needs no proof that two cells are the same, only that they are close. */
static void pair_cells(Row *row, const GPtrArray *cells)
{
    double threshold = bench_threshold(row->contest->bench, cells->pdata[0]);
    Aim aim = {.wants_verdict = true, .enough_error = log1p(threshold) / 2};
    Entry *first = NULL;
    for (guint i = 0; i < cells->len; i++)
        contest_seat(row->contest, cells->pdata[i]);
    for (guint i = 0; i < cells->len; i++) {
        Entry *cell = cells->pdata[i];
        if (cell->status == STATUS_OK && first)
            contest_pair(row->contest, first, cell, aim);
        else if (cell->status == STATUS_OK)
            first = cell;
        for (guint j = 0; j < cells->len; j++)
            if (should_be_faster(cell->point, ((Entry *)cells->pdata[j])->point))
                g_ptr_array_add(row->surprises, contest_pair(row->contest, cells->pdata[j], cell, aim));
    }
}

static bool time_row(Bench *bench, const GPtrArray *cells, GHashTable *anchor, guint row_count, RowDone *done,
                     void *data, GError **error)
{
    g_autoptr(Contest) contest =
        contest_new(bench, &(Rules){.purpose = "matrix", .agreement = AGREE_WITH_MOST, .wants_times = true});
    g_autoptr(GPtrArray) surprises = g_ptr_array_new();
    Row row = {contest, NULL, surprises};
    pair_cells(&row, cells);
    contest->rules.alpha = ERROR_RATE / row_count / MAX(surprises->len, 1);
    g_autoptr(GPtrArray) seats = g_ptr_array_new();
    g_ptr_array_extend(seats, contest->seats, NULL, NULL);
    if (anchor)
        anchor_seat_all(contest, anchor);
    if (!contest_run(contest, error))
        return false;
    Contest shown = *contest;
    shown.seats = seats;
    row.contest = &shown;
    for (guint i = surprises->len; i-- > 0;)
        if (((Pair *)surprises->pdata[i])->verdict != VERDICT_SLOWER)
            g_ptr_array_remove_index(surprises, i);
    for (guint i = 0; i < seats->len; i++) {
        const Seat *seat = seats->pdata[i];
        if (seat->status == STATUS_OK && (!row.best || contest_compare(contest, row.best, seat).ratio < 1))
            row.best = seat;
    }
    done(&row, data);
    return true;
}

bool grid_run(Bench *bench, const GPtrArray *points, RowDone *done, void *data, GError **error)
{
    progress_say(&bench->progress, 0, "building %u %s", points->len, points->len == 1 ? "variant" : "variants");
    g_autoptr(GPtrArray) prepared = lab_prepare(bench->lab, points, false, error);
    g_autoptr(GHashTable) anchor =
        prepared && bench->anchor ? anchor_prepare(bench, points, bench->anchor, error) : NULL;
    if (!prepared || (bench->anchor && !anchor))
        return false;
    g_autoptr(Alignment) cases = alignment_new((GPtrArray **)prepared->pdata, prepared->len, ALIGN_BY_SUITE_AND_CASE);
    double started_s = bench->lab->timing_s + bench->lab->building_s;
    for (guint i = 0; i < cases->rows->len; i++) {
        const GPtrArray *cells = cases->rows->pdata[i];
        bool is_wanted;
        if (!bench_claim(bench, cells, &is_wanted, error))
            return false;
        if (!is_wanted)
            continue;
        double spent_s = bench->lab->timing_s + bench->lab->building_s - started_s;
        progress_say(&bench->progress, i ? spent_s / i * (cases->rows->len - i) : 0, "timing %s (%u of %u)",
                     ((Entry *)cells->pdata[0])->point->kernel, i + 1, cases->rows->len);
        if (!time_row(bench, cells, anchor, cases->rows->len, done, data, error))
            return false;
    }
    return true;
}
