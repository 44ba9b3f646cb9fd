#include "core/search/hunt.h"

#include "core/measure/results.h"

#include <math.h>

enum { MOST_SHIFTS = 24, MOST_MOVES = 200, MOST_MISSES = 4, LEAST_RIVALS = 4, MOST_SUSPECTS = 10 };

/* Confirming costs little more than probing, so it is tried well before the readings are sure. */
static const double LIKELY = 0.6, NEARLY_SURE = 0.97;

/* A probe is read until the gap is this many of its standard errors. */
static const double GAP_IN_ERRORS = 6;

/* Differences, in their standard errors. */
static const double FAINT = 2, CLEAR = 3, PLAIN = 8;

Effect effect_of(const Pair *pair)
{
    double before = pair->baseline->ns;
    double after = before && pair->candidate->ns ? before * pair->ratio : pair->candidate->ns;
    double ratio = pair->as_linked ? pair->as_linked : pair->ratio;
    return (Effect){pair->baseline->entry, pair->candidate->entry,     ratio, pair->low, pair->high, before, after,
                    pair->is_bound,        pair_may_be_placement(pair)};
}

guint shift_step(const Shift *shift)
{
    return g_array_index(shift->steps, guint, shift->steps->len - 1);
}

bool shift_is_culprit(const Shift *shift)
{
    return shift->size > 0 && shift->is_standing && !shift->is_rootless && !shift->is_placement && !shift->undoer;
}

static double standing_size(const Trail *trail)
{
    double total = 0;
    for (guint i = 0; i < trail->shifts->len; i++) {
        const Shift *other = trail->shifts->pdata[i];
        total += other->size > 0 && other->is_standing && !other->undoer ? other->size : 0;
    }
    return total;
}

/* Where nothing else was found, what is left over is noise. */
double trail_share(const Trail *trail, const Shift *shift)
{
    return shift->size / (standing_size(trail) + (trail->rest == REST_NONE ? 0 : MAX(trail->rest_size, 0)));
}

static double clock_s(const Hunt *hunt)
{
    return hunt->bench->lab->building_s + hunt->bench->lab->timing_s;
}

static double slack(const Shift *a, const Shift *b)
{
    return CLEAR * hypot(a->error, b->error);
}

/* A shift that gives back most of an earlier one has undone it, unless what is left is most of the ends' difference. */
static bool undoes(const Trail *trail, const Shift *later, const Shift *earlier)
{
    double left = earlier->size + later->size;
    return earlier->size > 0 && !earlier->undoer && earlier->affected[shift_step(later)] && left < earlier->size / 2 &&
           left < MAX(MIN(earlier->size / 4, trail->whole / 2), slack(earlier, later));
}

static void pair_with_undoers(const Trail *trail)
{
    for (guint i = 0; i < trail->shifts->len; i++) {
        const Shift *later = trail->shifts->pdata[i];
        Shift *best = NULL;
        bool is_taken = false;
        for (guint j = 0; j < trail->shifts->len; j++) {
            Shift *earlier = trail->shifts->pdata[j];
            is_taken |= earlier->undoer == later;
            if (undoes(trail, later, earlier) &&
                -later->size < earlier->size + MAX(earlier->size / 4, slack(earlier, later)) &&
                (!best || shift_step(earlier) > shift_step(best)))
                best = earlier;
        }
        if (best && !is_taken)
            best->undoer = later;
    }
}

/* Later steps that touch the same code are tried for as long as that is cheap beside the search so far. */
static bool check_standing(Hunt *hunt, Shift *shift, double searched_s, GError **error)
{
    if (!hunt->space->ops->rivals || !shift_is_culprit(shift))
        return true;
    g_autoptr(GArray) rivals = hunt->space->ops->rivals(hunt->space, shift_step(shift), error);
    double deadline_s = clock_s(hunt) + MAX(searched_s / 2, 3);
    for (guint i = 0, tried = 0; rivals && i < rivals->len && !shift->undoer; i++) {
        guint rival = g_array_index(rivals, guint, i);
        Confirmation confirmation = {CONFIRM_BROKEN, NULL};
        if (!shift->affected[rival] || !hunt->nodes[rival].doubt)
            continue;
        if (tried >= LEAST_RIVALS && clock_s(hunt) > deadline_s) {
            shift->unchecked++;
            continue;
        }
        progress_say(&hunt->bench->progress, 0, "checking that a later change to the same code has not undone it");
        bool is_level = false;
        if (hunt->has_provisional && !probe_screen(hunt, rival, shift->size, &is_level, error))
            return false;
        for (int attempt = 0; !is_level && attempt < 4 && confirmation.outcome == CONFIRM_BROKEN; attempt++)
            if (!probe_confirm(hunt, rival, shift->size, &confirmation, error))
                return false;
        if (confirmation.shift && undoes(hunt->trail, confirmation.shift, shift))
            shift->undoer = confirmation.shift;
        tried++;
    }
    return rivals;
}

