#include "probes/text.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

typedef struct {
    pcre2_code *code;
    pcre2_match_data *match;
} Compiled;

/* Not GRegex, which reads bytes as Latin-1: it takes the second byte of "à" for a space, and of "Å" for a line end. */
static const Compiled *compiled(const char *pattern)
{
    static GHashTable *known;
    if (!known)
        known = g_hash_table_new(g_str_hash, g_str_equal);
    Compiled *found = g_hash_table_lookup(known, pattern);
    if (!found) {
        g_autofree char *source = g_strconcat("(*ANYCRLF)", pattern, NULL);
        pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, 0, &(int){0}, &(size_t){0}, NULL);
        g_assert(code);
        pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
        found = g_memdup2(&(Compiled){code, pcre2_match_data_create_from_pattern(code, NULL)}, sizeof *found);
        g_hash_table_insert(known, g_strdup(pattern), found);
    }
    return found;
}

/* The starts and ends of the match and its groups, or NULL. */
static const size_t *find(const Compiled *regex, const char *text, size_t size, size_t from)
{
    int outcome = pcre2_match(regex->code, (PCRE2_SPTR)text, size, from, 0, regex->match, NULL);
    if (outcome == PCRE2_ERROR_JIT_STACKLIMIT)
        outcome = pcre2_match(regex->code, (PCRE2_SPTR)text, size, from, PCRE2_NO_JIT, regex->match, NULL);
    return outcome > 0 ? pcre2_get_ovector_pointer(regex->match) : NULL;
}

static char *first_group(const char *text, const size_t *ends)
{
    return ends[2] == PCRE2_UNSET ? g_strdup("") : g_strndup(text + ends[2], ends[3] - ends[2]);
}

bool text_matches(const char *pattern, const char *text)
{
    return find(compiled(pattern), text, strlen(text), 0);
}

char *text_capture(const char *pattern, const char *text)
{
    const size_t *ends = find(compiled(pattern), text, strlen(text), 0);
    return ends ? first_group(text, ends) : NULL;
}

char **text_capture_all(const char *pattern, const char *text)
{
    const Compiled *regex = compiled(pattern);
    GPtrArray *found = g_ptr_array_new();
    size_t size = strlen(text), from = 0;
    for (const size_t *ends; from <= size && (ends = find(regex, text, size, from));) {
        g_ptr_array_add(found, first_group(text, ends));
        from = ends[1] + (ends[0] == ends[1]);
    }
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
