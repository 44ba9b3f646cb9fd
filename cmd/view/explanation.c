#include "cmd/view/evidence.h"

#include "cmd/view/table.h"
#include "cmd/view/terminal.h"

enum { MOST_LINES = 48, MOST_COLUMNS = 52 };
static const double HOT_SHARE = 0.1;

static void print_findings(const Explanation *explanation)
{
    for (guint i = 0; i < explanation->diagnoses->len; i++) {
        const Diagnosis *diagnosis = &g_array_index(explanation->diagnoses, Diagnosis, i);
        putchar('\n');
        terminal_line(COLOUR_BAD, "%s%s%s", diagnosis->kind, *diagnosis->function ? " in " : "", diagnosis->function);
        terminal_line(COLOUR_NONE, "  %s", diagnosis->evidence);
    }
    if (evidence_excuse(explanation)) {
        putchar('\n');
        terminal_line(COLOUR_WARNING, "%s", evidence_excuse(explanation));
    }
}

static void print_sheet(const Sheet *sheet)
{
    g_autoptr(Table) table = table_new("  ");
    for (guint i = 0; i < sheet->rows->len; i++) {
        char **cells = sheet->rows->pdata[i];
        for (guint j = 0; cells[j]; j++)
            table_add(table, sheet->columns[j] == 'r' ? ALIGN_RIGHT : ALIGN_LEFT,
                      terminal_colour(i ? COLOUR_NONE : COLOUR_FAINT), "%s", cells[j]);
        table_end_row(table);
    }
    putchar('\n');
    terminal_line(COLOUR_BOLD, "%s", sheet->title);
    table_print(table, stdout);
}

/* Where the most time falls within so many lines. */
static guint choose_window(const GArray *lines, guint size)
{
    guint best = 0;
    double share = 0, most = 0;
    for (guint i = 0; i < lines->len; i++) {
        share += g_array_index(lines, ListingLine, i).share -
                 (i < size ? 0 : g_array_index(lines, ListingLine, i - size).share);
        if (share > most + 1e-9) {
            most = share;
            best = i < size ? 0 : i + 1 - size;
        }
    }
    return best;
}

static void add_line(Table *table, const GArray *lines, guint index, int columns)
{
    ListingLine line = index < lines->len ? g_array_index(lines, ListingLine, index) : (ListingLine){"", 0};
    const char *colour = terminal_colour(line.share >= HOT_SHARE ? COLOUR_BAD : COLOUR_NONE);
    g_autofree char *share = evidence_share(line.share);
    table_add(table, ALIGN_RIGHT, colour, "%s", share);
    table_add(table, ALIGN_LEFT, colour, "%.*s%s", columns, line.text, strlen(line.text) > (size_t)columns ? "…" : "");
}

static void print_listings(const ExplanationView *view, const Match *match)
{
    const Spot *spots[] = {match->a, match->b};
    g_autoptr(GArray) a = evidence_listing(match->a);
    g_autoptr(GArray) b = evidence_listing(match->b);
    guint longest = MAX(a->len, b->len), size = view->is_verbose ? longest : MIN(longest, MOST_LINES);
    guint starts[] = {choose_window(a, size), choose_window(b, size)};
    g_autoptr(Table) table = table_new("  ");
    for (int i = 0; i < 2; i++) {
        g_autofree char *title =
            spots[i] ? evidence_spot(i ? view->explanation->b : view->explanation->a, spots[i]) : NULL;
        table_add(table, ALIGN_RIGHT, terminal_colour(COLOUR_BOLD), i ? "B:" : "A:");
        table_add(table, ALIGN_LEFT, terminal_colour(COLOUR_BOLD), "%s", title ? title : "no listing");
    }
    table_end_row(table);
    for (guint i = 0; i < size; i++) {
        add_line(table, a, starts[0] + i, view->is_verbose ? G_MAXINT : MOST_COLUMNS);
        add_line(table, b, starts[1] + i, view->is_verbose ? G_MAXINT : MOST_COLUMNS);
        table_end_row(table);
    }
    putchar('\n');
    table_print(table, stdout);
    if (size < longest)
        terminal_line(COLOUR_FAINT, "  These are the hottest %u of %u lines; -v shows all.", size, longest);
}

static void print_remarks(const Explanation *explanation, const Match *match)
{
    g_auto(GStrv) a = evidence_remarks(explanation->a, match->a);
    g_auto(GStrv) b = evidence_remarks(explanation->b, match->b);
    if (*a || *b) {
        putchar('\n');
        terminal_line(COLOUR_BOLD, "The compiler's remarks");
    }
    for (char **line = a; *line; line++)
        terminal_line(COLOUR_NONE, "  A  %s", *line);
    for (char **line = b; *line; line++)
        terminal_line(COLOUR_NONE, "  B  %s", *line);
}

void explanation_print(const ExplanationView *view)
{
    const Explanation *explanation = view->explanation;
    g_autofree char *headline = evidence_headline(explanation), *a = evidence_side(explanation, false),
                    *b = evidence_side(explanation, true), *tried = g_strjoinv("; ", explanation->tried);
    terminal_line(COLOUR_BOLD, "%s", headline);
    terminal_line(COLOUR_FAINT, "  A: %s", a);
    terminal_line(COLOUR_FAINT, "  B: %s", b);
    print_findings(explanation);
    g_autoptr(GPtrArray) sheets = evidence_sheets(view);
    for (guint i = 0; i < sheets->len; i++)
        print_sheet(sheets->pdata[i]);
    Match match = evidence_match(explanation);
    if (match.a || match.b) {
        print_listings(view, &match);
        print_remarks(explanation, &match);
    }
    fputs(*tried || *explanation->notes ? "\n" : "", stdout);
    if (*tried)
        terminal_line(COLOUR_NONE, "Tried, with no clear gain: %s", tried);
    for (char **note = explanation->notes; *note; note++)
        terminal_line(COLOUR_NONE, "%s", *note);
}
