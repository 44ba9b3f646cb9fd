#include "core/explain/sums.h"

#include "probes/text.h"

GHashTable *sums_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void sums_add(GHashTable *sums, const char *name, double amount)
{
    double *sum = g_hash_table_lookup(sums, name);
    if (!sum)
        g_hash_table_insert(sums, g_strdup(name), sum = g_new0(double, 1));
    *sum += amount;
}

double sums_get(GHashTable *sums, const char *name)
{
    const double *sum = g_hash_table_lookup(sums, name);
    return sum ? *sum : 0;
}

const char *sums_top(GHashTable *sums)
{
    g_autofree const char **names = text_sorted_keys(sums);
    const char *top = *names;
    for (const char **name = names; *name; name++)
        top = sums_get(sums, *name) > sums_get(sums, top) ? *name : top;
    return top;
}
