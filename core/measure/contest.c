#include "core/measure/contest.h"

#include "core/measure/record.h"
#include "core/measure/results.h"

#include <math.h>

enum { LEAST_DEFAULT_ROUNDS = 20, SHARED_CYCLES = 3, LONE_CYCLES = 4 };

/* The second shows that the first was no chance. */
static size_t exact_rounds(Metric metric)
{
    return metric == METRIC_CODE_SIZE ? 1 : 2;
}

const char *verdict_name(Verdict verdict)
{
    static const char *const NAMES[] = {"inconclusive", "same", "slower", "faster"};
    return NAMES[verdict];
}

static void seat_free(Seat *seat)
{
    g_array_unref(seat->readings);
    g_free(seat->detail);
    g_free(seat);
}

Contest *contest_new(Bench *bench, const Rules *rules)
{
    Contest *contest = g_new(Contest, 1);
    *contest = (Contest){.bench = bench,
                         .rules = *rules,
                         .seats = g_ptr_array_new_with_free_func((GDestroyNotify)seat_free),
                         .pairs = g_ptr_array_new_with_free_func(g_free)};
    contest->rules.alpha = rules->alpha ? rules->alpha : ERROR_RATE;
    return contest;
}

void contest_free(Contest *contest)
{
    g_ptr_array_unref(contest->seats);
    g_ptr_array_unref(contest->pairs);
    g_free(contest);
}

Seat *contest_seat(Contest *contest, Entry *entry)
{
    const Seat *twin = NULL;
    for (guint i = 0; i < contest->seats->len; i++) {
        Seat *seat = contest->seats->pdata[i];
        if (seat->entry == entry)
            return seat;
        if (!contest->rules.is_as_linked && entry_is_same(seat->entry, entry))
            twin = seat->twin;
    }
    Seat *seat = g_new(Seat, 1);
    *seat = (Seat){entry,
                   contest->bench->metric,
                   entry->status,
                   g_strdup(entry->detail),
                   twin ? twin : seat,
                   g_array_new(FALSE, FALSE, sizeof(Reading)),
                   NAN,
                   NAN,
                   NAN,
                   NULL,
                   NAN};
    g_ptr_array_add(contest->seats, seat);
    return seat;
}

Pair *contest_pair(Contest *contest, Entry *baseline, Entry *candidate, Aim aim)
{
    Pair *pair = g_new0(Pair, 1);
    pair->baseline = contest_seat(contest, baseline);
    pair->candidate = contest_seat(contest, candidate);
    pair->aim = aim;
    g_ptr_array_add(contest->pairs, pair);
    return pair;
}

static double reading_of(const Seat *seat, size_t round)
{
    return g_array_index(seat->twin->readings, Reading, round).ns;
}

static double log_ns(const Seat *seat, size_t round)
{
    return !seat ? 0 : log(reading_of(seat, round) == 0 ? METRIC_NONE_AS : reading_of(seat, round));
}

/* A count that can vary, as it does with threads, is treated as a time is. */
static bool is_exact(const Contest *contest, const Seat *seat)
{
    Metric metric = contest->bench->metric;
    if (!metric_is_exact(metric) || contest->rounds != exact_rounds(metric))
        return false;
    return !seat || reading_of(seat, 0) == reading_of(seat, contest->rounds - 1);
}

/* Rounds in one layout are all alike, and are trimmed together. */
static bool is_drawn(const Seat *seat)
{
    for (guint i = 0; seat && i < seat->twin->readings->len; i++)
        if (g_array_index(seat->twin->readings, Reading, i).layout != LAB_AS_LINKED)
            return true;
    return false;
}

