#include "cmd/view/gate.h"

#include "cmd/view/duels.h"
#include "cmd/view/json.h"
#include "cmd/view/markdown.h"
#include "cmd/view/terminal.h"
#include "probes/text.h"

#include <math.h>

/* GitHub refuses a comment of over 65,536 characters. */
enum { MOST_CHANGED_BYTES = 24000, MOST_SAME_BYTES = 12000, MOST_NOTE_BYTES = 8000, LONGEST_TEXT = 400 };
enum { MOST_LISTED = 8 };

/* One for each kernel and way of failing, however many variants share it. */
static char **describe_broken(const Gate *gate)
{
    char **lines = g_new0(char *, 1);
    for (guint i = 0; i < gate->broken->len; i++) {
        const Breakage *breakage = &g_array_index(gate->broken, Breakage, i);
        g_autofree char *line =
            g_strdup_printf("%s (%s)", breakage->entry->point->kernel, status_name(breakage->status));
        text_add_once(&lines, line);
    }
    return lines;
}

static char **all_notes(const GateView *view)
{
    char **notes = duels_notes(view->duels);
    for (char **note = view->gate->notes; *note; note++)
        text_add_once(&notes, *note);
    return notes;
}

static void print_list(const GateView *view, Colour colour, const char *title, char **names)
{
    guint count = g_strv_length(names), shown = view->is_verbose ? count : MIN(count, MOST_LISTED);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < shown; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", names[i]);
    if (shown < count)
        g_string_append_printf(list, " and %u more, which -v lists", count - shown);
    if (count)
        terminal_line(colour, "%s: %s", title, list->str);
}

void gate_print(const GateView *view)
{
    const Gate *gate = view->gate;
    terminal_line(COLOUR_BOLD, "A: %s    B: %s", view->a, view->b);
    if (view->duels->all->len)
        duels_print(view->duels, view->is_verbose);
    for (char **note = gate->notes; *note; note++)
        terminal_line(COLOUR_NONE, "%s", *note);
    g_auto(GStrv) broken = describe_broken(gate);
    bool has_cure = view->cure && duels_count(view->duels, VERDICT_SLOWER);
    fputs(*gate->added || *gate->removed || *broken || has_cure ? "\n" : "", stdout);
    print_list(view, COLOUR_NONE, "New kernels", gate->added);
    print_list(view, COLOUR_NONE, "Removed kernels", gate->removed);
    print_list(view, COLOUR_BAD, "Newly broken", broken);
    if (has_cure)
        terminal_line(COLOUR_NONE, "Which commit: %s", view->cure);
}

void gate_print_json(const GateView *view)
{
    const Gate *gate = view->gate;
    json_t *broken = json_array();
    for (guint i = 0; i < gate->broken->len; i++) {
        const Breakage *breakage = &g_array_index(gate->broken, Breakage, i);
        json_t *object = json_of_point(breakage->entry->point);
        json_object_update_new(object, json_pack("{ss so}", "status", status_name(breakage->status), "detail",
                                                 json_of_text(breakage->detail)));
        json_array_append_new(broken, object);
    }
    g_auto(GStrv) notes = all_notes(view);
    json_print(json_pack("{so so so so so sI}", "results", json_of_duels(view->duels, view->is_verbose), "new",
                         json_of_texts(gate->added), "removed", json_of_texts(gate->removed), "broken", broken, "notes",
                         json_of_texts(notes), "seed", (json_int_t)view->seed));
}

static void append_text(GString *markdown, const char *before, const char *text, const char *after)
{
    g_autofree char *start = g_strndup(text, LONGEST_TEXT), *escaped = markdown_text(start);
    g_string_append_printf(markdown, "%s%s%s%s", before, escaped, strlen(text) > LONGEST_TEXT ? "…" : "", after);
}

static void append_headline(GString *markdown, const GateView *view)
{
    static const char *const VERDICTS[] = {[GATE_PASSES] = "nothing is slower",
                                           [GATE_UNDECIDED] = "inconclusive",
                                           [GATE_EMPTY] = "nothing could be compared"};
    guint slower = duels_count(view->duels, VERDICT_SLOWER), broken = view->gate->broken->len;
    g_string_append(markdown, "### perfhunt: ");
    if (view->gate->verdict != GATE_FAILS)
        g_string_append(markdown, VERDICTS[view->gate->verdict]);
    if (slower)
        g_string_append_printf(markdown, "%u slower%s", slower, broken ? ", " : "");
    if (broken)
        g_string_append_printf(markdown, "%u newly broken", broken);
    append_text(markdown, "\n\nA is ", view->a, ", ");
    append_text(markdown, "and B is ", view->b, ".\n");
}

