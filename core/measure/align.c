#include "core/measure/align.h"

static char *key_of(const Entry *entry, AlignBy by)
{
    const Point *point = entry->point;
    return by == ALIGN_BY_PARAMETERS ? g_strdup(strchrnul(point->kernel, '/'))
                                     : g_strconcat(by == ALIGN_BY_CASE ? "" : point->suite, "\n", point->kernel, NULL);
}

static bool is_unbuilt(const Entry *entry)
{
    return !*entry->identity.hex;
}

typedef struct {
    AlignBy by;
    GHashTable *rows; /* key to row */
    GPtrArray *keys;
    GPtrArray *examples; /* the first entry of each key */
} Index;

static void add_key(Index *index, Alignment *alignment, Entry *entry)
{
    g_autofree char *key = key_of(entry, index->by);
    for (guint i = 0; is_unbuilt(entry) && i < index->keys->len; i++)
        if (case_is_of(index->keys->pdata[i], key))
            return;
    if (g_hash_table_contains(index->rows, key))
        return;
    g_ptr_array_add(alignment->rows, g_ptr_array_new());
    g_hash_table_insert(index->rows, key, alignment->rows->pdata[alignment->rows->len - 1]);
    g_ptr_array_add(index->keys, g_steal_pointer(&key));
    g_ptr_array_add(index->examples, entry);
}

static void place(const Index *index, Alignment *alignment, Entry *entry)
{
    g_autofree char *key = key_of(entry, index->by);
    GPtrArray *row = g_hash_table_lookup(index->rows, key);
    if (row)
        g_ptr_array_add(row, entry);
    for (guint i = 0; !row && i < index->keys->len; i++)
        if (case_is_of(index->keys->pdata[i], key)) {
            const char *parameters = strchrnul(((Entry *)index->examples->pdata[i])->point->kernel, '/');
            g_autofree char *name =
                g_strdup_printf("%.*s%s", (int)strcspn(entry->point->kernel, "/"), entry->point->kernel, parameters);
            Entry *stand_in = entry_new(entry->point, name);
            entry_fail(stand_in, entry->status, entry->detail);
            stand_in->cc_version = entry->cc_version;
            stand_in->target_meaning = entry->target_meaning;
            g_ptr_array_add(alignment->stand_ins, stand_in);
            g_ptr_array_add(alignment->rows->pdata[i], stand_in);
        }
}

Alignment *alignment_new(GPtrArray *const *lists, guint count, AlignBy by)
{
    Alignment *alignment = g_new(Alignment, 1);
    *alignment = (Alignment){g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                             g_ptr_array_new_with_free_func((GDestroyNotify)entry_free)};
    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) examples = g_ptr_array_new();
    Index index = {by, rows, keys, examples};
    enum { BUILT_KEYS, UNBUILT_KEYS, PLACES };
    for (int pass = BUILT_KEYS; pass <= PLACES; pass++)
        for (guint i = 0; i < count; i++)
            for (guint j = 0; j < lists[i]->len; j++) {
                Entry *entry = lists[i]->pdata[j];
                if (pass == PLACES)
                    place(&index, alignment, entry);
                else if (is_unbuilt(entry) == (pass == UNBUILT_KEYS))
                    add_key(&index, alignment, entry);
            }
    return alignment;
}

void alignment_free(Alignment *alignment)
{
    g_ptr_array_unref(alignment->rows);
    g_ptr_array_unref(alignment->stand_ins);
    g_free(alignment);
}
