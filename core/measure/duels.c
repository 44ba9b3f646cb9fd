#include "core/measure/duels.h"

#include "core/measure/align.h"

#include <math.h>

static const double FIRST_PASS_SHARE = 0.1, PLACEMENT_BUDGET_S = 0.25, ALL_PLACEMENTS_S = 1;

static void duel_free(Duel *duel)
{
    contest_free(duel->contest);
    g_free(duel);
}

void duels_free(Duels *duels)
{
    g_ptr_array_unref(duels->all);
    g_ptr_array_unref(duels->only_a);
    g_ptr_array_unref(duels->only_b);
    g_ptr_array_unref(duels->alignments);
    g_free(duels);
}

guint duels_count(const Duels *duels, Verdict verdict)
{
    guint count = 0;
    for (guint i = 0; i < duels->all->len; i++)
        count += ((Duel *)duels->all->pdata[i])->pair->verdict == verdict;
    return count;
}

static void add_duel(Bench *bench, Duels *duels, const DuelRules *rules, Entry *a, Entry *b)
{
    Duel *duel = g_new0(Duel, 1);
    /* Two versions of a kernel need not compute the same. */
    bool ignores_results = rules->ignores_results || a->point->has_own_kernels || b->point->has_own_kernels;
    duel->contest = contest_new(
        bench, &(Rules){.purpose = rules->purpose, .agreement = ignores_results ? AGREE_NOT : AGREE_WITH_FIRST});
    duel->pair = contest_pair(duel->contest, a, b, (Aim){.wants_verdict = true});
    g_ptr_array_add(duels->all, duel);
}

static void add_duels(Bench *bench, Duels *duels, const DuelRules *rules, Point *const *points, GPtrArray *const *sides)
{
    bool is_by_parameters = point_differs(points[0], points[1], AXIS_KERNEL);
    if (is_by_parameters && sides[0]->len == 1 && sides[1]->len == 1) {
        add_duel(bench, duels, rules, sides[0]->pdata[0], sides[1]->pdata[0]);
        return;
    }
    Alignment *alignment = alignment_new(sides, 2, is_by_parameters ? ALIGN_BY_PARAMETERS : ALIGN_BY_CASE);
    g_ptr_array_add(duels->alignments, alignment);
    for (guint i = 0; i < alignment->rows->len; i++) {
        const GPtrArray *row = alignment->rows->pdata[i];
        if (row->len > 1)
            add_duel(bench, duels, rules, row->pdata[0], row->pdata[1]);
        else
            g_ptr_array_add(g_ptr_array_find(sides[0], row->pdata[0], NULL) ? duels->only_a : duels->only_b,
                            row->pdata[0]);
    }
}

static bool needs_rounds(const Duel *duel)
{
    const Seat *a = duel->pair->baseline, *b = duel->pair->candidate;
    return !duel->contest->is_over && a->twin != b->twin && a->status == STATUS_OK && b->status == STATUS_OK;
}

static bool leans(const Pair *pair, Verdict verdict)
{
    return (verdict == VERDICT_SLOWER ? 1 : -1) * pair->estimate.mean > 2 * pair->estimate.error;
}

static int leaning_first(const void *a, const void *b, void *verdict)
{
    return leans((*(Duel *const *)b)->pair, *(Verdict *)verdict) -
           leans((*(Duel *const *)a)->pair, *(Verdict *)verdict);
}

/* Only a duel that is timed can be wrong, so only those share the error rate. */
static bool play_pass(Bench *bench, const Duels *duels, double share, Verdict sought, GError **error)
{
    guint count = 0, played = 0;
    for (guint i = 0; i < duels->all->len; i++)
        count += needs_rounds(duels->all->pdata[i]);
    double started_s = bench->lab->timing_s + bench->lab->building_s;
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_ptr_array_extend(order, duels->all, NULL, NULL);
    if (sought)
        g_ptr_array_sort_with_data(order, leaning_first, &sought);
    bool is_found = sought && duels_count(duels, sought);
    for (guint i = 0; i < order->len; i++) {
        const Duel *duel = order->pdata[i];
        bool is_dropped = is_found && !leans(duel->pair, sought);
        if (!duel->contest->rounds)
            duel->contest->rules.alpha = ERROR_RATE / MAX(count, 1);
        if (needs_rounds(duel) && !is_dropped) {
            const Point *point = duel->pair->candidate->entry->point;
            g_autofree char *variant = point_variant(point);
            double spent_s = bench->lab->timing_s + bench->lab->building_s - started_s;
            progress_say(&bench->progress, played ? spent_s / played * (count - played) : 0,
                         "timing %s with %s (%u of %u)", point->kernel, variant, played + 1, count);
            played++;
        }
        if (!(is_dropped ? contest_end(duel->contest, error) : contest_play(duel->contest, share, error)))
            return false;
        is_found |= sought && duel->pair->verdict == sought;
    }
    return true;
}

/* In a gate these are nearly all, and a write to the store for each would take longer than timing the rest. */
static bool end_unplayed(const Duels *duels, GError **error)
{
    g_autoptr(GPtrArray) contests = g_ptr_array_new();
    for (guint i = 0; i < duels->all->len; i++)
        if (!needs_rounds(duels->all->pdata[i]))
            g_ptr_array_add(contests, ((Duel *)duels->all->pdata[i])->contest);
    return contests_end((Contest **)contests->pdata, contests->len, error);
}

static bool play(Bench *bench, const Duels *duels, Verdict sought, GError **error)
{
    if (!end_unplayed(duels, error))
        return false;
    if (sought && duels->all->len > 1 && !play_pass(bench, duels, FIRST_PASS_SHARE, VERDICT_INCONCLUSIVE, error))
        return false;
    return play_pass(bench, duels, 1, sought, error);
}

