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
