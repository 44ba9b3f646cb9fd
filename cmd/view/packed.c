#include "cmd/view/packed.h"

#include <math.h>

static void pack(GString *text, int64_t number)
{
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint64_t bits = (uint64_t)llabs(number) << 1 | (number < 0);
    for (; bits > 31; bits >>= 5)
        g_string_append_c(text, DIGITS[32 | (bits & 31)]);
    g_string_append_c(text, DIGITS[bits]);
}

/* The bounds keep a level within what JavaScript holds exactly. */
static double level_of(Metric metric, double value)
{
    return metric_is_exact(metric) ? 1000 * CLAMP(value, 0, 1e12) : 2000 * log(CLAMP(value, 1e-6, 1e30));
}

static guint failure_index(GPtrArray *failures, GQuark failure)
{
    guint index = 0;
    char *name = (char *)g_quark_to_string(failure);
    if (g_ptr_array_find(failures, name, &index))
        return index;
    g_ptr_array_add(failures, name);
    return failures->len - 1;
}

char *packed_points(const GPtrArray *points, Metric metric, GPtrArray *failures)
{
    GString *text = g_string_new(NULL);
    int64_t next_place = 0, last_level = 0;
    for (guint i = 0; i < points->len; i++) {
        const HistoryPoint *point = points->pdata[i];
        bool has_interval = !point->failure && isfinite(point->high) && point->low < point->high;
        pack(text, 16 * (point->place - next_place) + (point->failure ? PACKED_FAILED : 0) +
                       (has_interval ? PACKED_INTERVAL : 0) + (point->is_aside ? PACKED_ASIDE : 0) +
                       (isfinite(point->ratio_to_anchor) ? PACKED_ANCHORED : 0));
        next_place = (int64_t)point->place + 1;
        if (point->failure) {
            pack(text, failure_index(failures, point->failure));
            continue;
        }
        int64_t level = llround(level_of(metric, point->value));
        pack(text, level - last_level);
        last_level = level;
        if (has_interval) {
            pack(text, level - llround(level_of(metric, point->low)));
            pack(text, llround(level_of(metric, point->high)) - level);
        }
    }
    return g_string_free(text, FALSE);
}

char *packed_samples(const GArray *samples, Metric metric, guint most)
{
    GString *text = g_string_new(NULL);
    guint count = MIN(samples->len, most);
    int64_t last_level = 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = i * (samples->len - 1) / MAX(count - 1, 1);
        int64_t level = llround(level_of(metric, g_array_index(samples, double, index)));
        pack(text, level - last_level);
        last_level = level;
    }
    return g_string_free(text, FALSE);
}
