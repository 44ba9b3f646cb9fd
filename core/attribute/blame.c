#include "core/attribute/blame.h"

#include "core/attribute/steps.h"
#include "core/measure/estimate.h"

#include <math.h>

typedef struct {
    HistoryStep step;
    const Strand *strand; /* NULL for a duel's */
} Lead;

typedef struct {
    const History *history;
    const HistorySeries *series;
    double least;
    GArray *leads;
} Blame;

/* The knots that one observation stands for: twins share a measurement. */
typedef struct {
    const Knot *first, *last;
} Span;

static bool is_twin(const Knot *a, const Knot *b)
{
    return a->trace->program && a->trace->program == b->trace->program && a->trace->anchor && a->level == b->level;
}

static GArray *spans_of(const Strand *strand)
{
    g_autoptr(GPtrArray) line = g_ptr_array_sized_new(strand->knots->len);
    for (guint i = strand->last; i != LINEAGE_NOWHERE; i = g_array_index(strand->knots, Knot, i).previous)
        g_ptr_array_add(line, &g_array_index(strand->knots, Knot, i));
    GArray *spans = g_array_sized_new(FALSE, FALSE, sizeof(Span), line->len);
    for (guint i = line->len; i-- > 0;) {
        const Knot *knot = line->pdata[i];
        if (i + 1 < line->len && is_twin(line->pdata[i + 1], knot))
            g_array_index(spans, Span, spans->len - 1).last = knot;
        else
            g_array_append_vals(spans, &(Span){knot, knot}, 1);
    }
    return spans;
}

/* A program that was timed against the anchor and lasted for several commits is no accident, nor is the anchor. */
static Observation observe(const Blame *blame, const Strand *strand, const Span *span)
{
    const double WIDTH_IN_ERRORS = 2 * 2.6;
    const Trace *trace = span->first->trace;
    double error = log((double)trace->high / trace->low) / WIDTH_IN_ERRORS;
    bool is_anchor = history_commit(blame->history, trace->place)->id == strand->anchor;
    return (Observation){span->first->level, isfinite(error) ? error : 0, trace->program,
                         strand->anchor && (span->first != span->last || is_anchor)};
}

static GArray *exact_jumps(const Observation *observations, guint count, double least)
{
    GArray *jumps = g_array_new(FALSE, FALSE, sizeof(Jump));
    for (guint i = 1; i < count; i++) {
        const Observation *before = &observations[i - 1], *after = &observations[i];
        if (fabs(after->level - before->level) > least && (!after->program || after->program != before->program))
            g_array_append_vals(jumps, &(Jump){i, i, i, before->level, after->level - before->level, 0}, 1);
    }
    return jumps;
}

static int falling(const void *a, const void *b)
{
    return (*(const guint *)a < *(const guint *)b) - (*(const guint *)a > *(const guint *)b);
}

/* The latest knot among the candidates for a step to `after` that shows the same jump from its own ancestor. */
static const Knot *find_echo(const Blame *blame, const Strand *strand, const Knot *after, const Jump *jump)
{
    const Knot *knots = (const Knot *)strand->knots->data;
    g_autoptr(GArray) between =
        lineage_between(blame->history->lineage, knots[after->previous].trace->place, after->trace->place);
    /* Tight, so that one of a branch's two slowdowns does not answer for both. */
    double slack = CLAMP(5 * jump->noise, fabs(jump->size) / 10, fabs(jump->size) / 3);
    for (const Knot *knot = after; between && between->len > 1 && knot != knots;) {
        knot--;
        const Knot *before = knot->previous == LINEAGE_NOWHERE ? NULL : &knots[knot->previous];
        if (before && fabs(knot->level - before->level - jump->size) < slack &&
            (!knot->trace->program || knot->trace->program != before->trace->program) &&
            bsearch(&knot->trace->place, between->data, between->len, sizeof(guint), falling))
            return knot;
    }
    return NULL;
}

/* A clear step that comes with a merge may show on the branch that was merged, and on one merged into that. */
static void follow_merges(const Blame *blame, const Strand *strand, const Knot *after, const Jump *jump,
                          HistoryStep *step)
{
    while (fabs(jump->size) >= 6 * jump->noise && (after = find_echo(blame, strand, after, jump))) {
        step->from = g_array_index(strand->knots, Knot, after->previous).trace->place;
        step->to = after->trace->place;
        if (jump->earliest == jump->latest) {
            step->good = step->from;
            step->bad = step->to;
        }
    }
}

