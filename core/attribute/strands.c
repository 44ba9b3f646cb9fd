#include "core/attribute/strands.h"

#include "core/attribute/editions.h"
#include "core/measure/estimate.h"

#include <math.h>

static int by_place(const void *a, const void *b)
{
    guint x = ((const Trace *)a)->place, y = ((const Trace *)b)->place;
    return (x > y) - (x < y);
}

static void strand_free(Strand *strand)
{
    g_array_unref(strand->knots);
    g_free(strand);
}

/* Neighbouring timings mostly share a strand, so the search starts from the newest. */
static Strand *find_strand(const GPtrArray *strands, const Trace *trace, guint anchor)
{
    for (guint i = strands->len; i-- > 0;) {
        Strand *strand = strands->pdata[i];
        if (strand->setting == trace->setting && strand->edition == trace->edition && strand->anchor == anchor)
            return strand;
    }
    return NULL;
}

static Strand *strand_for(GPtrArray *strands, const Trace *trace, guint anchor)
{
    Strand *strand = find_strand(strands, trace, anchor);
    if (strand)
        return strand;
    strand = g_new(Strand, 1);
    *strand = (Strand){trace->setting, trace->edition, anchor, g_array_new(FALSE, FALSE, sizeof(Knot)), 0, 1};
    g_ptr_array_add(strands, strand);
    return strand;
}

static void tie(Strand *strand, const Trace *trace)
{
    Knot knot = {trace, strand->anchor ? log((double)trace->ratio_to_anchor) : value_level(trace->value), 0};
    g_array_append_val(strand->knots, knot);
}

static void sort_into_strands(GPtrArray *strands, const GArray *traces)
{
    const Trace *first = (const Trace *)traces->data, *end = first + traces->len;
    g_autoptr(GPtrArray) raw = g_ptr_array_new();
    for (const Trace *trace = first; trace != end; trace++)
        if (!trace->failure && trace->anchor)
            tie(strand_for(strands, trace, trace->anchor), trace);
        else if (!trace->failure)
            strand_for(raw, trace, 0);
    for (const Trace *trace = first; trace != end; trace++) {
        Strand *strand = trace->failure ? NULL : find_strand(raw, trace, 0);
        if (strand)
            tie(strand, trace);
    }
    g_ptr_array_extend(strands, raw, NULL, NULL);
}

static int by_level(const void *a, const void *b)
{
    double x = ((const Knot *)a)->level, y = ((const Knot *)b)->level;
    return (x > y) - (x < y);
}

/* Of the timings of one commit, the middle one. Older ones of another program were made with other kernel files. */
static Knot middle_knot(Knot *knots, guint count)
{
    guint32 program = knots[count - 1].trace->program;
    guint kept = 0;
    for (guint i = 0; i < count; i++)
        if (knots[i].trace->program == program)
            knots[kept++] = knots[i];
    if (kept > 1)
        qsort(knots, kept, sizeof *knots, by_level);
    return knots[(kept - 1) / 2];
}

/* Leaves one knot for each commit, and links each to its ancestor. */
static void straighten(const History *history, Strand *strand)
{
    Knot *knots = (Knot *)strand->knots->data;
    guint count = 0;
    for (guint from = 0, to = 0; from < strand->knots->len; from = to) {
        while (to < strand->knots->len && knots[to].trace->place == knots[from].trace->place)
            to++;
        knots[count++] = middle_knot(knots + from, to - from);
    }
    g_array_set_size(strand->knots, count);
    g_autofree guint *places = g_new(guint, count);
    g_autofree guint *previous = g_new(guint, count);
    for (guint i = 0; i < count; i++)
        places[i] = knots[i].trace->place;
    strand->last = lineage_chain(history->lineage, places, count, previous);
    for (guint i = 0; i < count; i++)
        knots[i].previous = previous[i];
}

static int most_telling_first(const void *a, const void *b)
{
    const Strand *x = *(Strand *const *)a, *y = *(Strand *const *)b;
    if (x->edition != y->edition)
        return x->edition > y->edition ? -1 : 1;
    if (!x->anchor != !y->anchor)
        return x->anchor ? -1 : 1;
    if (x->knots->len != y->knots->len)
        return x->knots->len > y->knots->len ? -1 : 1;
    return (x->setting < y->setting) - (x->setting > y->setting);
}

