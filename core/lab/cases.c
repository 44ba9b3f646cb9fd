#include "core/lab/cases.h"

#include "core/config/error.h"
#include "core/lab/lab.h"
#include "probes/text.h"

#include <inttypes.h>

bool selection_may_want(const char *kernel, const void *data)
{
    const Selection *selection = data;
    if (selection->name)
        return case_is_of(selection->name, kernel);
    if (!selection->filter || g_regex_match(selection->filter, kernel, 0, NULL))
        return true;
    const char *pattern = g_regex_get_pattern(selection->filter);
    g_autofree char *name_end = text_capture("^\\^?(\\w+)/[^|]*$", pattern);
    return name_end ? g_str_has_suffix(kernel, name_end) : text_matches("[/=]|(?<![\\w{,])\\d", pattern);
}

bool selection_test(const Selection *selection, const char *kernel, const char *name, bool *is_wanted, GError **error)
{
    g_autoptr(GError) limit = NULL;
    const GRegex *filter = selection->filter;
    *is_wanted = selection->name ? case_is_of(name, selection->name)
                                 : !filter || g_regex_match_full(filter, name, -1, 0, 0, NULL, &limit) ||
                                       (!limit && g_regex_match_full(filter, kernel, -1, 0, 0, NULL, &limit));
    return !limit || error_set(error, "-k backtracks too much on '%s'; take out any repeat within a repeat", name);
}

/* A sweep that is reached twice lists its values twice. */
static GPtrArray *parameters_named(const GArray *sweeps, const char *name)
{
    GPtrArray *parameters = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < sweeps->len && parameters->len <= MOST_CASES; i++) {
        const SweepValue *sweep = &g_array_index(sweeps, SweepValue, i);
        g_autofree char *parameter = g_strdup_printf("/%s=%" PRId64, name, sweep->value);
        if (g_str_equal(sweep->name, name) &&
            !g_ptr_array_find_with_equal_func(parameters, parameter, g_str_equal, NULL))
            g_ptr_array_add(parameters, g_steal_pointer(&parameter));
    }
    return parameters;
}

char **cases_of(const char *kernel, const GArray *sweeps)
{
    g_auto(GStrv) cases = g_strdupv((char *[]){(char *)kernel, NULL});
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < sweeps->len; i++) {
        char *name = g_array_index(sweeps, SweepValue, i).name;
        if (!g_hash_table_add(done, name))
            continue;
        g_autoptr(GPtrArray) parameters = parameters_named(sweeps, name);
        size_t count = (size_t)g_strv_length(cases) * parameters->len;
        if (count > MOST_CASES)
            return NULL;
        g_auto(GStrv) shorter = cases;
        cases = g_new0(char *, count + 1);
        for (size_t j = 0; j < count; j++)
            cases[j] = g_strconcat(shorter[j / parameters->len], parameters->pdata[j % parameters->len], NULL);
    }
    return g_steal_pointer(&cases);
}
