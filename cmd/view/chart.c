#include "cmd/view/finding.h"

#include "cmd/view/terminal.h"

#include <math.h>

enum { ROWS = 5, COLUMNS = 60 };

static bool is_culprit(const Chart *chart, guint step)
{
    for (guint i = 0; i < chart->culprits->len; i++)
        if (g_array_index(chart->culprits, guint, i) == step)
            return true;
    return false;
}

/* Both labels get the same digits: enough to tell them apart. */
static char *level_label(double level, double span)
{
    return g_strdup_printf("%.*fx", span < 0.1 ? 3 : span < log(100) ? 2 : level < 0 ? 4 : 0, exp(level));
}

void chart_print(const Chart *chart, const char *good, const char *bad)
{
    const Mark *marks = (const Mark *)chart->levels->data;
    double low = 0, high = 1e-9;
    for (guint i = 0; i < chart->levels->len; i++) {
        low = MIN(low, marks[i].value);
        high = MAX(high, marks[i].value);
    }
    enum { EMPTY, MEASURED, GUILTY } cells[ROWS][COLUMNS] = {{EMPTY}};
    for (guint i = 0; i < chart->levels->len; i++) {
        long row = lround((high - marks[i].value) / (high - low) * (ROWS - 1));
        size_t column = (size_t)marks[i].step * (COLUMNS - 1) / (chart->count - 1);
        cells[row][column] = is_culprit(chart, marks[i].step) ? GUILTY : MAX(cells[row][column], MEASURED);
    }
    for (int row = 0; row < ROWS; row++) {
        g_autofree char *label = row % (ROWS - 1) ? g_strdup("") : level_label(row ? low : high, high - low);
        g_autoptr(GString) line = g_string_new(NULL);
        for (int column = 0; column < COLUMNS; column++)
            g_string_append(line, (const char *[]){" ", "•", "▲"}[cells[row][column]]);
        terminal_line(COLOUR_NONE, "%8s %s%s", label, *label ? "┤" : "│", g_strchomp(line->str));
    }
    terminal_line(COLOUR_FAINT, "%10s%-*.*s%*.*s", "", COLUMNS / 2, COLUMNS / 2 - 1, good, COLUMNS / 2, COLUMNS / 2 - 1,
                  bad);
}