static bool has_broken_neighbour(const Hunt *hunt, guint step)
{
    guint count;
    const guint *parents = hunt->space->ops->parents(hunt->space, step, &count);
    bool is_broken = hunt_is_broken(hunt, step);
    for (guint i = 0; i < count; i++)
        is_broken |= hunt_is_broken(hunt, parents[i]);
    return is_broken;
}

static void say_progress(const Hunt *hunt, guint probes)
{
    guint left = belief_candidates(hunt), first = 0, last = hunt->last;
    for (double below = 0; first < hunt->last && (below += hunt->chances[first]) < 0.01;)
        first++;
    for (double above = 0; last > first && (above += hunt->chances[last]) < 0.01;)
        last--;
    double moves = log2(left) / log2(probes + 1) + 2;
    progress_say(&hunt->bench->progress, moves * (hunt->build_s + hunt->measure_s),
                 "%u of %u %s left, about %u of them likely", last - first + 1, hunt->last, hunt->space->plural,
                 MIN(left, last - first + 1));
}

/* Follows one gap down to one step. CONFIRM_CLEARED means that the readings led nowhere. */
static bool hunt_gap(Hunt *hunt, Confirmation *confirmation, GError **error)
{
    belief_aim(hunt);
    for (int move = 0; move < MOST_MOVES; move++) {
        if (!belief_update(hunt, error))
            return false;
        double gap = hunt->high - hunt->low;
        guint favourite = belief_favourite(hunt);
        double chance = hunt->chances[favourite];
        if (gap < 0.75 * hunt->least || !chance)
            break;
        bool is_ripe = chance >= LIKELY && !has_broken_neighbour(hunt, favourite);
        g_autoptr(GArray) probes = is_ripe ? NULL : belief_choose_probes(hunt);
        if (probes && probes->len) {
            say_progress(hunt, probes->len);
            if (!probe_read(hunt, probes, gap / GAP_IN_ERRORS, error))
                return false;
            continue;
        }
        progress_say(&hunt->bench->progress, hunt->build_s + 2 * hunt->measure_s, "confirming the likeliest of the %s",
                     hunt->space->plural);
        if (!probe_confirm(hunt, favourite, gap, confirmation, error))
            return false;
        bool was_a_guess = confirmation->outcome == CONFIRM_CLEARED && is_ripe && chance < NEARLY_SURE;
        if (confirmation->outcome != CONFIRM_BROKEN && confirmation->outcome != CONFIRM_PUT_OFF && !was_a_guess)
            return true;
    }
    *confirmation = (Confirmation){CONFIRM_CLEARED, NULL};
    return true;
}

/* The pivot's own error is not in the rest: see probe_rest(). Large ratios also wander with the machine's state.
 * A change the other way is only sought if it is large enough to have undone a culprit. */
static bool has_rest(const Hunt *hunt, double errors)
{
    double rest = hunt_unexplained(hunt, hunt->last), variance = pow(hunt->nodes[hunt->last].error, 2),
           smallest = INFINITY;
    for (guint i = 0; i < hunt->trail->shifts->len; i++) {
        const Shift *shift = hunt->trail->shifts->pdata[i];
        variance +=
            shift != hunt->pivot && !shift->effect.is_bound ? pow(shift->error, 2) + pow(shift->size / 100, 2) : 0;
        smallest = shift_is_culprit(shift) ? MIN(smallest, shift->size) : smallest;
    }
    if (!hunt->trail->shifts->len)
        return true;
    return fabs(rest) > MAX(hunt->least, errors * sqrt(variance)) && (rest > 0 || -rest > smallest / 2);
}