/* What is shown for a commit, and where it came from. */
typedef struct {
    const Trace *trace;
    const Strand *strand; /* NULL for a failure */
    double value;
    guint family; /* the first anchor of those that are tied together by commits that they share */
} Slot;

/* `slots` has an entry at the index of each commit's first trace. */
static Slot *slot_of(Slot *slots, const GArray *traces, const Trace *trace)
{
    const Trace *first = (const Trace *)traces->data;
    size_t low = 0, high = trace - first;
    if (!high || trace[-1].place != trace->place)
        return &slots[high];
    while (low < high)
        if (first[(low + high) / 2].place < trace->place)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return &slots[low];
}

/* Sets the scale so that it meets a strand that is shown already, or else to the anchor's usual value. */
static guint scale_strand(Strand *strand, Slot *slots, const GArray *traces)
{
    double usual[31];
    guint count = strand->knots->len, taken = MIN(count, G_N_ELEMENTS(usual));
    const Knot *knots = (const Knot *)strand->knots->data;
    for (guint i = 0; i < count; i++) {
        const Slot *slot = slot_of(slots, traces, knots[i].trace);
        if (slot->strand && slot->strand->setting == strand->setting && slot->strand->edition == strand->edition) {
            strand->scale = slot->value / exp(knots[i].level);
            return slot->family;
        }
    }
    for (guint i = 0; i < taken; i++) {
        const Trace *trace = knots[(size_t)i * count / taken].trace;
        usual[i] = trace->value / trace->ratio_to_anchor;
    }
    strand->scale = median_of(usual, taken);
    return strand->anchor;
}

/* Where a newer edition of the benchmark was timed on both sides, an older one's values would only zigzag. */
static void hide_superseded(Slot *slots, guint count)
{
    g_autofree guint *newest_before = g_new(guint, count);
    for (guint i = 0, newest = 0; i < count; i++)
        newest_before[i] = newest = MAX(newest, slots[i].strand ? slots[i].strand->edition : 0);
    for (guint i = count, newest = 0; i-- > 0;) {
        newest = MAX(newest, slots[i].strand ? slots[i].strand->edition : 0);
        if (slots[i].strand && slots[i].strand->edition < MIN(newest, newest_before[i]))
            slots[i] = (Slot){0};
    }
}

static void fill_slots(const GPtrArray *strands, Slot *slots, const GArray *traces)
{
    for (guint i = 0; i < strands->len; i++) {
        Strand *strand = strands->pdata[i];
        guint family = strand->anchor ? scale_strand(strand, slots, traces) : 0;
        for (guint k = 0; k < strand->knots->len; k++) {
            const Trace *trace = g_array_index(strand->knots, Knot, k).trace;
            Slot *slot = slot_of(slots, traces, trace);
            if (!slot->strand)
                *slot = (Slot){trace, strand, family ? strand->scale * trace->ratio_to_anchor : trace->value, family};
        }
    }
    for (guint i = 0; i < traces->len; i++) {
        const Trace *trace = &g_array_index(traces, Trace, i);
        Slot *slot = trace->failure ? slot_of(slots, traces, trace) : NULL;
        if (slot && !slot->strand)
            *slot = (Slot){.trace = trace, .value = NAN};
    }
}

static const ArchiveSeries *setting_of(const History *history, guint index)
{
    return &g_array_index(history->settings, ArchiveSeries, index);
}

/* Runs that take turns with two compilers would otherwise give a switch at every commit. */
static void add_switch(HistorySeries *series, HistorySwitch change)
{
    for (guint i = 0; i < series->switches->len; i++) {
        const HistorySwitch *known = &g_array_index(series->switches, HistorySwitch, i);
        if (known->from == change.from && known->to == change.to)
            return;
    }
    g_array_append_val(series->switches, change);
}

static void note_setting(const History *history, HistorySeries *series, guint old, const Trace *trace)
{
    const ArchiveSeries *from = setting_of(history, old), *to = setting_of(history, trace->setting);
    if (from->cc_version != to->cc_version)
        add_switch(series, (HistorySwitch){SWITCH_COMPILER, trace->place, from->cc_version, to->cc_version});
    else if (from->target_meaning != to->target_meaning)
        add_switch(series, (HistorySwitch){SWITCH_TARGET, trace->place, from->target_meaning, to->target_meaning});
}

