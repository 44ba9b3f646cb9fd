#include "cmd/view/history.h"

#include "cmd/view/table.h"
#include "cmd/view/terminal.h"
#include "core/config/point.h"
#include "probes/text.h"

#include <math.h>

enum { SPARKLINE_WIDTH = 40 };

/* What differs among the series, and so has to be said of each. */
typedef struct {
    const History *history;
    bool names_suite, names_host, names_cpu;
} Page;

static Page page_of(const History *history)
{
    Page page = {.history = history};
    g_autoptr(GHashTable) cpus = g_hash_table_new(g_str_hash, g_str_equal);
    const ArchiveSeries *first = ((HistorySeries *)history->series->pdata[0])->names;
    for (guint i = 0; i < history->series->len; i++) {
        const ArchiveSeries *names = ((HistorySeries *)history->series->pdata[i])->names;
        const char *cpu = g_hash_table_lookup(cpus, names->host);
        page.names_suite |= !g_str_equal(names->suite, first->suite);
        page.names_cpu |= cpu && !g_str_equal(cpu, names->cpu);
        page.names_host |= page.names_cpu || !g_str_equal(names->host, first->host);
        g_hash_table_insert(cpus, (char *)names->host, (char *)names->cpu);
    }
    return page;
}

static char *kernel_label(const Page *page, const HistorySeries *series)
{
    const ArchiveSeries *names = series->names;
    bool is_time = series->metric == METRIC_TIME;
    return g_strconcat(page->names_suite ? names->suite : "", page->names_suite ? ": " : "", names->kernel,
                       is_time ? NULL : " (", names->metric, ")", NULL);
}

static char *host_label(const Page *page, const ArchiveSeries *names)
{
    return g_strconcat(names->host, page->names_cpu ? " (" : NULL, names->cpu, ")", NULL);
}

static void add_value(Table *table, Metric metric, double value, const char *failure)
{
    g_autofree char *text = failure ? g_strdup(failure) : format_value(metric, value);
    table_add(table, ALIGN_RIGHT, terminal_colour(failure ? COLOUR_WARNING : COLOUR_NONE), "%s", text);
}

static void add_end(Table *table, const HistorySeries *series, bool is_last)
{
    const HistoryPoint *point = &g_array_index(series->points, HistoryPoint, is_last ? series->points->len - 1 : 0);
    add_value(table, series->metric, point->value, g_quark_to_string(point->failure));
}

static bool is_standing_slowdown(const HistoryStep *step)
{
    return step->ratio > 1 && !step->is_undone;
}

static void add_line(Table *table, const HistorySeries *series)
{
    bool is_slower = false;
    for (guint i = 0; i < series->steps->len; i++)
        is_slower |= is_standing_slowdown(&g_array_index(series->steps, HistoryStep, i));
    g_autofree char *sparkline = sparkline_of(series, SPARKLINE_WIDTH);
    table_add(table, ALIGN_LEFT, terminal_colour(is_slower ? COLOUR_BAD : COLOUR_NONE), "%s", sparkline);
    add_end(table, series, false);
    add_end(table, series, true);
}

static void add_row(Table *table, const Page *page, const HistorySeries *series)
{
    g_autofree char *kernel = kernel_label(page, series), *variant = history_variant(series->names),
                    *host = host_label(page, series->names);
    table_add(table, ALIGN_LEFT, "", "%s", kernel);
    table_add(table, ALIGN_LEFT, "", "%s", variant);
    if (page->names_host)
        table_add(table, ALIGN_LEFT, "", "%s", host);
    table_add(table, ALIGN_RIGHT, "", "%u", series->points->len);
    if (series->points->len)
        add_line(table, series);
    else {
        table_add(table, ALIGN_LEFT, terminal_colour(COLOUR_FAINT), "not committed");
        table_add(table, ALIGN_RIGHT, "", "%s", "");
        add_value(table, series->metric, series->latest.value, series->latest.failure);
    }
    table_end_row(table);
}

static bool has_value(const HistorySeries *series)
{
    for (guint i = 0; i < series->points->len; i++)
        if (!g_array_index(series->points, HistoryPoint, i).failure)
            return true;
    return !series->latest.failure;
}

/* Rows that never had a value, such as a misspelt target's, come last. */
static void print_series(const Page *page)
{
    static const struct {
        const char *text;
        Align align;
    } HEADINGS[] = {{"kernel", ALIGN_LEFT},     {"with", ALIGN_LEFT},   {"host", ALIGN_LEFT}, {"commits", ALIGN_RIGHT},
                    {"old to new", ALIGN_LEFT}, {"first", ALIGN_RIGHT}, {"last", ALIGN_RIGHT}};
    g_autoptr(Table) table = table_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(HEADINGS); i++)
        if (page->names_host || !g_str_equal(HEADINGS[i].text, "host"))
            table_add(table, HEADINGS[i].align, terminal_colour(COLOUR_FAINT), "%s", HEADINGS[i].text);
    table_end_row(table);
    for (int pass = 0; pass < 2; pass++)
        for (guint i = 0; i < page->history->series->len; i++)
            if (has_value(page->history->series->pdata[i]) == (pass == 0))
                add_row(table, page, page->history->series->pdata[i]);
    table_print(table, stdout);
}

