#include "core/attribute/editions.h"

/* `leaders` is a forest over the traces' indices, whose roots are the newest. */
static guint find_leader(guint *leaders, guint index)
{
    while (leaders[index] != index) {
        leaders[index] = leaders[leaders[index]];
        index = leaders[index];
    }
    return index;
}

/* Joins the trace at `index` to the last one that had `key`. */
static void join_last(GHashTable *last, guint32 key, guint *leaders, guint index)
{
    void *earlier;
    if (g_hash_table_lookup_extended(last, GUINT_TO_POINTER(key), NULL, &earlier))
        leaders[find_leader(leaders, GPOINTER_TO_UINT(earlier))] = index;
    g_hash_table_insert(last, GUINT_TO_POINTER(key), GUINT_TO_POINTER(index));
}

static bool has_one_setup(const Trace *traces, guint count)
{
    for (guint i = 1; i < count; i++)
        if (traces[i].setup != traces[0].setup)
            return false;
    return true;
}

void editions_number(GArray *traces)
{
    Trace *all = (Trace *)traces->data;
    if (has_one_setup(all, traces->len))
        return;
    g_autoptr(GHashTable) by_setup = g_hash_table_new(NULL, NULL), by_program = g_hash_table_new(NULL, NULL);
    g_autofree guint *leaders = g_new(guint, traces->len);
    for (guint i = 0; i < traces->len; i++) {
        leaders[i] = i;
        if (all[i].failure)
            continue;
        join_last(by_setup, all[i].setup, leaders, i);
        if (all[i].program)
            join_last(by_program, all[i].program, leaders, i);
    }
    for (guint i = 0; i < traces->len; i++)
        all[i].edition = find_leader(leaders, i);
}
