#include "cmd/view/evidence.h"

#include "cmd/view/terminal.h"
#include "core/explain/loop_rules.h"
#include "probes/text.h"

#include <math.h>

enum { MOST_ROWS = 6, MOST_VERBOSE_ROWS = 30 };
static const double LEAST_ROW_SHARE = 0.02;

char *evidence_headline(const Explanation *explanation)
{
    const Pair *pair = explanation->duel->pair;
    const char *kernel = pair->candidate->entry->point->kernel;
    if (!explanation->a)
        return g_strdup_printf("%s is identical code at A and B, so there is nothing to explain.", kernel);
    g_autofree char *before = format_time(explanation->a->ns), *after = format_time(explanation->b->ns),
                    *change = ratio_words(METRIC_TIME, explanation->ratio),
                    *interval = format_change_interval(pair->low, pair->high);
    if (explanation->is_placement)
        return explanation->ratio == 1
                   ? g_strdup_printf("%s has only moved at B, and takes %s on both sides.", kernel, before)
                   : g_strdup_printf("%s has only moved at B, and as linked is %s: %s → %s", kernel, change, before,
                                     after);
    return g_strdup_printf("%s is %s at B: %s → %s (99%% interval %s)", kernel,
                           pair->verdict == VERDICT_SAME           ? "no slower"
                           : pair->verdict == VERDICT_INCONCLUSIVE ? "not clearly slower"
                                                                   : change,
                           before, after, interval);
}

char *evidence_side(const Explanation *explanation, bool is_b)
{
    const Point *a = explanation->duel->pair->baseline->entry->point,
                *b = explanation->duel->pair->candidate->entry->point;
    unsigned named = 1U << AXIS_SUITE | 1U << AXIS_KERNEL | 1U << AXIS_HOST;
    g_autofree char *revision = revision_label((is_b ? b : a)->revision), *variant = point_variant(is_b ? b : a),
                    *words = point_words(is_b ? b : a, point_differences(a, b) & named);
    return g_strdup_printf("%s%s%s with %s", words, *words ? " at " : "", revision, variant);
}

const char *evidence_excuse(const Explanation *explanation)
{
    bool is_slower = explanation->duel->pair->verdict == VERDICT_SLOWER;
    return is_slower && !explanation->diagnoses->len ? "No known pattern." : NULL;
}

static void sheet_free(Sheet *sheet)
{
    g_ptr_array_unref(sheet->rows);
    g_free(sheet);
}

#define ROW(...) ((const char *[]){__VA_ARGS__, NULL})

static void add_row(Sheet *sheet, const char **cells)
{
    g_ptr_array_add(sheet->rows, g_strdupv((char **)cells));
}

static Sheet *add_sheet(GPtrArray *sheets, const char *title, const char *columns, const char **headings)
{
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){title, columns, g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    add_row(sheet, headings);
    g_ptr_array_add(sheets, sheet);
    return sheet;
}

static void add_cures(Sheet *sheet, const Explanation *explanation)
{
    for (guint i = 0; i < explanation->remedies->len; i++) {
        const Remedy *remedy = &g_array_index(explanation->remedies, Remedy, i);
        g_autofree char *time = format_time(explanation->b->ns * remedy->ratio),
                        *change = ratio_words(METRIC_TIME, remedy->ratio),
                        *results = g_strconcat(remedy->is_checked ? "agree" : "unchecked, as none are declared",
                                               remedy->changes_floats ? "; changes floating-point meaning" : "", NULL);
        add_row(sheet, ROW(remedy->flags, time, change, results));
    }
}

static char *format_part(double ns)
{
    return ns > 0 ? format_time(ns) : g_strdup("-");
}

/* The largest gains, and the largest loss, which is often where the work was before. */
static void add_changes(Sheet *sheet, const ExplanationView *view, const GArray *changes)
{
    double least_ns = LEAST_ROW_SHARE * MAX(view->explanation->a->ns, view->explanation->b->ns);
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        double added_ns = change->b_ns - change->a_ns;
        bool is_loss = i + 2 >= changes->len && added_ns < 0 && change->a_ns >= view->explanation->a->ns / 5;
        bool has_room = sheet->rows->len <= (view->is_verbose ? MOST_VERBOSE_ROWS : MOST_ROWS);
        if (!is_loss && !(has_room && (view->is_verbose || MAX(change->a_ns, change->b_ns) >= least_ns)))
            continue;
        g_autofree char *size = format_part(fabs(added_ns)), *before = format_part(change->a_ns),
                        *after = format_part(change->b_ns),
                        *added = g_strconcat(added_ns > 0   ? "+"
                                             : added_ns < 0 ? "-"
                                                            : "",
                                             size, NULL);
        add_row(sheet, ROW(added, before, after, change->name, change->detail));
    }
}

