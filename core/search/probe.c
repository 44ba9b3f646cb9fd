#include "core/search/hunt.h"

#include "core/measure/results.h"
#include "store/bisects.h"

#include <math.h>

static const Aim ASIDE = {.enough_error = INFINITY};

/* Likeness is a hint, so it does not speak for a step that has been built to be confirmed. */
static bool is_twin(const Node *node, const Node *other)
{
    return node->entry && other->entry && (other->is_exact ? entry_is_same : entry_is_alike)(node->entry, other->entry);
}

void probe_set_level(Hunt *hunt, guint step, double level, double error)
{
    Node *node = &hunt->nodes[step];
    if (!node->has_level) {
        node->ancestors = space_ancestors(hunt->space, step);
        g_array_append_val(hunt->read, step);
    }
    node->has_level = true;
    /* One reading speaks for every step with the same program. */
    for (guint i = 0; i < hunt->read->len; i++) {
        guint other = g_array_index(hunt->read, guint, i);
        Node *twin = &hunt->nodes[other];
        if (other == step || (other && is_twin(node, twin))) {
            twin->level = level;
            twin->error = error;
        }
    }
}

static void forget_level(Hunt *hunt, guint step)
{
    for (guint i = 0; i < hunt->read->len; i++)
        if (g_array_index(hunt->read, guint, i) == step)
            g_array_remove_index(hunt->read, i);
    hunt->nodes[step].has_level = false;
    g_clear_pointer(&hunt->nodes[step].ancestors, g_free);
}

static bool keep_level(Hunt *hunt, guint step, double level, double error_of_level, GError **error)
{
    if (!step)
        return true;
    probe_set_level(hunt, step, level, error_of_level);
    g_autofree char *name = hunt->space->ops->name(hunt->space, step);
    return !hunt->bench->store || !isfinite(error_of_level) ||
           store_reading_add(hunt->bench->store, hunt->key.hex, &(StoreReading){name, level, error_of_level}, error);
}

static void collect_reading(const StoreReading *reading, void *readings)
{
    g_hash_table_insert(readings, g_strdup(reading->step), g_memdup2(reading, sizeof *reading));
}

bool probe_resume(Hunt *hunt, GError **error)
{
    g_autoptr(GHashTable) readings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (hunt->bench->store &&
        !store_readings_visit(hunt->bench->store, hunt->key.hex, collect_reading, readings, error))
        return false;
    for (guint i = 1; i < hunt->last && g_hash_table_size(readings); i++) {
        g_autofree char *name = hunt->space->ops->name(hunt->space, i);
        const StoreReading *reading = g_hash_table_lookup(readings, name);
        if (!reading)
            continue;
        probe_set_level(hunt, i, reading->log_ratio, reading->standard_error);
        hunt->nodes[i].was_built = true;
    }
    if (hunt->read->len > 2)
        progress_say(&hunt->bench->progress, 0, "going on from %u readings of an earlier run", hunt->read->len - 2);
    return true;
}

/* A time-out is a reading only where the search is for one. */
static bool is_timed_out(const Hunt *hunt, const Entry *entry)
{
    const Entry *slow_end = hunt->nodes[hunt->direction > 0 ? hunt->last : 0].entry;
    return entry->status == STATUS_TIMED_OUT && slow_end->status == STATUS_TIMED_OUT;
}

static void mark_broken(Hunt *hunt, guint step, Status status, const char *detail)
{
    if (hunt->nodes[step].is_broken || !step || step == hunt->last)
        return;
    g_autofree char *name = space_label(hunt->space, step);
    g_ptr_array_add(hunt->trail->skipped, g_strdup_printf("%s (%s): %s", name, status_name(status), detail));
    hunt->nodes[step].is_broken = true;
    hunt->broken_count++;
    forget_level(hunt, step);
}

static void distrust_probes(Hunt *hunt)
{
    hunt->is_wide = true;
    for (guint i = 1; i < hunt->last; i++)
        if (!hunt->nodes[i].is_exact) {
            forget_level(hunt, i);
            hunt->nodes[i].entry = NULL;
        }
}

void probe_widen(Hunt *hunt)
{
    if (hunt->has_provisional && !hunt->is_wide)
        distrust_probes(hunt);
    hunt->is_wide = true;
}

/* If a full build is not what the probe's was, the corners that probes cut matter here. Where there is no telling, a
 * confirmation that fails will show it. */
static bool belies(const Entry *exact, const Entry *probe)
{
    return !entry_is_alike(exact, probe) && (!probe->is_provisional || *probe->likeness.hex);
}

