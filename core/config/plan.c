#include "core/config/plan.h"

#include "core/config/error.h"
#include "core/config/hosts.h"
#include "core/config/suggest.h"
#include "probes/host.h"
#include "probes/text.h"

/* One of the choices that multiply: an axis, or one variable of the environment. */
typedef struct {
    Axis axis;
    char *variable;
    char **values;
    enum { FROM_OPTION, FROM_FILE, FROM_DEFAULT } origin;
} Dimension;

struct Plan {
    const Config *config;
    GArray *dimensions;
    char **suites, **hosts;
};

static void dimension_clear(Dimension *dimension)
{
    g_free(dimension->variable);
    g_strfreev(dimension->values);
}

static char ***values_of(Plan *plan, Axis axis, const char *variable)
{
    for (guint i = 0; i < plan->dimensions->len; i++) {
        Dimension *dimension = &g_array_index(plan->dimensions, Dimension, i);
        if (dimension->axis == axis && !g_strcmp0(dimension->variable, variable))
            return &dimension->values;
    }
    g_array_append_vals(plan->dimensions, &(Dimension){axis, g_strdup(variable), g_new0(char *, 1), FROM_OPTION}, 1);
    return &g_array_index(plan->dimensions, Dimension, plan->dimensions->len - 1).values;
}

/* A comma before + or - belongs to a target's features. */
void plan_add_values(char ***values, char *const *texts, bool are_lists)
{
    for (char *const *text = texts; text && *text; text++) {
        g_auto(GStrv) items = are_lists && **text ? text_capture_all("([^,\\s](?:[^,]|,[+-])*)", *text)
                                                  : g_strdupv((char *[]){*text, NULL});
        for (char **item = items; *item; item++)
            text_add_once(values, g_strstrip(*item));
    }
}

static void add_axis(Plan *plan, Axis axis, char *const *option, char *const *configured, char *const *defaults)
{
    g_auto(GStrv) typed = NULL;
    plan_add_values(&typed, option ? option : *configured ? configured : defaults, option && axis != AXIS_FLAGS);
    char ***values = values_of(plan, axis, NULL);
    for (char **value = typed; value && *value; value++)
        text_add_once(values, axis == AXIS_TARGET && g_str_equal(*value, POINT_NO_TARGET) ? "" : *value);
    g_array_index(plan->dimensions, Dimension, plan->dimensions->len - 1).origin = option        ? FROM_OPTION
                                                                                   : *configured ? FROM_FILE
                                                                                                 : FROM_DEFAULT;
}

static char **default_compilers(void)
{
    char **found = g_new0(char *, 1);
    for (char *const *name = (char *[]){"gcc", "clang", NULL}; *name; name++) {
        g_autofree char *path = g_find_program_in_path(*name);
        if (path)
            text_add_once(&found, *name);
    }
    if (!*found)
        text_add_once(&found, "cc");
    return found;
}

static bool add_environment(Plan *plan, char *const *assignments, GError **error)
{
    for (; assignments && *assignments; assignments++) {
        if (!env_is_assignment(*assignments))
            return error_set(error, "--env takes NAME=VALUE, not '%s'", *assignments);
        g_auto(GStrv) parts = g_strsplit(*assignments, "=", 2);
        text_add_once(values_of(plan, AXIS_ENV, parts[0]), parts[1]);
    }
    return true;
}

static bool check_values(Plan *plan, GError **error)
{
    for (const char *const *flags = plan_values(plan, AXIS_FLAGS); *flags; flags++)
        if (!flags_check(*flags, error))
            return false;
    for (Axis axis = AXIS_SUITE; axis <= AXIS_HOST; axis++)
        if (axis != AXIS_KERNEL && !*plan_values(plan, axis))
            return error_set(error, "--%s needs a value", axis_name(axis));
    return true;
}

Plan *plan_new(const Config *config, const PlanOptions *options, bool adds_native, GError **error)
{
    g_autoptr(Plan) plan = g_new(Plan, 1);
    *plan = (Plan){config, g_array_new(FALSE, FALSE, sizeof(Dimension)), g_new0(char *, 1), g_new0(char *, 1)};
    g_array_set_clear_func(plan->dimensions, (GDestroyNotify)dimension_clear);
    for (guint i = 0; i < config->suites->len; i++)
        text_add_once(&plan->suites, ((Suite *)config->suites->pdata[i])->name);
    g_auto(GStrv) compilers = default_compilers();
    add_axis(plan, AXIS_SUITE, options->suite, plan->suites, plan->suites);
    add_axis(plan, AXIS_CC, options->cc, config->cc, compilers);
    add_axis(plan, AXIS_FLAGS, options->flags, config->flags, (char *[]){"-O2", NULL});
    add_axis(plan, AXIS_TARGET, options->target, config->target, (char *[]){"", adds_native ? "native" : NULL, NULL});
    add_axis(plan, AXIS_HOST, options->host, (char *[]){NULL}, (char *[]){(char *)host_name(), NULL});
    for (guint i = 0; i < config->hosts->len; i++)
        text_add_once(&plan->hosts, ((RemoteHost *)config->hosts->pdata[i])->name);
    return add_environment(plan, options->env, error) && check_values(plan, error) ? g_steal_pointer(&plan) : NULL;
}