/* Of a ratio or, with no baseline, of a time. */
static Estimate estimate_seats(const Contest *contest, const Seat *baseline, const Seat *candidate)
{
    size_t rounds = contest->rounds;
    double known = contest->rules.known_spread;
    g_autofree double *values = g_new(double, rounds);
    for (size_t i = 0; i < rounds; i++)
        values[i] = log_ns(candidate, i) - log_ns(baseline, i);
    if (is_exact(contest, baseline) && is_exact(contest, candidate))
        return (Estimate){values[0], 0, 100, 0};
    if (rounds < LAB_CYCLE)
        return (Estimate){median_of(values, rounds), known ? known : INFINITY, 100, known};
    Estimate estimate = estimate_of(values, rounds, is_drawn(baseline) || is_drawn(candidate) ? LAB_CYCLE : 1);
    /* A few rounds can agree by luck. */
    if (rounds < (size_t)SHARED_CYCLES * LAB_CYCLE)
        estimate.error = MAX(estimate.error, known / sqrt((double)rounds));
    return estimate;
}

static bool has_spent(const Contest *contest, double share)
{
    double budget_s = contest->bench->budget_s;
    if (budget_s)
        return contest->rounds && contest->spent_s >= share * budget_s;
    return contest->spent_s >= share * DEFAULT_BUDGET_S && (double)contest->rounds >= share * LEAST_DEFAULT_ROUNDS;
}

/* Half of the error rate goes to the looks on the way, and half to the one that the budget, not the data, makes last.
 */
static double margin_of(const Contest *contest, const Estimate *estimate)
{
    double share = contest->is_over && has_spent(contest, 1) ? 1 : look_share(contest->rounds / LAB_CYCLE);
    return estimate_margin(estimate, contest->rules.alpha / 2 * share);
}

/* The smaller an effect, the more layouts and moments it must have shown in. The last look asks for less, and so
 * do rounds that are slow enough to span many moments each. */
static size_t cycles_needed(const Contest *contest, double size)
{
    if (contest->is_over || contest->spent_s > DEFAULT_BUDGET_S)
        return size > log(1.15) ? 2 : 4;
    return size > log(1.5) ? SHARED_CYCLES : size > log(1.15) ? 6 : 8;
}

/* A process that was stopped took at least that long; twice its rival's time is beyond any doubt. */
static void judge_time_out(Pair *pair)
{
    const Seat *a = pair->baseline, *b = pair->candidate;
    double ratio = b->entry->run_s / a->entry->run_s;
    if (a->status == STATUS_OK && b->status == STATUS_TIMED_OUT && ratio > 2)
        *pair = (Pair){a, b, pair->aim, VERDICT_SLOWER, {.mean = log(ratio)}, ratio, ratio, INFINITY, .is_bound = true};
    else if (a->status == STATUS_TIMED_OUT && b->status == STATUS_OK && ratio < 0.5)
        *pair = (Pair){a, b, pair->aim, VERDICT_FASTER, {.mean = log(ratio)}, ratio, 0, ratio, .is_bound = true};
    pair->is_settled = true;
}

/* A project's own link leaves more of the layout fixed than can be drawn. The estimate stays as it was measured. */
static void excuse_placement(const Contest *contest, Pair *pair)
{
    bool has_changed = pair->verdict == VERDICT_SLOWER || pair->verdict == VERDICT_FASTER;
    if (!entry_has_only_moved(pair->baseline->entry, pair->candidate->entry) ||
        !(has_changed || (contest->is_over && pair->verdict == VERDICT_INCONCLUSIVE)))
        return;
    pair->as_linked = has_changed ? pair->ratio : 0;
    pair->verdict = VERDICT_SAME;
    pair->ratio = pair->low = pair->high = 1;
}

