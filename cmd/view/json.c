#include "cmd/view/json.h"

#include "cmd/view/spread.h"

#include <math.h>

json_t *json_of_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return text ? json_string(valid) : json_null();
}

json_t *json_of_texts(char *const *texts)
{
    json_t *array = json_array();
    for (; *texts; texts++)
        json_array_append_new(array, json_of_text(*texts));
    return array;
}

json_t *json_of_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_of_interval(double low, double high)
{
    return isnan(low) ? json_null() : json_pack("[oo]", json_of_number(low), json_of_number(high));
}

json_t *json_of_point(const Point *point)
{
    json_t *object = json_object();
    for (Axis axis = AXIS_SUITE; axis < AXIS_ENV; axis++)
        json_object_set_new(object, axis_name(axis), json_of_text(*point_axis(point, axis)));
    json_object_set_new(object, "env", json_of_texts(point->env));
    json_object_set_new(object, "commit", json_of_text(point->revision));
    return object;
}

static void add_figures(json_t *object, const Figures *figures)
{
    static const char *const KEYS[] = {"cpu_ns", "peak_bytes", "allocations", "allocated_bytes"};
    const double values[] = {figures->cpu_ns, figures->peak_bytes, figures->allocations, figures->allocated_bytes};
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
        if (isfinite(values[i]))
            json_object_set_new(object, KEYS[i], json_real(values[i]));
}

json_t *json_of_seat(const Seat *seat, bool with_spread)
{
    const Entry *entry = seat->entry;
    json_t *object = json_of_point(entry->point);
    json_object_update_new(object, json_pack("{ss so so so so so so si sb}", "status", status_name(seat->status),
                                             "detail", json_of_text(seat->detail), "ns", json_of_number(seat->ns),
                                             "interval", json_of_interval(seat->low_ns, seat->high_ns), "cc_version",
                                             json_of_text(entry->cc_version), "target_meaning",
                                             json_of_text(entry->target_meaning), "identity",
                                             json_of_text(*entry->identity.hex ? entry->identity.hex : NULL), "rounds",
                                             (int)seat->twin->readings->len, "optimised_away", seat_is_empty(seat)));
    json_object_update_new(
        object, json_pack("{ss so}", "metric", metric_name(seat->metric), "value", json_of_number(seat->ns)));
    if (metric_unit(seat->metric) != UNIT_NS)
        json_object_set_new(object, "ns", json_null());
    add_figures(object, &entry->figures);
    if (entry->compiler_flags)
        json_object_set_new(object, "compiler_flags", json_of_text(entry->compiler_flags));
    if (entry->work_unit)
        json_object_set_new(object, "throughput",
                            json_pack("{so so}", "per_second", json_of_number(entry->work / seat->ns * 1e9), "unit",
                                      json_of_text(entry->work_unit)));
    if (with_spread && isfinite(seat->ns)) {
        Spread spread = spread_of(seat);
        json_object_update_new(object, json_pack("{sf sf sf sf}", "min_ns", spread.min_ns, "median_ns",
                                                 spread.median_ns, "mean_ns", spread.mean_ns, "max_ns", spread.max_ns));
    }
    return object;
}

void json_print(json_t *object)
{
    json_dumpf(object, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(object);
}