static bool has_failed(const Entry *entry)
{
    return entry->status != STATUS_OK && entry->status != STATUS_UNSUPPORTED;
}

static bool wants_own_kernels(const Config *config, const Point *point, const GPtrArray *entries)
{
    const Suite *suite = config_suite(config, point->suite);
    for (guint i = 0; point->revision && *suite->kernels && !suite->has_own_kernels && i < entries->len; i++)
        if (has_failed(entries->pdata[i]))
            return true;
    return false;
}

/* Puts those of `own` that work in the place of the entries that failed. Returns whether there were any. */
static bool replace_failed(GPtrArray *entries, const GPtrArray *own)
{
    bool has_replaced = false;
    for (guint i = entries->len; i-- > 0;) {
        const Entry *failed = entries->pdata[i];
        guint count = 0;
        for (guint j = 0; has_failed(failed) && j < own->len; j++) {
            Entry *entry = own->pdata[j];
            if (entry->status == STATUS_OK && case_is_of(entry->point->kernel, failed->point->kernel))
                g_ptr_array_insert(entries, (int)(i + ++count), entry);
        }
        if (count)
            g_ptr_array_remove_index(entries, i);
        has_replaced |= count > 0;
    }
    return has_replaced;
}

/* Where both sides would need their own, the fault is in the work tree's file, and must not be hidden. */
static bool try_own_kernels(Bench *bench, Duels *duels, const Config *config, Point *const *points,
                            GPtrArray *const *sides, GError **error)
{
    g_autoptr(GPtrArray) mended = NULL;
    int mended_side = 0;
    for (int side = 0; side < 2; side++) {
        if (!wants_own_kernels(config, points[side], sides[side]))
            continue;
        g_autoptr(Point) point = point_copy(points[side]);
        g_autoptr(GPtrArray) own = g_ptr_array_new(), entries = g_ptr_array_copy(sides[side], NULL, NULL);
        point->has_own_kernels = true;
        if (!bench->lab->ops->prepare(bench->lab, &(Order){point, false, own}, 1, error))
            return false;
        if (!replace_failed(entries, own))
            continue;
        if (mended)
            return true;
        mended = g_steal_pointer(&entries);
        mended_side = side;
    }
    if (mended) {
        g_ptr_array_set_size(sides[mended_side], 0);
        g_ptr_array_extend(sides[mended_side], mended, NULL, NULL);
        duels->has_own_kernels = true;
    }
    return true;
}

Duels *duels_run(Bench *bench, const GPtrArray *pairs, const DuelRules *rules, GError **error)
{
    g_autoptr(Duels) duels = g_new(Duels, 1);
    *duels = (Duels){g_ptr_array_new_with_free_func((GDestroyNotify)duel_free), g_ptr_array_new(), g_ptr_array_new(),
                     false, g_ptr_array_new_with_free_func((GDestroyNotify)alignment_free)};
    progress_say(&bench->progress, 0, "building %u points", pairs->len);
    g_autoptr(GPtrArray) prepared = lab_prepare(bench->lab, pairs, false, error);
    if (!prepared)
        return NULL;
    for (guint i = 0; i < pairs->len; i += 2) {
        Point **points = (Point **)pairs->pdata + i;
        GPtrArray **sides = (GPtrArray **)prepared->pdata + i;
        if (rules->own_kernels_of && point_differs(points[0], points[1], AXIS_REVISION) &&
            !try_own_kernels(bench, duels, rules->own_kernels_of, points, sides, error))
            return NULL;
        add_duels(bench, duels, rules, points, sides);
    }
    return play(bench, duels, rules->sought, error) ? g_steal_pointer(&duels) : NULL;
}

bool duels_check_placement(Bench *bench, Duels *duels, GError **error)
{
    /* Times in one layout are no measure of a commit, so they stay out of the store. */
    Bench brief = {.lab = bench->lab,
                   .threshold = bench->threshold,
                   .budget_s = PLACEMENT_BUDGET_S,
                   .thresholds = bench->thresholds};
    double deadline_s = bench->lab->timing_s + bench->lab->building_s + ALL_PLACEMENTS_S;
    for (guint i = 0; i < duels->all->len; i++) {
        Duel *duel = duels->all->pdata[i];
        Entry *a = duel->pair->baseline->entry, *b = duel->pair->candidate->entry;
        duel->has_moved = bench->metric == METRIC_TIME && duel->pair->verdict == VERDICT_SAME &&
                          !digest_equal(&a->placement, &b->placement) &&
                          !point_differs(a->point, b->point, AXIS_KERNEL);
        duel->as_linked = duel->pair->as_linked;
        if (!duel->has_moved || duel->as_linked || b->run_s > PLACEMENT_BUDGET_S / 20 ||
            bench->lab->timing_s + bench->lab->building_s > deadline_s)
            continue;
        /* A plain link may fail where the real ones did not, which must not be held against the entries. */
        Entry copies[] = {*a, *b};
        g_autoptr(Contest) contest = contest_new(&brief, &(Rules){.agreement = AGREE_NOT, .is_as_linked = true});
        const Pair *pair = contest_pair(contest, &copies[0], &copies[1], (Aim){.wants_verdict = true});
        bool ok = contest_run(contest, error);
        g_free(copies[0].detail);
        g_free(copies[1].detail);
        if (!ok)
            return false;
        duel->as_linked =
            pair->verdict == VERDICT_SLOWER || pair->verdict == VERDICT_FASTER ? pair->ratio : pair->as_linked;
    }
    return true;
}