static void take_entry(Hunt *hunt, guint step, const GPtrArray *entries, bool is_exact)
{
    Node *node = &hunt->nodes[step];
    Entry *entry = entries->len ? entries->pdata[0] : NULL;
    if (!node->entry)
        g_array_append_val(hunt->trail->built, step);
    else if (entry && belies(entry, node->entry))
        distrust_probes(hunt);
    node->entry = entry;
    node->is_exact = is_exact;
    hunt->has_provisional |= entry && entry->is_provisional;
    g_autofree char *difference = entry && hunt->checks_results && entry->status == STATUS_OK
                                      ? results_difference(hunt->nodes[0].entry, entry)
                                      : NULL;
    if (!entry)
        mark_broken(hunt, step, STATUS_BUILD_FAILED, "it does not have this kernel");
    else if (difference)
        mark_broken(hunt, step, STATUS_WRONG_RESULT, difference);
    else if (entry->status != STATUS_OK && !is_timed_out(hunt, entry))
        mark_broken(hunt, step, entry->status, entry->detail);
}

static bool prepare(Hunt *hunt, const GArray *steps, bool is_exact, GError **error)
{
    Lab *lab = hunt->bench->lab;
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < steps->len; i++) {
        guint step = g_array_index(steps, guint, i);
        if (!hunt->nodes[step].entry || (is_exact && !hunt->nodes[step].is_exact)) {
            g_ptr_array_add(points, hunt->space->ops->point(hunt->space, step));
            g_array_append_val(wanted, step);
        }
    }
    double before_s = lab->building_s, width = 0;
    int builds = lab->builds;
    g_autoptr(GPtrArray) prepared = lab_prepare(lab, points, !is_exact, error);
    for (guint i = 0; prepared && i < wanted->len; i++) {
        guint step = g_array_index(wanted, guint, i);
        take_entry(hunt, step, prepared->pdata[i], is_exact);
        width += hunt->nodes[step].entry ? hunt->nodes[step].entry->build_width : 1;
    }
    if (prepared && lab->builds > builds) {
        hunt->build_s = (hunt->build_s + lab->building_s - before_s) / 2;
        hunt->build_width = (hunt->build_width + width / wanted->len) / 2;
    }
    return prepared;
}

/* A good end that timed out cannot be timed against. */
static guint working_end(const Hunt *hunt)
{
    return hunt->nodes[0].entry->status == STATUS_OK ? 0 : hunt->last;
}

/* The latest step that is known to hold the same shifts: a ratio near 1 is steadier than a large one. */
static guint anchor_of(const Hunt *hunt, guint step)
{
    guint anchor = 0;
    for (guint i = 0; i < hunt->trail->shifts->len; i++) {
        const Shift *shift = hunt->trail->shifts->pdata[i];
        const Node *node = &hunt->nodes[shift_step(shift)];
        if (shift->affected[step] && shift_step(shift) != step && node->has_level && node->entry->status == STATUS_OK)
            anchor = MAX(anchor, shift_step(shift));
    }
    return anchor ? anchor : working_end(hunt);
}

typedef struct {
    guint step, anchor;
    const Pair *pair;
} Sighting;

static void add_sighting(Hunt *hunt, Contest *contest, GArray *sightings, guint anchor, guint step, Aim aim)
{
    const Pair *pair = contest_pair(contest, hunt->nodes[anchor].entry, hunt->nodes[step].entry, aim);
    g_array_append_vals(sightings, &(Sighting){step, anchor, pair}, 1);
}

static bool take_sightings(Hunt *hunt, const GArray *sightings, GError **error)
{
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *sighting = &g_array_index(sightings, Sighting, i);
        const Seat *seat = sighting->pair->candidate;
        const Estimate *estimate = &sighting->pair->estimate;
        bool ok = true;
        if (is_timed_out(hunt, seat->entry))
            ok = keep_level(hunt, sighting->step, hunt->direction > 0 ? LEVEL_TIMED_OUT : 0, 0, error);
        else if (seat->status != STATUS_OK)
            mark_broken(hunt, sighting->step, seat->status, seat->detail);
        else if (sighting->pair->baseline->status == STATUS_OK)
            ok =
                keep_level(hunt, sighting->step, hunt->nodes[sighting->anchor].level + hunt->direction * estimate->mean,
                           estimate->error, error);
        if (!ok)
            return false;
    }
    return true;
}

static Contest *probe_contest(const Hunt *hunt)
{
    return contest_new(hunt->bench, &(Rules){.purpose = "probe", .agreement = AGREE_NOT, .known_spread = hunt->spread});
}