/* The worst news first: what broke, what is slower, what is in doubt, what is faster. */
static int rank_of(const Duel *duel)
{
    static const int RANKS[] = {
        [VERDICT_SLOWER] = 1, [VERDICT_INCONCLUSIVE] = 2, [VERDICT_FASTER] = 3, [VERDICT_SAME] = 4};
    return duel->is_broken ? 0 : RANKS[duel->pair->verdict] + duel->pair->is_identical;
}

static int worst_first(const void *a, const void *b)
{
    const Duel *x = *(const Duel *const *)a, *y = *(const Duel *const *)b;
    double x_size = fabs(x->pair->estimate.mean), y_size = fabs(y->pair->estimate.mean);
    return rank_of(x) != rank_of(y) ? rank_of(x) - rank_of(y) : (x_size < y_size) - (x_size > y_size);
}

static void append_table(GString *markdown, const Duels *duels, GPtrArray *rows, size_t most_bytes)
{
    size_t end = markdown->len + most_bytes;
    g_ptr_array_sort(rows, worst_first);
    g_string_append(markdown,
                    "\n| Kernel | With | A | B | B/A | 99% interval | Verdict |\n|---|---|--:|--:|--:|---|---|\n");
    guint shown = 0;
    for (; shown < rows->len && markdown->len < end; shown++) {
        g_auto(GStrv) cells = duel_cells(duels, rows->pdata[shown]);
        for (char **cell = cells; cell[1]; cell++)
            append_text(markdown, "| ", *cell, " ");
        bool is_bad = rank_of(rows->pdata[shown]) <= 1;
        append_text(markdown, is_bad ? "| **" : "| ", cells[g_strv_length(cells) - 1], is_bad ? "** |\n" : " |\n");
    }
    if (shown < rows->len)
        g_string_append_printf(markdown, "\nAnd %u more.\n", rows->len - shown);
}

static void append_tables(GString *markdown, const Duels *duels)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new(), same = g_ptr_array_new();
    guint identical = 0;
    for (guint i = 0; i < duels->all->len; i++) {
        Duel *duel = duels->all->pdata[i];
        identical += duel->pair->is_identical;
        g_ptr_array_add(duel->pair->verdict == VERDICT_SAME ? same : changed, duel);
    }
    if (changed->len)
        append_table(markdown, duels, changed, MOST_CHANGED_BYTES);
    if (!same->len)
        return;
    g_string_append_printf(markdown, "\n<details><summary>%u the same (%u with identical code)</summary>\n", same->len,
                           identical);
    append_table(markdown, duels, same, MOST_SAME_BYTES);
    g_string_append(markdown, "\n</details>\n");
}

static void append_list(GString *markdown, const char *title, char *const *lines, size_t most_bytes)
{
    size_t end = markdown->len + most_bytes;
    if (*lines)
        g_string_append_printf(markdown, "\n**%s**\n\n", title);
    for (; *lines && markdown->len < end; lines++)
        append_text(markdown, "- ", *lines, "\n");
    if (*lines)
        g_string_append_printf(markdown, "- And %u more.\n", g_strv_length((char **)lines));
}

void gate_print_markdown(const GateView *view)
{
    g_autoptr(GString) markdown = g_string_new(NULL);
    g_auto(GStrv) broken = describe_broken(view->gate);
    g_auto(GStrv) notes = all_notes(view);
    append_headline(markdown, view);
    append_tables(markdown, view->duels);
    append_list(markdown, "Newly broken", broken, MOST_NOTE_BYTES / 4);
    append_list(markdown, "New kernels", view->gate->added, MOST_NOTE_BYTES / 4);
    append_list(markdown, "Removed kernels", view->gate->removed, MOST_NOTE_BYTES / 4);
    append_list(markdown, "Notes", notes, MOST_NOTE_BYTES);
    g_autofree char *cure = view->cure ? markdown_block("sh", view->cure) : NULL;
    if (cure && duels_count(view->duels, VERDICT_SLOWER))
        g_string_append_printf(markdown, "\nTo find the commit:\n\n%s", cure);
    fputs(markdown->str, stdout);
}