static void add_figure(Sheet *sheet, const char *name, double a, double b)
{
    const double values[] = {a, b};
    char cells[2][32];
    for (int i = 0; i < 2; i++)
        g_snprintf(cells[i], sizeof cells[i], isnan(values[i]) ? "?" : values[i] < 100 ? "%.3g" : "%.0f", values[i]);
    if (a > 0 || b > 0)
        add_row(sheet, ROW(name, cells[0], cells[1]));
}

static void add_figures(Sheet *sheet, const Explanation *explanation)
{
    static const char *const NAMES[] = {"allocations", "bytes allocated", "instructions",
                                        "cycles",      "branch misses",   "cache misses"};
    for (Count count = 0; count < COUNT_KINDS; count++)
        add_figure(sheet, NAMES[count], explanation->a->profile->counts[count], explanation->b->profile->counts[count]);
    g_autofree char *before = growth_order(&explanation->a_growth), *after = growth_order(&explanation->b_growth);
    if (explanation->has_growth)
        add_row(sheet, ROW("time grows as", before, after));
}

const char *evidence_trait(Trait trait)
{
    static const char *const NAMES[TRAIT_COUNT] = {
        [TRAIT_BRANCH] = "branches",  [TRAIT_CHECK] = "checks",   [TRAIT_CALL] = "calls",
        [TRAIT_VECTOR] = "vector",    [TRAIT_FLOAT] = "float",    [TRAIT_FUSED] = "fused",
        [TRAIT_DIVIDE] = "divisions", [TRAIT_SELECT] = "selects", [TRAIT_GATHER] = "gathers",
        [TRAIT_ATOMIC] = "atomics",   [TRAIT_MEMORY] = "memory",  [TRAIT_STACK] = "stack"};
    return NAMES[trait];
}

static void add_mix(Sheet *sheet, const Spot *a, const Spot *b)
{
    add_figure(sheet, "instructions", a->steps->len, b->steps->len);
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        if (evidence_trait(trait))
            add_figure(sheet, evidence_trait(trait), a->counts[trait], b->counts[trait]);
    g_autofree char *before = vector_width_words(a->vector_bytes), *after = vector_width_words(b->vector_bytes);
    if (a->vector_bytes || b->vector_bytes)
        add_row(sheet, ROW("vector width", a->vector_bytes ? before : "-", b->vector_bytes ? after : "-"));
}

GPtrArray *evidence_sheets(const ExplanationView *view)
{
    const Explanation *explanation = view->explanation;
    GPtrArray *sheets = g_ptr_array_new_with_free_func((GDestroyNotify)sheet_free);
    if (!explanation->a)
        return sheets;
    Match match = evidence_match(explanation);
    add_cures(add_sheet(sheets, "Cures", "crrl", ROW("add to B", "time", "against B", "results")), explanation);
    add_changes(add_sheet(sheets, "Time by function", "rrrc", ROW("added", "A", "B", "function")), view,
                explanation->functions);
    add_changes(add_sheet(sheets, "Time by line", "rrrcc", ROW("added", "A", "B", "line", "in")), view,
                explanation->lines);
    add_changes(add_sheet(sheets, "Of that, in libraries", "rrrcc", ROW("added", "A", "B", "caller", "callee")), view,
                explanation->libraries);
    add_figures(add_sheet(sheets, "A call", "lrr", ROW("", "A", "B")), explanation);
    if (match.a && match.b)
        add_mix(add_sheet(sheets, "The hot code", "lrr", ROW("", "A", "B")), match.a, match.b);
    for (guint i = sheets->len; i > 0; i--)
        if (((Sheet *)sheets->pdata[i - 1])->rows->len == 1)
            g_ptr_array_remove_index(sheets, i - 1);
    return sheets;
}

static const Spot *hottest_of(const Side *side)
{
    const Spot *spot = side->spots->len ? side->spots->pdata[0] : NULL;
    return spot && spot->ns >= side->ns / 10 && !side->profile->is_interpreted ? spot : NULL;
}

