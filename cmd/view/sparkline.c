#include "cmd/view/history.h"

#include "core/measure/estimate.h"

#include <math.h>

static const char *const BLOCKS[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

/* The least that the whole height stands for, as a logarithm, so that noise does not look like steps. */
#define LEAST_HEIGHT 0.4
#define LEAST_HEIGHT_WITH_STEPS 0.1

typedef struct {
    double level; /* NAN if all its commits failed */
    guint last_place;
} Block;

static Block block_of(const HistoryPoint *const *points, guint count)
{
    g_autofree double *values = g_new(double, count);
    guint timed = 0;
    for (guint i = 0; i < count; i++)
        if (!points[i]->failure)
            values[timed++] = points[i]->value;
    return (Block){timed ? value_level(median_of(values, timed)) : NAN, points[count - 1]->place};
}

static GArray *blocks_of(const HistorySeries *series, guint width)
{
    g_autoptr(GPtrArray) line = g_ptr_array_sized_new(series->points->len);
    for (guint i = 0; i < series->points->len; i++)
        if (!g_array_index(series->points, HistoryPoint, i).is_aside)
            g_ptr_array_add(line, &g_array_index(series->points, HistoryPoint, i));
    size_t count = line->len;
    width = MIN(width, count);
    GArray *blocks = g_array_sized_new(FALSE, FALSE, sizeof(Block), width);
    for (guint i = 0; i < width; i++) {
        Block block = block_of((const HistoryPoint **)line->pdata + i * count / width,
                               (i + 1) * count / width - i * count / width);
        g_array_append_val(blocks, block);
    }
    return blocks;
}

static bool has_switch(const HistorySeries *series, const Block *block, bool is_first)
{
    for (guint i = 0; i < series->switches->len; i++) {
        guint place = g_array_index(series->switches, HistorySwitch, i).place;
        if (place <= block->last_place && (is_first || place > block[-1].last_place))
            return true;
    }
    return false;
}

char *sparkline_of(const HistorySeries *series, guint width)
{
    g_autoptr(GArray) array = blocks_of(series, width);
    const Block *blocks = (const Block *)array->data;
    double low = INFINITY, high = -INFINITY;
    for (guint i = 0; i < array->len; i++) {
        low = fmin(low, blocks[i].level);
        high = fmax(high, blocks[i].level);
    }
    double height = MAX(high - low, series->steps->len ? LEAST_HEIGHT_WITH_STEPS : LEAST_HEIGHT);
    GString *line = g_string_new(NULL);
    for (guint i = 0; i < array->len; i++) {
        double rise = (blocks[i].level - low) / height * (G_N_ELEMENTS(BLOCKS) - 1);
        if (has_switch(series, &blocks[i], i == 0))
            g_string_append(line, "│");
        g_string_append(line, isfinite(rise) ? BLOCKS[lround(rise)] : "×");
    }
    return g_string_free(line, FALSE);
}