static void judge(const Contest *contest, Pair *pair)
{
    const Seat *a = pair->baseline, *b = pair->candidate;
    *pair = (Pair){a, b, pair->aim, .estimate = {.error = INFINITY}, .ratio = NAN, .low = NAN, .high = NAN};
    if (a->status != STATUS_OK || b->status != STATUS_OK)
        judge_time_out(pair);
    else if (a->twin == b->twin)
        *pair = (Pair){a, b, pair->aim, VERDICT_SAME, {.mean = 0}, 1, 1, 1, .is_identical = true, .is_settled = true};
    if (pair->is_settled || !contest->rounds)
        return;

    Estimate estimate = pair->estimate = estimate_seats(contest, a, b);
    double margin = margin_of(contest, &estimate), size = fabs(estimate.mean),
           least = log1p(bench_threshold(contest->bench, b->entry));
    size_t cycles = contest->rounds / LAB_CYCLE;
    pair->ratio = exp(estimate.mean);
    pair->low = exp(estimate.mean - margin);
    pair->high = exp(estimate.mean + margin);
    if (is_exact(contest, a) && is_exact(contest, b)) {
        pair->verdict = size <= least ? VERDICT_SAME : estimate.mean > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
        pair->is_settled = true;
        return;
    }
    if (cycles >= cycles_needed(contest, size) && size > margin && size > least)
        pair->verdict = estimate.mean > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    else if (cycles >= cycles_needed(contest, size) && size + margin <= least)
        pair->verdict = VERDICT_SAME;
    /* A large change is clear long before its size is, and a few more cycles tell that too. */
    bool is_sized = margin <= size / 4 || cycles >= cycles_needed(contest, 0);
    pair->is_settled =
        (pair->aim.wants_verdict && pair->verdict != VERDICT_INCONCLUSIVE && is_sized) ||
        (cycles >= cycles_needed(contest, pair->aim.indifference) && size + margin < pair->aim.indifference) ||
        (pair->aim.enough_error && estimate.error <= pair->aim.enough_error &&
         (!pair->aim.wants_verdict || cycles >= cycles_needed(contest, size)));
    excuse_placement(contest, pair);
}

Pair contest_compare(const Contest *contest, const Seat *baseline, const Seat *candidate)
{
    Pair pair = {.baseline = baseline, .candidate = candidate};
    judge(contest, &pair);
    return pair;
}

/* Whether every pair is settled. */
static bool judge_all(Contest *contest)
{
    bool is_settled = true;
    for (guint i = 0; i < contest->pairs->len; i++) {
        judge(contest, contest->pairs->pdata[i]);
        is_settled &= ((Pair *)contest->pairs->pdata[i])->is_settled;
    }
    return is_settled;
}

static bool is_playing(const Seat *seat)
{
    return seat->twin == seat && seat->status == STATUS_OK;
}

/* Where the gap to be told is far beyond a round's spread, one layout does; and one round, if rounds are slow. */
static size_t choose_layouts(const Contest *contest, int *layouts)
{
    bool is_quick = contest->rules.known_spread && !contest->rounds;
    double round_s = 0;
    for (guint i = 0; i < contest->pairs->len; i++) {
        const Pair *pair = contest->pairs->pdata[i];
        is_quick &= !pair->aim.wants_verdict && contest->rules.known_spread <= pair->aim.enough_error;
        round_s = MAX(round_s, pair->candidate->entry->run_s);
    }
    /* Big effects are settled within the first family, which saves links; from then on each cycle has its own. */
    int cycle = (int)(contest->rounds / LAB_CYCLE), family = MAX(cycle - (SHARED_CYCLES - 1), 0);
    if (contest->rules.known_spread || contest->rules.spares_links)
        family %= 4;
    for (int i = 0; i < LAB_CYCLE; i++)
        layouts[i] = contest->rules.is_as_linked ? LAB_AS_LINKED : is_quick ? 0 : family * LAB_CYCLE + i;
    if (!contest->rounds && metric_is_exact(contest->bench->metric))
        return exact_rounds(contest->bench->metric);
    return !is_quick ? LAB_CYCLE : round_s > 0.1 ? 1 : 3;
}

