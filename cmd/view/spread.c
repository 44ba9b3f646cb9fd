#include "cmd/view/spread.h"

#include "cmd/view/table.h"
#include "cmd/view/terminal.h"
#include "probes/text.h"

#include <math.h>

Spread spread_of(const Seat *seat)
{
    const GArray *readings = seat->twin->readings;
    g_autofree double *times = g_new(double, readings->len);
    double sum = 0;
    for (guint i = 0; i < readings->len; i++)
        sum += times[i] = g_array_index(readings, Reading, i).ns;
    double median = median_of(times, readings->len);
    return (Spread){times[0], median, sum / readings->len, times[readings->len - 1]};
}

/* From the least to the most. */
static char *histogram(const Seat *seat, const Spread *spread)
{
    static const char *const BARS[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    enum { BINS = 20 };
    guint counts[BINS] = {0}, most = 1;
    for (guint i = 0; i < seat->twin->readings->len; i++) {
        double part = (g_array_index(seat->twin->readings, Reading, i).ns - spread->min_ns) /
                      MAX(spread->max_ns - spread->min_ns, G_MINDOUBLE);
        guint count = ++counts[MIN((int)(part * BINS), BINS - 1)];
        most = MAX(most, count);
    }
    GString *bars = g_string_new(NULL);
    for (int i = 0; i < BINS; i++)
        g_string_append(bars, BARS[(counts[i] * 8 + most - 1) / most]);
    return g_string_free(bars, FALSE);
}

static void add_row(Table *table, const Seat *seat)
{
    Spread spread = spread_of(seat);
    g_autofree char *variant = point_variant(seat->entry->point), *bars = histogram(seat, &spread);
    g_autofree char *revision = point_words(seat->entry->point, 1U << AXIS_REVISION);
    table_add(table, ALIGN_LEFT, "", "%s%s%s", revision, *revision ? " " : "", variant);
    table_add(table, ALIGN_RIGHT, "", "%u", seat->twin->readings->len);
    const double times[] = {spread.min_ns, spread.median_ns, spread.mean_ns, spread.max_ns};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        g_autofree char *time = format_value(seat->metric, times[i]);
        table_add(table, ALIGN_RIGHT, "", "%s", time);
    }
    table_add(table, ALIGN_LEFT, "", "%s", bars);
    table_end_row(table);
}

void spread_print(const Contest *contest)
{
    static const char *const HEADINGS[] = {"", "rounds", "min", "median", "mean", "max", "histogram"};
    g_autoptr(Table) table = table_new("  ");
    g_auto(GStrv) meanings = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(HEADINGS); i++)
        table_add(table, i + 1 < G_N_ELEMENTS(HEADINGS) ? ALIGN_RIGHT : ALIGN_LEFT, terminal_colour(COLOUR_FAINT), "%s",
                  HEADINGS[i]);
    table_end_row(table);
    for (guint i = 0; i < contest->seats->len; i++) {
        const Seat *seat = contest->seats->pdata[i];
        const Entry *entry = seat->entry;
        if (!isfinite(seat->ns))
            continue;
        add_row(table, seat);
        if (!meanings)
            meanings = g_new0(char *, 1);
        if (!entry->cc_version)
            continue;
        g_autofree char *meaning = g_strdup_printf("%s is %s; its %s target is %s", entry->point->cc, entry->cc_version,
                                                   *entry->point->target ? entry->point->target : POINT_NO_TARGET,
                                                   entry->target_meaning ? entry->target_meaning : "unknown");
        text_add_once(&meanings, meaning);
    }
    if (!meanings)
        return;
    putchar('\n');
    table_print(table, stdout);
    for (char **meaning = meanings; *meaning; meaning++)
        terminal_line(COLOUR_FAINT, "  %s", *meaning);
}