/* A rest that may be noise is timed again, which costs far less than to hunt for it. */
static bool follow_up(Hunt *hunt, Shift *shift, double started_s, GError **error)
{
    if (!hunt->pivot || shift->effect.is_bound)
        hunt->pivot = shift;
    double error_wanted = CLAMP(hunt->trail->whole / 50, hunt->least / 2, hunt->least);
    bool ok = hunt->pivot == shift ? probe_rest(hunt, error_wanted, error)
                                   : shift->error <= error_wanted || probe_size(hunt, shift, error_wanted, error);
    if (!ok || !check_standing(hunt, shift, clock_s(hunt) - started_s, error))
        return false;
    return !has_rest(hunt, FAINT) || has_rest(hunt, PLAIN) ||
           probe_rest(hunt, MIN(error_wanted, fabs(hunt_unexplained(hunt, hunt->last)) / PLAIN), error);
}

static bool try_known(Hunt *hunt, const GArray *steps, GError **error)
{
    for (guint i = 0; steps && i < steps->len && has_rest(hunt, CLEAR); i++) {
        Confirmation confirmation;
        if (!probe_confirm(hunt, g_array_index(steps, guint, i), hunt_unexplained(hunt, hunt->last) / 2, &confirmation,
                           error) ||
            (confirmation.shift && !follow_up(hunt, confirmation.shift, clock_s(hunt), error)))
            return false;
    }
    return true;
}

static bool hunt_all(Hunt *hunt, GError **error)
{
    Trail *trail = hunt->trail;
    double started_s = clock_s(hunt);
    for (int misses = 0; has_rest(hunt, CLEAR);) {
        Confirmation confirmation;
        if (!hunt_gap(hunt, &confirmation, error) ||
            (confirmation.shift && !follow_up(hunt, confirmation.shift, started_s, error)))
            return false;
        misses = confirmation.shift ? 0 : misses + 1;
        Verdict ends = VERDICT_INCONCLUSIVE;
        if (misses == 1 && !trail->shifts->len && confirmation.outcome == CONFIRM_CLEARED &&
            !probe_ends(hunt, &ends, error))
            return false;
        /* Steps on branches side by side also leave readings in between, but with wide gaps. */
        bool is_narrow = hunt->high - hunt->low < fabs(hunt_unexplained(hunt, hunt->last)) / 3;
        bool is_drift = misses >= (is_narrow ? 2 : MOST_MISSES) && belief_count_between(hunt) >= 2;
        if (misses)
            probe_widen(hunt);
        if (ends == VERDICT_SAME || is_drift || misses >= MOST_MISSES || confirmation.outcome == CONFIRM_UNSURE ||
            trail->shifts->len >= MOST_SHIFTS) {
            trail->rest = ends == VERDICT_SAME ? REST_VANISHED : is_drift ? REST_DRIFT : REST_UNSURE;
            break;
        }
    }
    trail->rest_size = hunt_unexplained(hunt, hunt->last);
    if (trail->shifts->len && trail->rest_size < 0)
        trail->rest = REST_NONE;
    return trail->rest != REST_UNSURE || belief_update(hunt, error);
}

static int largest_first(const void *a, const void *b)
{
    double x = (*(const Shift *const *)a)->size, y = (*(const Shift *const *)b)->size;
    return (x < y) - (x > y);
}

static int most_probable_first(const void *a, const void *b)
{
    double x = ((const Mark *)a)->value, y = ((const Mark *)b)->value;
    return (x < y) - (x > y);
}

static void write_trail(const Hunt *hunt)
{
    Trail *trail = hunt->trail;
    bool is_all_weighed = true;
    for (guint i = 0; i <= hunt->last; i++) {
        const Node *node = &hunt->nodes[i];
        if (node->has_level)
            g_array_append_vals(trail->levels, &(Mark){i, node->level}, 1);
        if (trail->rest == REST_UNSURE && i && hunt->chances[i] >= 0.005)
            g_array_append_vals(trail->suspects, &(Mark){i, hunt->chances[i]}, 1);
        is_all_weighed &= !i || node->is_weighed;
        trail->candidates += i && node->weight > WEIGHT_UNTOUCHED;
    }
    trail->candidates *= is_all_weighed;
    trail->whole = hunt->nodes[hunt->last].level;
    g_array_sort(trail->suspects, most_probable_first);
    g_array_set_size(trail->suspects, MIN(trail->suspects->len, MOST_SUSPECTS));
    pair_with_undoers(trail);
    /* Shifts that seem to cancel out cannot be why the ends differ. */
    if (trail->rest == REST_NONE && !standing_size(trail)) {
        trail->rest = REST_UNSURE;
        trail->rest_size = trail->whole;
    }
    g_ptr_array_sort(trail->shifts, largest_first);
}