static bool run_sightings(Hunt *hunt, Contest *contest, const GArray *sightings, GError **error)
{
    if (!sightings->len)
        return true;
    bool ok = contest_run(contest, error) && take_sightings(hunt, sightings, error);
    hunt->measure_s = MAX(contest->spent_s / sightings->len, hunt->measure_s / 2);
    return ok;
}

/* A step whose program has been read as closely before. */
static const Node *twin_of(const Hunt *hunt, const Node *node, double error_wanted)
{
    for (guint i = 0; !node->has_level && i < hunt->read->len; i++) {
        const Node *other = &hunt->nodes[g_array_index(hunt->read, guint, i)];
        if (is_twin(other, node) && other->error <= 1.5 * error_wanted)
            return other;
    }
    return NULL;
}

bool probe_read(Hunt *hunt, const GArray *steps, double error_wanted, GError **error)
{
    if (!prepare(hunt, steps, hunt->is_wide, error))
        return false;
    g_autoptr(Contest) contest = probe_contest(hunt);
    g_autoptr(GArray) sightings = g_array_new(FALSE, FALSE, sizeof(Sighting));
    for (guint i = 0; i < steps->len; i++) {
        guint step = g_array_index(steps, guint, i);
        Node *node = &hunt->nodes[step];
        if (node->is_broken || !node->entry)
            continue;
        const Node *twin = twin_of(hunt, node, error_wanted);
        node->repeats += node->has_level;
        if (!twin)
            add_sighting(hunt, contest, sightings, anchor_of(hunt, step), step, (Aim){.enough_error = error_wanted});
        else if (!keep_level(hunt, step, twin->level, twin->error, error))
            return false;
    }
    return run_sightings(hunt, contest, sightings, error);
}

bool probe_screen(Hunt *hunt, guint step, double size, bool *is_level, GError **error)
{
    guint count;
    const guint *parents = hunt->space->ops->parents(hunt->space, step, &count);
    if (count != 1)
        return true;
    g_autoptr(GArray) steps =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(guint)), (guint[]){*parents, step}, 2);
    if (!prepare(hunt, steps, hunt->is_wide, error))
        return false;
    const Node *before = &hunt->nodes[*parents], *after = &hunt->nodes[step];
    if (before->is_broken || after->is_broken || !before->entry || !after->entry)
        return true;
    g_autoptr(Contest) contest = probe_contest(hunt);
    const Pair *pair = contest_pair(contest, before->entry, after->entry, (Aim){.enough_error = size / 8});
    bool ok = contest_run(contest, error);
    *is_level = fabs(pair->estimate.mean) + 2 * pair->estimate.error < size / 2;
    return ok;
}

/* One that plays whole cycles of layouts, however steady the rounds are. */
static Contest *close_contest(const Hunt *hunt, double error_wanted)
{
    Contest *contest = probe_contest(hunt);
    contest->rules.known_spread = MAX(hunt->spread, error_wanted * 1.01);
    return contest;
}

bool probe_size(Hunt *hunt, Shift *shift, double error_wanted, GError **error)
{
    guint top = shift_step(shift);
    g_autoptr(Contest) contest = close_contest(hunt, error_wanted);
    const Pair *pair =
        contest_pair(contest, shift->effect.baseline, shift->effect.candidate, (Aim){.enough_error = error_wanted});
    if (!contest_run(contest, error))
        return false;
    if (pair->is_bound || pair->estimate.error >= shift->error)
        return true;
    shift->size = hunt->direction * pair->estimate.mean;
    shift->error = pair->estimate.error;
    if (top != hunt->last)
        probe_set_level(hunt, top, hunt->nodes[shift->base].level + shift->size, hunt->nodes[top].error);
    return true;
}

bool probe_rest(Hunt *hunt, double error_wanted, GError **error)
{
    Shift *shift = hunt->pivot;
    guint top = shift_step(shift), near = shift->effect.is_bound && hunt->direction < 0 ? top : shift->base;
    Aim aim = {.enough_error = error_wanted};
    g_autoptr(Contest) contest = close_contest(hunt, error_wanted);
    g_autoptr(GArray) sightings = g_array_new(FALSE, FALSE, sizeof(Sighting));
    add_sighting(hunt, contest, sightings, working_end(hunt), near, aim);
    const Pair *after = contest_pair(contest, hunt->nodes[top].entry, hunt->nodes[hunt->last].entry, aim);
    if (!run_sightings(hunt, contest, sightings, error))
        return false;
    const Node *base = &hunt->nodes[shift->base];
    if (shift->effect.is_bound) {
        shift->size = hunt->nodes[top].level - base->level;
        hunt->nodes[hunt->last].error = hunt->nodes[near].error;
        return true;
    }
    probe_set_level(hunt, top, base->level + shift->size, base->error);
    if (shift->is_standing && isfinite(after->ratio) && !after->is_bound)
        probe_set_level(hunt, hunt->last, hunt->nodes[top].level + hunt->direction * after->estimate.mean,
                        hypot(base->error, after->estimate.error));
    return true;
}