static bool play_cycle(Contest *contest, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (guint i = 0; i < contest->seats->len; i++)
        if (is_playing(contest->seats->pdata[i]))
            g_ptr_array_add(entries, ((Seat *)contest->seats->pdata[i])->entry);
    int layouts[LAB_CYCLE];
    size_t rounds = choose_layouts(contest, layouts);
    g_autofree Reading *readings = g_new0(Reading, rounds * entries->len);
    Lab *lab = contest->bench->lab;
    double before_s = lab->timing_s;
    if (entries->len && !lab->ops->play(lab, (Entry **)entries->pdata, entries->len, layouts, rounds, readings, error))
        return false;
    contest->spent_s += lab->timing_s - before_s;
    contest->rounds += rounds;
    for (guint i = 0, player = 0; i < contest->seats->len; i++) {
        Seat *seat = contest->seats->pdata[i];
        for (size_t round = 0; is_playing(seat) && round < rounds; round++)
            g_array_append_val(seat->readings, readings[round * entries->len + player]);
        player += is_playing(seat);
        if (seat->status == STATUS_OK && seat->twin->entry->status != STATUS_OK) {
            seat->status = seat->twin->entry->status;
            point_set(&seat->detail, seat->twin->entry->detail);
        }
    }
    return true;
}

static bool is_settled(Contest *contest)
{
    bool is_anyone_playing = false;
    for (guint i = 0; i < contest->seats->len; i++)
        is_anyone_playing |= is_playing(contest->seats->pdata[i]) && !is_exact(contest, contest->seats->pdata[i]);

    return judge_all(contest) &&
           (!contest->rules.wants_times || !is_anyone_playing || contest->rounds >= (size_t)LONE_CYCLES * LAB_CYCLE);
}

static void time_seats(Contest *contest)
{
    for (guint i = 0; contest->rounds && i < contest->seats->len; i++) {
        Seat *seat = contest->seats->pdata[i];
        if (seat->status != STATUS_OK)
            continue;
        Estimate estimate = estimate_seats(contest, NULL, seat);
        double margin = estimate_margin(&estimate, ERROR_RATE);
        seat->ns = exp(estimate.mean);
        seat->low_ns = exp(estimate.mean - margin);
        seat->high_ns = exp(estimate.mean + margin);
        if (is_exact(contest, seat))
            seat->ns = seat->low_ns = seat->high_ns = reading_of(seat, 0);
        if (seat->anchor && seat->anchor->status == STATUS_OK)
            seat->ratio_to_anchor = contest_compare(contest, seat->anchor, seat).ratio;
        if (contest->bench->timed)
            g_hash_table_add(contest->bench->timed, g_strdup(seat->entry->identity.hex));
    }
}

bool contests_end(Contest *const *contests, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++) {
        bool is_clear = judge_all(contests[i]);
        contests[i]->is_over = true;
        if (!is_clear)
            judge_all(contests[i]);
        time_seats(contests[i]);
    }
    return record_contests(contests, count, error);
}

bool contest_end(Contest *contest, GError **error)
{
    return contest->is_over || contests_end(&contest, 1, error);
}

bool contest_play(Contest *contest, double share, GError **error)
{
    if (!contest->rounds && !contest->is_over)
        results_check(contest);
    while (!contest->is_over && !is_settled(contest)) {
        if (has_spent(contest, share))
            return share < 1 || contest_end(contest, error);
        size_t next = look_after(contest->rounds / LAB_CYCLE) * LAB_CYCLE;
        do {
            if (!play_cycle(contest, error)) {
                if (contest->rounds)
                    contest_end(contest, NULL);
                return false;
            }
        } while (contest->rounds >= LAB_CYCLE && contest->rounds < next && !has_spent(contest, 1));
    }
    return contest_end(contest, error);
}

bool contest_run(Contest *contest, GError **error)
{
    return contest_play(contest, 1, error);
}

bool pair_is_undecided(const Pair *pair)
{
    return pair->verdict == VERDICT_INCONCLUSIVE && pair->baseline->status != STATUS_UNSUPPORTED &&
           pair->candidate->status != STATUS_UNSUPPORTED;
}

bool pair_may_be_placement(const Pair *pair)
{
    const Entry *a = pair->baseline->entry, *b = pair->candidate->entry;
    return (pair->verdict == VERDICT_SLOWER || pair->verdict == VERDICT_FASTER) &&
           (a->is_as_linked || b->is_as_linked) && fabs(pair->estimate.mean) < log(LAB_PLACEMENT_RATIO);
}

bool seat_is_empty(const Seat *seat)
{
    return seat->ns < 1.5 * seat->entry->empty_loop_ns;
}