static void add_lead(Blame *blame, const Strand *strand, HistoryStep step)
{
    g_autoptr(GArray) between = lineage_between(blame->history->lineage, step.from, step.to);
    step.series = blame->series;
    step.candidates = between ? between->len : 0;
    if (between)
        g_array_append_vals(blame->leads, &(Lead){step, strand}, 1);
}

static void search_strand(Blame *blame, const Strand *strand)
{
    g_autoptr(GArray) line = spans_of(strand);
    const Span *spans = (const Span *)line->data;
    g_autofree Observation *observations = g_new(Observation, line->len);
    for (guint i = 0; i < line->len; i++)
        observations[i] = observe(blame, strand, &spans[i]);
    Metric metric = blame->series->metric;
    bool is_steady = strand->anchor || metric == METRIC_MEMORY || metric == METRIC_INSTRUCTIONS;
    g_autoptr(GArray) jumps = metric_is_exact(metric)
                                  ? exact_jumps(observations, line->len, blame->least)
                                  : steps_find(observations, line->len, &(JumpRules){blame->least, is_steady});
    for (guint i = 0; i < jumps->len; i++) {
        const Jump *jump = &g_array_index(jumps, Jump, i);
        HistoryStep step = {
            .setting = &g_array_index(blame->history->settings, ArchiveSeries, strand->setting),
            .basis = metric_is_exact(metric) ? BASIS_EXACT
                     : strand->anchor        ? BASIS_ANCHOR
                                             : BASIS_RAW,
            .from = spans[jump->at - 1].last->trace->place,
            .to = spans[jump->at].first->trace->place,
            .good = spans[jump->earliest - 1].last->trace->place,
            .bad = spans[jump->latest].first->trace->place,
            .ratio = exp(jump->size),
            .before = strand->scale * exp(jump->before),
            .after = strand->scale * exp(jump->before + jump->size),
        };
        if (step.basis == BASIS_EXACT) {
            step.before = spans[jump->at - 1].last->trace->value;
            step.after = spans[jump->at].first->trace->value;
        }
        follow_merges(blame, strand, spans[jump->at].first, jump, &step);
        add_lead(blame, strand, step);
    }
}

/* A duel as a step from the earlier commit to the later; `to` is nowhere unless the graph has both. */
static HistoryStep step_of_duel(const Blame *blame, const ArchiveDuel *duel)
{
    const History *history = blame->history;
    const Descendant *a = history->commits->pdata[duel->baseline], *b = history->commits->pdata[duel->candidate];
    bool is_forward = a->place < b->place;
    HistoryStep step = {
        .setting = &g_array_index(history->settings, ArchiveSeries, duel->series),
        .basis = BASIS_DUEL,
        .from = MIN(a->place, b->place),
        .to = a->is_dated || b->is_dated ? LINEAGE_NOWHERE : MAX(a->place, b->place),
        .ratio = is_forward ? duel->ratio : 1 / duel->ratio,
        .before = is_forward ? duel->before : duel->after,
        .after = is_forward ? duel->after : duel->before,
    };
    step.good = step.from;
    step.bad = step.to;
    return step;
}

/* Fresh rounds of the same two commits overrule what the stored times suggest. */
static void drop_refuted(Blame *blame, const HistoryStep *duel)
{
    for (guint i = blame->leads->len; i-- > 0;) {
        const Lead *lead = &g_array_index(blame->leads, Lead, i);
        const HistoryStep *step = &lead->step;
        bool is_same_pair =
            (step->from == duel->from && step->to == duel->to) || (step->good == duel->from && step->bad == duel->to);
        if (lead->strand && is_same_pair && step->setting == duel->setting && log(duel->ratio) / log(step->ratio) < 0.3)
            g_array_remove_index(blame->leads, i);
    }
}

static void weigh_duels(Blame *blame, const GArray *duels)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint i = 0; i < duels->len; i++) {
        const ArchiveDuel *duel = &g_array_index(duels, ArchiveDuel, i);
        HistoryStep step = step_of_duel(blame, duel);
        gint64 pair = (gint64)step.from * G_MAXINT32 + step.to;
        if (step.to == LINEAGE_NOWHERE || !g_hash_table_add(seen, g_memdup2(&pair, sizeof pair)))
            continue;
        drop_refuted(blame, &step);
        if (!duel->is_same && fabs(log(step.ratio)) > blame->least)
            add_lead(blame, NULL, step);
    }
}