void plan_free(Plan *plan)
{
    g_array_unref(plan->dimensions);
    g_strfreev(plan->suites);
    g_strfreev(plan->hosts);
    g_free(plan);
}

const char *const *plan_values(const Plan *plan, Axis axis)
{
    return (const char *const *)*values_of((Plan *)plan, axis, NULL);
}

static bool is_open(const Point *point, const Dimension *dimension)
{
    return dimension->variable ? !g_environ_getenv(point->env, dimension->variable)
                               : !*point_axis(point, dimension->axis);
}

/* A suite with commands of its own has no variant but those asked for, and the file's compilers and flags are only
 * for suites that compile something. NULL where the dimension's values apply. */
static const char *own_value(const Plan *plan, const Point *point, const Dimension *dimension)
{
    const Suite *suite = point->suite ? config_suite(plan->config, point->suite) : NULL;
    if (!suite || !(suite->build || suite->run) || dimension->axis < AXIS_CC || dimension->axis > AXIS_TARGET)
        return NULL;
    bool is_moot = !suite->build && dimension->axis != AXIS_TARGET && !text_matches("\\$\\{?C(C|XX)\\b", suite->run);
    bool is_asked = dimension->origin == FROM_OPTION || (dimension->origin == FROM_FILE && !is_moot);
    return is_asked ? NULL : dimension->axis == AXIS_CC ? POINT_OWN_CC : "";
}

static bool varies(const Plan *plan, const Point *point, const Dimension *dimension)
{
    return is_open(point, dimension) && !own_value(plan, point, dimension);
}

static Point *with_value(const Plan *plan, const Point *point, const Dimension *dimension, const char *value)
{
    Point *copy = point_copy(point);
    value = own_value(plan, point, dimension) ? own_value(plan, point, dimension) : value;
    if (is_open(point, dimension) && dimension->variable)
        copy->env = g_environ_setenv(copy->env, dimension->variable, value, TRUE);
    else if (is_open(point, dimension))
        point_set(point_axis(copy, dimension->axis), value);
    return copy;
}

static bool settle_host(const Plan *plan, Point *point, GError **error)
{
    if (g_strv_contains((const char *const *)plan->hosts, point->host))
        return true;
    if (g_str_equal(point->host, HOST_LOCAL))
        point_set(&point->host, host_name());
    if (g_str_equal(point->host, host_name()))
        return true;
    g_autofree char *near = suggest_near(point->host, (const char *const *)plan->hosts);
    g_autofree char *list = g_strjoinv(", ", plan->hosts);
    return error_set(
        error, "unknown host '%s'%s; this machine is '" HOST_LOCAL "', and 'hosts:' in " CONFIG_FILE_NAME " has %s",
        point->host, near, *list ? list : "no other");
}

static bool check_names(const Plan *plan, const Point *point, GError **error)
{
    if (g_strv_contains((const char *const *)plan->suites, point->suite))
        return true;
    g_autofree char *near = suggest_near(point->suite, (const char *const *)plan->suites);
    return error_set(error, "unknown suite '%s'%s", point->suite, near);
}

/* `points` holds groups of `width` that share their choices. */
static GPtrArray *multiply(const Plan *plan, const GPtrArray *points, guint width, const Dimension *dimension)
{
    GPtrArray *product = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (guint group = 0; group < points->len && product->len <= PLAN_MOST_POINTS; group += width) {
        bool is_any_open =
            varies(plan, points->pdata[group], dimension) || varies(plan, points->pdata[group + width - 1], dimension);
        for (char **value = dimension->values; *value && (is_any_open || value == dimension->values); value++)
            for (guint i = 0; i < width; i++)
                g_ptr_array_add(product, with_value(plan, points->pdata[group + i], dimension, *value));
    }
    return product;
}

static GPtrArray *expand(const Plan *plan, const Point *const *typed, guint width, GError **error)
{
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (guint i = 0; i < width; i++)
        g_ptr_array_add(points, point_copy(typed[i]));
    for (guint i = 0; i < plan->dimensions->len && points->len <= PLAN_MOST_POINTS; i++) {
        g_autoptr(GPtrArray) factor = points;
        points = multiply(plan, factor, width, &g_array_index(plan->dimensions, Dimension, i));
    }
    bool ok = points->len <= PLAN_MOST_POINTS ||
              error_set(error, "the grid has over %d points; narrow an axis", PLAN_MOST_POINTS);
    for (guint i = 0; ok && i < points->len; i++)
        ok = settle_host(plan, points->pdata[i], error) && check_names(plan, points->pdata[i], error);
    return ok ? g_steal_pointer(&points) : NULL;
}

GPtrArray *plan_points(const Plan *plan, const Point *typed, GError **error)
{
    return expand(plan, &typed, 1, error);
}

GPtrArray *plan_pairs(const Plan *plan, const Point *a, const Point *b, GError **error)
{
    if (a->host && b->host && point_differs(a, b, AXIS_HOST)) {
        error_set(error,
                  "times from two hosts cannot be compared, since they were not interleaved; ask the same of both with "
                  "--host %s,%s, and compare the ratios",
                  a->host, b->host);
        return NULL;
    }
    g_autoptr(Point) first = point_copy(a);
    g_autoptr(Point) second = point_copy(b);
    point_take(first, a->host ? a : b, AXIS_HOST);
    point_take(second, first, AXIS_HOST);
    return expand(plan, (const Point *[]){first, second}, 2, error);
}