static void shift_free(Shift *shift)
{
    g_array_unref(shift->steps);
    g_free(shift->affected);
    g_free(shift);
}

static Trail *trail_new(double whole)
{
    Trail *trail = g_new(Trail, 1);
    *trail = (Trail){
        .shifts = g_ptr_array_new_with_free_func((GDestroyNotify)shift_free),
        .whole = whole,
        .levels = g_array_new(FALSE, FALSE, sizeof(Mark)),
        .suspects = g_array_new(FALSE, FALSE, sizeof(Mark)),
        .built = g_array_new(FALSE, FALSE, sizeof(guint)),
        .skipped = g_ptr_array_new_with_free_func(g_free),
    };
    return trail;
}

void trail_free(Trail *trail)
{
    g_ptr_array_unref(trail->shifts);
    g_array_unref(trail->levels);
    g_array_unref(trail->suspects);
    g_array_unref(trail->built);
    g_ptr_array_unref(trail->skipped);
    g_free(trail);
}

static void hunt_clear(Hunt *hunt)
{
    for (guint i = 0; i <= hunt->last; i++)
        g_free(hunt->nodes[i].ancestors);
    g_free(hunt->nodes);
    g_free(hunt->chances);
    g_array_unref(hunt->read);
    g_clear_pointer(&hunt->trail, trail_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hunt, hunt_clear)

/* The ends' programs are in the key, so that readings of another kernel or compiler are never taken up. */
static Digest search_key(const Space *space, const Pair *ends, Verdict sought)
{
    GChecksum *sum = digest_start();
    for (guint i = 0; i < 2; i++) {
        const Entry *entry = i ? ends->candidate->entry : ends->baseline->entry;
        g_autofree char *words = point_words(entry->point, ~0U);
        digest_add_all(sum, (char *[]){(char *)entry->identity.hex, words, (char *)space->plural, NULL});
    }
    digest_add_number(sum, space->count);
    digest_add_number(sum, sought);
    return digest_end(sum);
}

static Hunt hunt_new(Bench *bench, Space *space, const Pair *ends, const OrderedRules *rules)
{
    Entry *good = ends->baseline->entry, *bad = ends->candidate->entry;
    double direction = rules->sought == VERDICT_SLOWER ? 1 : -1;
    g_autofree char *difference = ends->is_bound ? NULL : results_difference(good, bad);
    Hunt hunt = {
        .bench = bench,
        .space = space,
        .trail = trail_new(ends->is_bound ? LEVEL_TIMED_OUT : direction * ends->estimate.mean),
        .nodes = g_new(Node, space->count),
        .read = g_array_new(FALSE, FALSE, sizeof(guint)),
        .last = space->count - 1,
        .direction = direction,
        .spread = ends->is_bound ? 0.1 : MAX(ends->estimate.spread, 1e-3),
        .least = log1p(bench_threshold(bench, bad)),
        .checks_results = !difference && good->status == STATUS_OK,
        .key = search_key(space, ends, rules->sought),
        .build_s = MAX(bench->lab->building_s / MAX(bench->lab->builds, 2), 0.05),
        .measure_s = MAX(6 * good->run_s, 0.01),
        .build_width = bad->build_width,
        .chances = g_new0(double, space->count),
    };
    for (guint i = 0; i <= hunt.last; i++)
        hunt.nodes[i] = (Node){.doubt = 1, .like = i};
    for (guint i = 0; rules->built && i < rules->built->len; i++)
        hunt.nodes[g_array_index(rules->built, guint, i)].was_built = true;
    hunt.nodes[0].entry = good;
    hunt.nodes[hunt.last].entry = bad;
    hunt.nodes[0].is_exact = hunt.nodes[hunt.last].is_exact = true;
    probe_set_level(&hunt, 0, 0, 0);
    probe_set_level(&hunt, hunt.last, hunt.trail->whole, ends->estimate.error);
    return hunt;
}

Trail *ordered_search(Bench *bench, Space *space, const Pair *ends, const OrderedRules *rules, GError **error)
{
    g_auto(Hunt) hunt = hunt_new(bench, space, ends, rules);
    if (!probe_resume(&hunt, error) || !try_known(&hunt, rules->try_first, error) || !hunt_all(&hunt, error))
        return NULL;
    write_trail(&hunt);
    return g_steal_pointer(&hunt.trail);
}