/* Where anchors cover both sides, they have the say. */
static bool is_anchored_around(const GPtrArray *strands, const Lead *lead)
{
    bool is_before = false, is_after = false;
    for (guint i = 0; i < strands->len; i++) {
        const Strand *strand = strands->pdata[i];
        if (!strand->anchor || strand->setting != lead->strand->setting || strand->edition != lead->strand->edition)
            continue;
        is_before |= g_array_index(strand->knots, Knot, 0).trace->place <= lead->step.from;
        is_after |= g_array_index(strand->knots, Knot, strand->knots->len - 1).trace->place >= lead->step.to;
    }
    return is_before && is_after;
}

/* Programs that did not change, and yet moved with it, show that the machine did. */
static bool ask_witnesses(const Blame *blame, Archive *archive, const HistoryStep *step, bool *is_drift, GError **error)
{
    g_autoptr(GArray) ratios =
        archive_witnesses(archive, step->setting->id, history_commit(blame->history, step->from)->id,
                          history_commit(blame->history, step->to)->id, error);
    *is_drift = ratios && ratios->len && log(median_of((double *)ratios->data, ratios->len)) / log(step->ratio) > 0.5;
    return ratios;
}

static bool drop_drift(Blame *blame, Archive *archive, const GPtrArray *strands, GError **error)
{
    for (guint i = blame->leads->len; i-- > 0;) {
        const Lead *lead = &g_array_index(blame->leads, Lead, i);
        if (lead->step.basis != BASIS_RAW)
            continue;
        bool is_drift = is_anchored_around(strands, lead);
        if (!is_drift && !ask_witnesses(blame, archive, &lead->step, &is_drift, error))
            return false;
        if (is_drift)
            g_array_remove_index(blame->leads, i);
    }
    return true;
}

static int sharpest_first(const void *a, const void *b)
{
    const HistoryStep *x = a, *y = b;
    return x->candidates != y->candidates ? (x->candidates > y->candidates) - (x->candidates < y->candidates)
                                          : (int)y->basis - (int)x->basis;
}

/* Whether `lead` is a wider or weaker view of `kept`. */
static bool repeats(const Lead *lead, const Lead *kept)
{
    return (!lead->strand || lead->strand != kept->strand) && (lead->step.ratio > 1) == (kept->step.ratio > 1) &&
           (lead->step.to == kept->step.to || (lead->step.good < kept->step.to && kept->step.to <= lead->step.bad));
}

static int in_commit_order(const void *a, const void *b)
{
    const HistoryStep *x = a, *y = b;
    return (x->to > y->to) - (x->to < y->to);
}

static void keep_distinct(GArray *leads, GArray *steps)
{
    g_array_sort(leads, sharpest_first);
    Lead *all = (Lead *)leads->data;
    for (guint i = 0; i < leads->len; i++) {
        guint k = 0;
        while (k < steps->len && !repeats(&all[i], &all[k]))
            k++;
        if (k == steps->len) {
            all[k] = all[i];
            g_array_append_val(steps, all[k].step);
        }
    }
    g_array_sort(steps, in_commit_order);
}

static void mark_undone(GArray *steps)
{
    HistoryStep *all = (HistoryStep *)steps->data;
    for (guint i = 0; i < steps->len; i++) {
        double size = log(all[i].ratio), left = size;
        for (guint later = i + 1; later < steps->len && !all[i].is_undone; later++) {
            left += log(all[later].ratio);
            all[i].is_undone = size > 0 && left < size / 4;
        }
    }
}

bool blame_series(const History *history, Archive *archive, HistorySeries *series, const GPtrArray *strands,
                  const GArray *duels, double threshold, GError **error)
{
    g_autoptr(GArray) leads = g_array_new(FALSE, FALSE, sizeof(Lead));
    Blame blame = {history, series, log1p(threshold), leads};
    for (guint i = 0; i < strands->len; i++)
        search_strand(&blame, strands->pdata[i]);
    if (!drop_drift(&blame, archive, strands, error))
        return false;
    weigh_duels(&blame, duels);
    keep_distinct(leads, series->steps);
    mark_undone(series->steps);
    return true;
}