static void print_step(const Page *page, const HistoryStep *step)
{
    static const char *const BASES[] = {[BASIS_RAW] = " (from separate runs, so it may be the machine)",
                                        [BASIS_ANCHOR] = "",
                                        [BASIS_DUEL] = " (timed side by side)",
                                        [BASIS_EXACT] = ""};
    Metric metric = step->series->metric;
    bool is_blurred = step->good != step->from || step->bad != step->to;
    g_autofree char *kernel = kernel_label(page, step->series), *variant = history_variant(step->setting),
                    *host = host_label(page, step->setting), *size = ratio_words(metric, step->ratio),
                    *before = format_value(metric, step->before), *after = format_value(metric, step->after);
    terminal_line(is_standing_slowdown(step) ? COLOUR_BAD
                  : step->ratio < 1          ? COLOUR_GOOD
                                             : COLOUR_NONE,
                  "  %s with %s%s%s: %s, %s → %s%s%s%s", kernel, variant, page->names_host ? " on " : "",
                  page->names_host ? host : "", size, before, after, is_blurred ? ", here or nearby" : "",
                  step->is_undone ? ", since undone" : "", BASES[step->basis]);
    terminal_line(COLOUR_FAINT, "    %s", step->command);
}

/* A commit's subject stands alone only where no other commit could have done it. */
static char *step_heading(const History *history, const HistoryStep *step)
{
    const HistoryCommit *commit = history_commit(history, step->to);
    g_autofree char *from = revision_label(history_commit(history, step->from)->line.id),
                    *to = revision_label(commit->line.id);
    if (step->candidates > 1)
        return g_strdup_printf("%s..%s  one of %u commits", from, to, step->candidates);
    return g_strdup_printf("%s  %s", to, commit->subject);
}

/* Those under one heading stand together, where the worst of them does. */
static void print_steps(const Page *page)
{
    const GPtrArray *steps = page->history->steps;
    g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < steps->len; i++) {
        g_autofree char *heading = step_heading(page->history, steps->pdata[i]);
        GPtrArray *group = g_hash_table_lookup(groups, heading);
        if (!group) {
            g_hash_table_insert(groups, heading, group = g_ptr_array_new());
            g_ptr_array_add(headings, g_steal_pointer(&heading));
        }
        g_ptr_array_add(group, steps->pdata[i]);
    }
    for (guint i = 0; i < headings->len; i++) {
        const GPtrArray *group = g_hash_table_lookup(groups, headings->pdata[i]);
        putchar('\n');
        terminal_line(COLOUR_BOLD, "%s", (char *)headings->pdata[i]);
        for (guint j = 0; j < group->len; j++)
            print_step(page, group->pdata[j]);
    }
}

static char *switch_sentence(const History *history, const ArchiveSeries *names, const HistorySwitch *change)
{
    g_autofree char *at = revision_label(history_commit(history, change->place)->line.id);
    if (change->kind == SWITCH_BENCHMARK)
        return g_strdup_printf("%s  the benchmark's files or settings changed between the runs", at);
    if (change->kind == SWITCH_TARGET)
        return g_strdup_printf("%s  the target %s came to mean another CPU or other features to %s", at,
                               *names->target ? names->target : POINT_NO_TARGET, names->cc);
    g_autofree char *from = change->kind == SWITCH_ANCHOR ? revision_label(change->from) : g_strdup(change->from),
                    *to = change->kind == SWITCH_ANCHOR ? revision_label(change->to) : g_strdup(change->to);
    return g_strdup_printf("%s  the %s changed from %s to %s", at, switch_kind_name(change->kind), from, to);
}

static void print_switches(const History *history)
{
    g_autoptr(GHashTable) said = text_set_new();
    for (guint i = 0; i < history->series->len; i++) {
        const HistorySeries *series = history->series->pdata[i];
        for (guint j = 0; j < series->switches->len; j++) {
            char *sentence =
                switch_sentence(history, series->names, &g_array_index(series->switches, HistorySwitch, j));
            if (!g_hash_table_size(said)) {
                putchar('\n');
                terminal_line(COLOUR_BOLD, "│ marks a change that is no commit's doing");
            }
            if (g_hash_table_add(said, sentence))
                terminal_line(COLOUR_NONE, "  %s", sentence);
        }
    }
}

static void print_notes(const History *history)
{
    guint longest = 0;
    for (guint i = 0; i < history->series->len; i++)
        longest = MAX(longest, ((HistorySeries *)history->series->pdata[i])->points->len);
    if (!history->steps->len || history->elsewhere)
        putchar('\n');
    if (!history->steps->len)
        puts(longest > 1 ? "No step stands out from the noise."
                         : "Steps take two commits or more; `perfhunt matrix --rev A..B` times a range.");
    if (history->elsewhere)
        printf("%u timed %s not in this history; `perfhunt history BRANCH` shows another.\n", history->elsewhere,
               history->elsewhere == 1 ? "commit is" : "commits are");
}

void history_print(const History *history)
{
    Page page = page_of(history);
    print_series(&page);
    print_steps(&page);
    print_switches(history);
    print_notes(history);
}
