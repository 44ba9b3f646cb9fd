#include "cmd/view/growths.h"

#include "cmd/view/json.h"
#include "cmd/view/table.h"
#include "cmd/view/terminal.h"
#include "core/explain/growth.h"

/* One kernel with one variant. */
typedef struct {
    Point *point; /* its `kernel` is the last case that was timed */
    char *kernel;
    Sweep *sweep;
} Series;

struct Growths {
    GPtrArray *series;
    GHashTable *by_name;
};

typedef struct {
    const Series *series;
    Growth growth;
    const Series *lower; /* a variant whose order is lower, or NULL */
} Fit;

static void series_free(Series *series)
{
    point_free(series->point);
    sweep_free(series->sweep);
    g_free(series->kernel);
    g_free(series);
}

Growths *growths_new(void)
{
    Growths growths = {g_ptr_array_new_with_free_func((GDestroyNotify)series_free),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&growths, sizeof growths);
}

void growths_free(Growths *growths)
{
    g_ptr_array_unref(growths->series);
    g_hash_table_unref(growths->by_name);
    g_free(growths);
}

void growths_add(Growths *growths, const Row *row)
{
    for (guint i = 0; i < row->contest->seats->len; i++) {
        const Seat *seat = row->contest->seats->pdata[i];
        const Point *point = seat->entry->point;
        if (seat->status != STATUS_OK || !growth_parameters(point->kernel))
            continue;
        g_autofree char *kernel = g_strndup(point->kernel, strcspn(point->kernel, "/")),
                        *variant = point_variant(point);
        char *name = g_strjoin("\n", point->suite, kernel, variant, NULL);
        Series *series = g_hash_table_lookup(growths->by_name, name);
        if (!series) {
            series = g_memdup2(&(Series){point_copy(point), g_steal_pointer(&kernel), sweep_new()}, sizeof(Series));
            g_ptr_array_add(growths->series, series);
        }
        g_hash_table_insert(growths->by_name, name, series);
        point_set(&series->point->kernel, point->kernel);
        sweep_add(series->sweep, point->kernel, seat->ns);
    }
}

static bool are_rivals(const Fit *a, const Fit *b)
{
    return !(point_differences(a->series->point, b->series->point) & (1U << AXIS_SUITE | 1U << AXIS_KERNEL)) &&
           g_str_equal(a->growth.parameter, b->growth.parameter);
}

/* A parameter with which no variant's time grows is no size, and is left out. */
static GArray *fit_all(const Growths *growths)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Fit));
    for (guint i = 0; i < growths->series->len; i++) {
        Fit fit = {.series = growths->series->pdata[i]};
        for (guint j = 0; j < growth_parameters(fit.series->point->kernel); j++)
            if (growth_fit(fit.series->sweep, fit.series->point->kernel, j, &fit.growth))
                g_array_append_val(all, fit);
    }
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(Fit));
    for (guint i = 0; i < all->len; i++) {
        Fit fit = g_array_index(all, Fit, i);
        bool is_size = false;
        for (guint j = 0; j < all->len; j++) {
            const Fit *rival = &g_array_index(all, Fit, j);
            if (!are_rivals(&fit, rival))
                continue;
            is_size |= growth_is_real(&rival->growth);
            fit.lower = !fit.lower && growth_is_steeper(&rival->growth, &fit.growth) ? rival->series : fit.lower;
        }
        if (is_size)
            g_array_append_val(kept, fit);
    }
    return kept;
}

void growths_print(const Growths *growths)
{
    g_autoptr(GArray) fits = fit_all(growths);
    g_autoptr(Table) table = table_new("  ");
    for (guint i = 0; i < fits->len; i++) {
        const Fit *fit = &g_array_index(fits, Fit, i);
        g_autofree char *variant = point_variant(fit->series->point), *order = growth_order(&fit->growth),
                        *lower = fit->lower ? point_variant(fit->lower->point) : NULL;
        table_add(table, ALIGN_LEFT, "", "%s", fit->series->kernel);
        table_add(table, ALIGN_LEFT, "", "%s", variant);
        table_add(table, ALIGN_LEFT, "", "%s", order);
        table_add(table, ALIGN_LEFT, terminal_colour(COLOUR_FAINT), "from %.0f to %.0f", fit->growth.least,
                  fit->growth.most);
        if (lower)
            table_add(table, ALIGN_LEFT, terminal_colour(COLOUR_BAD), "a higher order than with %s", lower);
        table_end_row(table);
    }
    if (!fits->len)
        return;
    putchar('\n');
    terminal_line(COLOUR_BOLD, "Growth");
    table_print(table, stdout);
}

json_t *json_of_growths(const Growths *growths)
{
    g_autoptr(GArray) fits = fit_all(growths);
    json_t *array = json_array();
    for (guint i = 0; i < fits->len; i++) {
        const Fit *fit = &g_array_index(fits, Fit, i);
        json_t *object = json_of_point(fit->series->point);
        json_object_update_new(object,
                               json_pack("{so so so sb}", "kernel", json_of_text(fit->series->kernel), "parameter",
                                         json_of_text(fit->growth.parameter), "exponent",
                                         json_of_number(fit->growth.exponent), "higher_order", fit->lower != NULL));
        json_array_append_new(array, object);
    }
    return array;
}