bool probe_ends(Hunt *hunt, Verdict *verdict, GError **error)
{
    g_autoptr(Contest) contest = contest_new(hunt->bench, &(Rules){.purpose = "ends", .agreement = AGREE_NOT});
    g_autoptr(GArray) sightings = g_array_new(FALSE, FALSE, sizeof(Sighting));
    add_sighting(hunt, contest, sightings, 0, hunt->last, (Aim){.wants_verdict = true});
    bool ok = contest_run(contest, error) && take_sightings(hunt, sightings, error);
    *verdict = g_array_index(sightings, Sighting, 0).pair->verdict;
    return ok;
}

/* Between two broken steps, once many have been tried, the rest are taken to be broken too. */
static guint8 *find_impassable(const Hunt *hunt)
{
    guint8 *marks = g_new(guint8, hunt->space->count);
    g_autofree double *working = belief_chances_of_working(hunt);
    for (guint i = 0; i <= hunt->last; i++)
        marks[i] = !working[i] && !hunt->nodes[i].has_level;
    return marks;
}

/* `steps` gets `top` and the broken steps that lead to it, in order; `bases` their other parents. */
static void find_bases(const Hunt *hunt, guint top, const guint8 *impassable, GArray *steps, GArray *bases)
{
    g_autofree guint8 *is_reached = g_new0(guint8, top + 1);
    is_reached[top] = 1;
    for (guint i = top + 1; i-- > 0;) {
        if (!is_reached[i])
            continue;
        bool is_passed = i == top || impassable[i];
        g_array_prepend_val(is_passed ? steps : bases, i);
        guint count = 0;
        const guint *parents = is_passed ? hunt->space->ops->parents(hunt->space, i, &count) : NULL;
        for (guint j = 0; j < count; j++)
            is_reached[parents[j]] = 1;
    }
}

static guint first_passable_heir(const Hunt *hunt, guint step, const guint8 *impassable)
{
    g_autofree guint8 *heirs = space_heirs(hunt->space, step);
    while (step < hunt->last && (!heirs[step] || impassable[step]))
        step++;
    return step;
}

/* The good end's own line may have cured what a step outside the range suffers from. */
static guint8 *find_affected(const Hunt *hunt, guint step)
{
    guint8 *affected = space_heirs(hunt->space, step);
    g_autofree guint8 *cured = hunt->space->ops->is_outside && hunt->space->ops->is_outside(hunt->space, step)
                                   ? space_heirs(hunt->space, 0)
                                   : NULL;
    for (guint i = 0; cured && i <= hunt->last; i++)
        affected[i] &= !cured[i];
    return affected;
}

static Shift *add_shift(Hunt *hunt, GArray *steps, guint base, const Pair *pair, bool is_rootless)
{
    guint top = g_array_index(steps, guint, steps->len - 1);
    Shift *shift = g_new(Shift, 1);
    *shift = (Shift){
        .steps = g_array_ref(steps),
        .base = base,
        .effect = effect_of(pair),
        .size =
            pair->is_bound ? hunt->nodes[top].level - hunt->nodes[base].level : hunt->direction * pair->estimate.mean,
        .error = pair->estimate.error,
        .is_rootless = is_rootless,
        .is_placement = pair->as_linked != 0,
        .affected = find_affected(hunt, top),
    };
    shift->is_standing = shift->affected[hunt->last];
    g_ptr_array_add(hunt->trail->shifts, shift);
    if (top != hunt->last)
        probe_set_level(hunt, top, hunt->nodes[base].level + shift->size, hunt->nodes[base].error);
    return shift;
}

/* Where both sides of a merge have changed, it differs from every parent and is still innocent. So what the other
 * parents may bring to `base` is hunted first, and a merge is cleared if the shifts on their side are most of `size`.
 */
