#include "probes/text.h"

#include <stdlib.h>

static GRegex *compiled(const char *pattern)
{
    static GHashTable *known;
    if (!known)
        known = g_hash_table_new(g_str_hash, g_str_equal);
    GRegex *regex = g_hash_table_lookup(known, pattern);
    if (!regex) {
        regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
        g_assert(regex);
        g_hash_table_insert(known, g_strdup(pattern), regex);
    }
    return regex;
}

bool text_matches(const char *pattern, const char *text)
{
    return g_regex_match(compiled(pattern), text, 0, NULL);
}

char *text_capture(const char *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(compiled(pattern), text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

char **text_capture_all(const char *pattern, const char *text)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(compiled(pattern), text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 1));
    g_ptr_array_add(found, NULL);
    return (char **)g_ptr_array_free(found, FALSE);
}

void text_add_once(char ***list, const char *text)
{
    guint count = *list ? g_strv_length(*list) : 0;
    if (count && g_strv_contains((const char *const *)*list, text))
        return;
    *list = g_renew(char *, *list, count + 2);
    (*list)[count] = g_strdup(text);
    (*list)[count + 1] = NULL;
}

GHashTable *text_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

int text_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void text_set_add_all(GHashTable *set, GHashTable *table)
{
    GHashTableIter each;
    gpointer key;
    for (g_hash_table_iter_init(&each, table); g_hash_table_iter_next(&each, &key, NULL);)
        g_hash_table_add(set, g_strdup(key));
}

const char **text_sorted_keys(GHashTable *table)
{
    guint count;
    gpointer *keys = g_hash_table_get_keys_as_array(table, &count);
    qsort(keys, count, sizeof *keys, text_compare);
    return (const char **)keys;
}
