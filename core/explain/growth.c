#include "core/explain/growth.h"

#include <math.h>

enum { LEAST_VALUES = 3 };
static const double LEAST_SPAN = 4, LEAST_EXPONENT = 0.3, LEAST_RISE = 0.6, LEAST_STEP_RISE = 0.45;

struct Sweep {
    GPtrArray *cases; /* each split at its slashes */
    GArray *times;
};

/* Logarithms. */
typedef struct {
    double size, time;
} Dot;

Sweep *sweep_new(void)
{
    Sweep sweep = {g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev),
                   g_array_new(FALSE, FALSE, sizeof(double))};
    return g_memdup2(&sweep, sizeof sweep);
}

void sweep_free(Sweep *sweep)
{
    g_ptr_array_unref(sweep->cases);
    g_array_unref(sweep->times);
    g_free(sweep);
}

void sweep_add(Sweep *sweep, const char *name, double ns)
{
    if (!(ns > 0))
        return;
    g_ptr_array_add(sweep->cases, g_strsplit(name, "/", -1));
    g_array_append_val(sweep->times, ns);
}

guint growth_parameters(const char *name)
{
    guint count = 0;
    for (; *name; name++)
        count += *name == '/';
    return count;
}

/* Of "n=100", or of a harness's "size:100" or "100"; 0 if it is no number. */
static double value_of(const char *part)
{
    const char *sign = strpbrk(part, "=:");
    char *end;
    double value = g_ascii_strtod(sign ? sign + 1 : part, &end);
    return *end || !isfinite(value) ? 0 : value;
}

static bool differs_only_at(char *const *a, char *const *b, guint index)
{
    for (guint i = 0; a[i] || b[i]; i++)
        if (!a[i] || !b[i] || (i != index && !g_str_equal(a[i], b[i])))
            return false;
    return true;
}

static int smallest_first(const void *a, const void *b)
{
    return (((const Dot *)a)->size > ((const Dot *)b)->size) - (((const Dot *)a)->size < ((const Dot *)b)->size);
}

static double slope_of(const Dot *dots, guint count)
{
    double mean = 0, spread = 0, rise = 0;
    for (guint i = 0; i < count; i++)
        mean += dots[i].size / count;
    for (guint i = 0; i < count; i++) {
        spread += (dots[i].size - mean) * (dots[i].size - mean);
        rise += (dots[i].size - mean) * dots[i].time;
    }
    return rise / spread;
}

bool growth_fit(const Sweep *sweep, const char *through, guint index, Growth *growth)
{
    g_auto(GStrv) held = g_strsplit(through, "/", -1);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Dot));
    for (guint i = 0; i < sweep->cases->len; i++) {
        char **parts = sweep->cases->pdata[i];
        if (differs_only_at(parts, held, index + 1) && value_of(parts[index + 1]) > 0)
            g_array_append_vals(
                all, &(Dot){log(value_of(parts[index + 1])), log(g_array_index(sweep->times, double, i))}, 1);
    }
    g_array_sort(all, smallest_first);
    const Dot *dots = (Dot *)all->data;
    guint count = all->len;
    if (count < LEAST_VALUES || dots[count - 1].size - dots[0].size < log(LEAST_SPAN) - 1e-9)
        return false;
    /* The smallest sizes mostly time what is constant, so a long sweep is fitted by its upper part. */
    guint first = 0;
    while (first < count / 2 && count - first > LEAST_VALUES + 1 &&
           dots[count - 1].size - dots[first + 1].size > log(LEAST_SPAN))
        first++;
    *growth = (Growth){"n",
                       round(exp(dots[first].size)),
                       round(exp(dots[count - 1].size)),
                       (int)(count - first),
                       slope_of(dots + first, count - first),
                       {slope_of(dots + count - 3, 2), slope_of(dots + count - 2, 2)},
                       index};
    size_t length = strcspn(held[index + 1], "=:");
    if (held[index + 1][length])
        g_snprintf(growth->parameter, sizeof growth->parameter, "%.*s", (int)length, held[index + 1]);
    return true;
}

bool growth_is_real(const Growth *growth)
{
    return MIN(growth->exponent, MIN(growth->steps[0], growth->steps[1])) >= LEAST_EXPONENT;
}

bool growth_is_steeper(const Growth *a, const Growth *b)
{
    return b->exponent - a->exponent >= LEAST_RISE && b->steps[0] - a->steps[0] >= LEAST_STEP_RISE &&
           b->steps[1] - a->steps[1] >= LEAST_STEP_RISE;
}

char *growth_order(const Growth *growth)
{
    return g_strdup_printf("%s^%.1f", growth->parameter, fabs(growth->exponent) < 0.05 ? 0 : growth->exponent);
}
