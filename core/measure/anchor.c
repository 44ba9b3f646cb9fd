#include "core/measure/anchor.h"

#include "core/measure/results.h"

#include <math.h>

void anchor_add_points(GPtrArray *all, const GPtrArray *points, const char *commit)
{
    for (guint i = 0; i < points->len; i++) {
        Point *point = point_copy(points->pdata[i]);
        point_set(&point->revision, commit);
        point_set(&point->branch, NULL);
        g_ptr_array_add(all, point);
    }
}

char *anchor_key(const Entry *entry)
{
    return point_words(entry->point, ((1U << AXIS_COUNT) - 1) & ~(1U << AXIS_REVISION));
}

GHashTable *anchor_prepare(Bench *bench, const GPtrArray *points, const char *commit, GError **error)
{
    g_autoptr(GPtrArray) at_commit = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    anchor_add_points(at_commit, points, commit);
    g_autoptr(GPtrArray) prepared = lab_prepare(bench->lab, at_commit, false, error);
    GHashTable *anchor = prepared ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) : NULL;
    for (guint i = 0; prepared && i < prepared->len; i++) {
        const GPtrArray *entries = prepared->pdata[i];
        for (guint j = 0; j < entries->len; j++)
            g_hash_table_insert(anchor, anchor_key(entries->pdata[j]), entries->pdata[j]);
    }
    return anchor;
}

Entry *anchor_find(GHashTable *anchor, const Entry *entry)
{
    g_autofree char *key = anchor_key(entry);
    Entry *found = g_hash_table_lookup(anchor, key);
    return found && found->status == STATUS_OK ? found : NULL;
}

/* A seat with a wrong result plays no rounds, so it cannot play for an anchor that is the same program. */
static bool has_failed_twin(const Contest *contest, const Entry *entry)
{
    for (guint i = 0; i < contest->seats->len; i++) {
        const Seat *seat = contest->seats->pdata[i];
        if (seat->status != STATUS_OK && entry_is_same(seat->entry, entry))
            return true;
    }
    return false;
}

void anchor_seat_all(Contest *contest, GHashTable *anchor)
{
    results_check(contest);
    contest->rules.agreement = AGREE_NOT;
    for (guint i = 0, count = contest->seats->len; i < count; i++) {
        Seat *seat = contest->seats->pdata[i];
        Entry *entry = seat->status == STATUS_OK ? anchor_find(anchor, seat->entry) : NULL;
        if (!entry || has_failed_twin(contest, entry))
            continue;
        Seat *own =
            g_strcmp0(entry->point->revision, seat->entry->point->revision) ? contest_seat(contest, entry) : seat;
        seat->anchor = own->anchor = own;
        contest->rules.anchor = entry->point->revision;
        /* Two such ratios then differ by a threshold only at about three of their standard errors. */
        if (own != seat)
            contest_pair(contest, entry, seat->entry,
                         (Aim){.enough_error = log1p(bench_threshold(contest->bench, entry)) / 4});
    }
}
