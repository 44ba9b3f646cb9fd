#include "core/config/metric.h"

#include "core/config/error.h"
#include "core/config/suggest.h"

static const char *const NAMES[METRIC_COUNT + 1] = {"time",      "compile-time", "memory", "allocations",
                                                    "code-size", "instructions", "cycles"};

const char *metric_name(Metric metric)
{
    return NAMES[metric];
}

bool metric_parse(const char *name, Metric *metric, GError **error)
{
    for (*metric = 0; *metric < METRIC_COUNT; ++*metric)
        if (g_str_equal(name, NAMES[*metric]))
            return true;
    g_autofree char *near = suggest_near(name, NAMES), *all = g_strjoinv(", ", (char **)NAMES);
    return error_set(error, "unknown metric '%s'%s; there are: %s", name, near, all);
}

bool metric_is_exact(Metric metric)
{
    return metric == METRIC_ALLOCATIONS || metric == METRIC_CODE_SIZE;
}

MetricUnit metric_unit(Metric metric)
{
    if (metric == METRIC_TIME || metric == METRIC_COMPILE_TIME)
        return UNIT_NS;
    return metric == METRIC_MEMORY || metric == METRIC_CODE_SIZE ? UNIT_BYTES : UNIT_COUNT;
}

char *ratio_words(Metric metric, double ratio)
{
    static const char *const WAYS[][2] = {
        [UNIT_NS] = {"slower", "faster"}, [UNIT_BYTES] = {"larger", "smaller"}, [UNIT_COUNT] = {"higher", "lower"}};
    double size = ratio < 1 ? 1 / ratio : ratio;
    const char *way = WAYS[metric_unit(metric)][ratio < 1];
    /* Such a count has most likely come from 0, so that its ratio says nothing. */
    if (metric_unit(metric) == UNIT_COUNT && size > 0.5 / METRIC_NONE_AS)
        return g_strconcat("far ", way, NULL);
    if (size < 1.495)
        return g_strdup_printf("%.*f%% %s", size < 1.0995, (size - 1) * 100, way);
    return g_strdup_printf("%.*fx %s", size < 9.95, size, way);
}