static const char *setup_label(const History *history, const Trace *trace)
{
    g_autofree char *label = trace->setup ? g_strdup_printf("%08x", trace->setup) : g_strdup("");
    return g_string_chunk_insert_const(history->texts, label);
}

static const char *anchor_id(const History *history, guint anchor)
{
    const HistoryCommit *commit = anchor < history->commits->len ? history->commits->pdata[anchor] : NULL;
    return commit ? commit->line.id : "";
}

static void note_switches(const History *history, HistorySeries *series, const Slot *slots, const GArray *traces)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const Slot *last = NULL, *last_anchored = NULL;
    for (guint i = 0; i < traces->len; i++) {
        const Slot *slot = &slots[i];
        if (!slot->strand)
            continue;
        if (last && last->trace->setting != slot->trace->setting)
            note_setting(history, series, last->trace->setting, slot->trace);
        if (last && last->trace->edition != slot->trace->edition)
            add_switch(series, (HistorySwitch){SWITCH_BENCHMARK, slot->trace->place, setup_label(history, last->trace),
                                               setup_label(history, slot->trace)});
        if (last_anchored && slot->family && last_anchored->family != slot->family &&
            last_anchored->trace->anchor != slot->trace->anchor)
            add_switch(series, (HistorySwitch){SWITCH_ANCHOR, slot->trace->place,
                                               anchor_id(history, last_anchored->trace->anchor),
                                               anchor_id(history, slot->trace->anchor)});
        if (!last || last->trace->setting != slot->trace->setting)
            g_hash_table_add(seen, GUINT_TO_POINTER(slot->trace->setting));
        /* A commit may have been timed again in a new way, which its point does not show. */
        for (const Trace *other = &g_array_index(traces, Trace, i);
             other != (Trace *)traces->data + traces->len && other->place == slot->trace->place; other++)
            if (other->setting > slot->trace->setting && !other->failure &&
                g_hash_table_add(seen, GUINT_TO_POINTER(other->setting)))
                note_setting(history, series, slot->trace->setting, other);
        last = slot;
        last_anchored = slot->family ? slot : last_anchored;
    }
}

static void mark_asides(const History *history, GArray *points)
{
    g_autofree guint *places = g_new(guint, points->len);
    g_autofree guint *previous = g_new(guint, points->len);
    for (guint i = 0; i < points->len; i++)
        places[i] = g_array_index(points, HistoryPoint, i).place;
    for (guint i = lineage_chain(history->lineage, places, points->len, previous); i != LINEAGE_NOWHERE;
         i = previous[i])
        g_array_index(points, HistoryPoint, i).is_aside = false;
}

static void add_points(const History *history, HistorySeries *series, const Slot *slots, guint count)
{
    for (const Slot *slot = slots; slot != slots + count; slot++) {
        const Trace *trace = slot->trace;
        if (!trace)
            continue;
        double scale = slot->family ? slot->value / trace->value : 1;
        HistoryPoint point = {setting_of(history, trace->setting),
                              slot->value,
                              (float)(trace->low * scale),
                              (float)(trace->high * scale),
                              slot->family ? trace->ratio_to_anchor : NAN,
                              trace->place,
                              trace->failure,
                              true};
        g_array_append_val(series->points, point);
    }
    if (series->points->len)
        mark_asides(history, series->points);
}

GPtrArray *strands_weave(const History *history, HistorySeries *series, GArray *traces)
{
    GPtrArray *strands = g_ptr_array_new_with_free_func((GDestroyNotify)strand_free);
    editions_number(traces);
    g_array_sort(traces, by_place);
    sort_into_strands(strands, traces);
    for (guint i = 0; i < strands->len; i++)
        straighten(history, strands->pdata[i]);
    g_ptr_array_sort(strands, most_telling_first);
    g_autofree Slot *slots = g_new0(Slot, traces->len);
    fill_slots(strands, slots, traces);
    hide_superseded(slots, traces->len);
    add_points(history, series, slots, traces->len);
    note_switches(history, series, slots, traces);
    return strands;
}
