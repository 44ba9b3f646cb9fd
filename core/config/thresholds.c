#include "core/config/thresholds.h"

#include "core/config/error.h"
#include "core/config/glob.h"

#include <string.h>

static void threshold_clear(Threshold *threshold)
{
    g_free(threshold->pattern);
}

GArray *thresholds_new(void)
{
    GArray *thresholds = g_array_new(FALSE, FALSE, sizeof(Threshold));
    g_array_set_clear_func(thresholds, (GDestroyNotify)threshold_clear);
    return thresholds;
}

bool thresholds_add(GArray *thresholds, const char *pattern, const char *percent, GError **error)
{
    const double MOST_PERCENT = 10000;
    char *end;
    double value = g_ascii_strtod(percent, &end);
    end += strspn(end, " ");
    if ((*end && !g_str_equal(end, "%")) || !(value > 0 && value <= MOST_PERCENT))
        return error_set(error, "the threshold of '%s' must be a percentage above 0 and up to %.0f, such as 5%%",
                         pattern, MOST_PERCENT);
    if (value < 0.1 && !*end)
        return error_set(error, "the threshold of '%s' is in percent: write %g for %g%%, or %g%% if that is meant",
                         pattern, value * 100, value * 100, value);
    g_array_append_vals(thresholds, &(Threshold){g_strdup(pattern), value / 100}, 1);
    return true;
}

bool threshold_matches(const Threshold *threshold, const char *name)
{
    return g_str_equal(threshold->pattern, name) || glob_matches(threshold->pattern, name);
}

/* `sort` says more than `sor*`. */
static size_t weight_of(const char *pattern)
{
    return 2 * strlen(pattern) + !strpbrk(pattern, "*?[") * 3UL;
}

double thresholds_find(const GArray *thresholds, const char *name, double otherwise)
{
    const Threshold *best = NULL;
    for (guint i = 0; thresholds && name && i < thresholds->len; i++) {
        const Threshold *threshold = &g_array_index(thresholds, Threshold, i);
        if (g_str_equal(threshold->pattern, name))
            return threshold->least;
        if (threshold_matches(threshold, name) && (!best || weight_of(threshold->pattern) > weight_of(best->pattern)))
            best = threshold;
    }
    return best ? best->least : otherwise;
}