Match evidence_match(const Explanation *explanation)
{
    if (!explanation->a)
        return (Match){0};
    bool has_match = explanation->matches->len && explanation->ratio > 1 && !explanation->b->profile->is_interpreted;
    Match match = has_match ? g_array_index(explanation->matches, Match, 0) : (Match){0};
    return (Match){match.a ? match.a : hottest_of(explanation->a), match.b ? match.b : hottest_of(explanation->b)};
}

char *evidence_spot(const Side *side, const Spot *spot)
{
    Frame place = spot_place(spot);
    g_autofree char *line = place.file ? g_strdup_printf(" (%s:%d)", basename(place.file), place.line) : g_strdup("");
    return g_strdup_printf("%s%s%s, %.0f%%", spot->loop == FLOW_NONE ? "" : "loop in ", spot->function, line,
                           100 * spot->ns / side->ns);
}

char *evidence_share(double share)
{
    return share > 0.005 ? g_strdup_printf("%.0f%%", 100 * share) : g_strdup("");
}

static void line_clear(ListingLine *line)
{
    g_free(line->text);
}

static int find_target(const Spot *spot, const Step *jump)
{
    const Flow *flow = jump->flow;
    int target = flow->nodes[jump->index].target;
    for (guint i = 0; target != FLOW_NONE && i < spot->steps->len; i++)
        if (spot_step(spot, i)->flow == flow && spot_step(spot, i)->index == target)
            return (int)i;
    return -1;
}

static char *spell_step(const Spot *spot, const Step *step, const int *labels)
{
    const FlowNode *node = &step->flow->nodes[step->index];
    int target = find_target(spot, step);
    g_autofree char *label =
        target >= 0 ? g_strdup_printf(" .L%d", labels[target]) : g_strdup(node->target == FLOW_NONE ? "" : " .Lout");
    return g_strconcat("  ", step->instruction->text, label, node->trap == FLOW_NONE ? NULL : "  # check", NULL);
}

GArray *evidence_listing(const Spot *spot)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(ListingLine));
    g_array_set_clear_func(lines, (GDestroyNotify)line_clear);
    guint count = spot ? spot->steps->len : 0;
    g_autofree int *labels = g_new0(int, count + 1);
    for (guint i = 0; i < count; i++)
        if (find_target(spot, spot_step(spot, i)) >= 0)
            labels[find_target(spot, spot_step(spot, i))] = 1;
    for (guint i = 0, last = 0; i < count; i++)
        labels[i] = labels[i] ? (int)++last : 0;
    for (guint i = 0; i < count; i++) {
        const Step *step = spot_step(spot, i), *before = i ? spot_step(spot, i - 1) : step;
        if (step->flow != before->flow)
            g_array_append_vals(lines, &(ListingLine){g_strconcat(flow_name(step->flow), ":", NULL), 0}, 1);
        else if (step->index > before->index + 1 &&
                 !traits_have(step->flow->nodes[step->index - 1].traits, TRAIT_PADDING))
            g_array_append_vals(lines, &(ListingLine){g_strdup("  ..."), 0}, 1);
        if (labels[i])
            g_array_append_vals(lines, &(ListingLine){g_strdup_printf(".L%d:", labels[i]), 0}, 1);
        g_array_append_vals(lines, &(ListingLine){spell_step(spot, step, labels), step->share}, 1);
    }
    return lines;
}

/* A remark on a loop names the line of its head, which may have no instruction. */
static bool is_about(const Remark *remark, const Spot *spot)
{
    for (guint i = 0; i < spot->steps->len; i++) {
        const Location *location = spot_step(spot, i)->instruction->location;
        for (guint j = 0; j < location->frames->len; j++) {
            const Frame *frame = location_frame(location, j);
            if (frame->file && (guint)(frame->line - remark->line) < 2 &&
                g_str_equal(basename(frame->file), basename(remark->file)))
                return true;
        }
    }
    return false;
}

char **evidence_remarks(const Side *side, const Spot *spot)
{
    char **lines = g_new0(char *, 1);
    for (guint i = 0; spot && i < side->profile->remarks->len && g_strv_length(lines) < MOST_ROWS; i++) {
        const Remark *remark = &g_array_index(side->profile->remarks, Remark, i);
        g_autofree char *line = g_strdup_printf("%s:%d: %s", remark->file, remark->line, remark->text);
        if (is_about(remark, spot))
            text_add_once(&lines, line);
    }
    return lines;
}