static void excuse_merge(Hunt *hunt, guint top, const GArray *bases, guint base, double size,
                         Confirmation *confirmation)
{
    if ((hunt_explained(hunt, top) - hunt_explained(hunt, base)) / size > 0.5) {
        confirmation->outcome = CONFIRM_CLEARED;
        return;
    }
    for (guint i = 0; i < bases->len; i++) {
        guint other = g_array_index(bases, guint, i);
        if (other != base && hunt_unexplained(hunt, other) / size > 0.5) {
            confirmation->outcome = CONFIRM_PUT_OFF;
            hunt->sign = copysign(1, size);
            hunt->low = 0;
            hunt->high = fabs(hunt_unexplained(hunt, other));
        }
    }
}

/* A merge is guilty only if it differs from every parent, and then by the least of those differences. */
static void conclude(Hunt *hunt, const Contest *contest, GArray *steps, const GArray *bases, bool is_rootless,
                     Confirmation *confirmation)
{
    guint nearest = 0;
    bool is_cleared = false, is_unsure = false;
    const Pair *const *pairs = (const Pair *const *)contest->pairs->pdata;
    for (guint i = 0; i < bases->len; i++) {
        bool is_changed =
            pairs[i]->verdict == VERDICT_SLOWER || pairs[i]->verdict == VERDICT_FASTER || pairs[i]->as_linked;
        is_cleared |= is_changed ? pairs[i]->estimate.mean * pairs[0]->estimate.mean < 0 : pairs[i]->is_settled;
        is_unsure |= !is_changed;
        if (fabs(pairs[i]->estimate.mean) < fabs(pairs[nearest]->estimate.mean))
            nearest = i;
    }
    *confirmation = (Confirmation){is_cleared ? CONFIRM_CLEARED : is_unsure ? CONFIRM_UNSURE : CONFIRM_SHIFT, NULL};
    guint top = g_array_index(steps, guint, steps->len - 1), base = g_array_index(bases, guint, nearest);
    if (confirmation->outcome == CONFIRM_SHIFT && bases->len > 1)
        excuse_merge(hunt, top, bases, base, hunt->direction * pairs[nearest]->estimate.mean, confirmation);
    if (confirmation->outcome == CONFIRM_SHIFT)
        confirmation->shift = add_shift(hunt, steps, base, pairs[nearest], is_rootless);
    for (guint i = 0; confirmation->outcome != CONFIRM_UNSURE && i < steps->len; i++)
        hunt->nodes[g_array_index(steps, guint, i)].doubt *= confirmation->shift                        ? 0
                                                             : confirmation->outcome == CONFIRM_PUT_OFF ? 0.1
                                                                                                        : 1e-3;
}

static bool is_any_broken(const Hunt *hunt, const GArray *steps)
{
    for (guint i = 0; i < steps->len; i++)
        if (hunt->nodes[g_array_index(steps, guint, i)].is_broken)
            return true;
    return false;
}

bool probe_confirm(Hunt *hunt, guint step, double size, Confirmation *confirmation, GError **error)
{
    g_autofree guint8 *impassable = find_impassable(hunt);
    guint top = first_passable_heir(hunt, step, impassable);
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GArray) bases = g_array_new(FALSE, FALSE, sizeof(guint));
    find_bases(hunt, top, impassable, steps, bases);
    bool is_rootless = !bases->len;
    if (is_rootless)
        g_array_append_vals(bases, (guint[]){0}, 1);
    g_autoptr(GArray) all = g_array_append_val(g_array_copy(bases), top);
    *confirmation = (Confirmation){CONFIRM_BROKEN, NULL};
    if (!prepare(hunt, all, true, error))
        return false;
    if (is_any_broken(hunt, all))
        return true;

    g_autoptr(Contest) contest = contest_new(hunt->bench, &(Rules){.purpose = "confirm", .agreement = AGREE_NOT});
    g_autoptr(GArray) sightings = g_array_new(FALSE, FALSE, sizeof(Sighting));
    for (guint i = 0; i < bases->len; i++)
        contest_pair(contest, hunt->nodes[g_array_index(bases, guint, i)].entry, hunt->nodes[top].entry,
                     (Aim){.wants_verdict = true, .indifference = MIN(size, 1) / 2});
    for (guint i = 0; i < all->len; i++)
        add_sighting(hunt, contest, sightings, anchor_of(hunt, g_array_index(all, guint, i)),
                     g_array_index(all, guint, i), ASIDE);
    if (!contest_run(contest, error) || !take_sightings(hunt, sightings, error))
        return false;
    if (!is_any_broken(hunt, all))
        conclude(hunt, contest, steps, bases, is_rootless, confirmation);
    return true;
}
