#include "core/config/suggest.h"

#include "core/config/error.h"
#include "probes/text.h"

#include <string.h>

enum {
    MOST_SUGGESTIONS = 3,
    LONGEST_NAME = 255,
    MOST_EDITS = 3,
    SHORTEST_PART = 3,
    RANK_PART = MOST_EDITS + 1, /* one name holds the other: 'clang' and 'clang-19' */
    RANK_FAR,
};

/* Insertions, deletions, replacements and swaps of neighbours each count one. */
static size_t edit_distance(const char *one, const char *other)
{
    size_t length = strlen(other);
    size_t rows[3][LONGEST_NAME + 1] = {0};
    size_t i = 0;

    for (size_t j = 0; j <= length; j++)
        rows[0][j] = j;
    while (one[i++]) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= length; j++) {
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + (one[i - 1] != other[j - 1]));
            if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[(i - 1) % 3][length];
}

/* 0 for names that differ only in case, up to RANK_FAR. */
static size_t rank(const char *typed, const char *known)
{
    g_autofree char *one = g_ascii_strdown(typed, -1);
    g_autofree char *other = g_ascii_strdown(known, -1);
    size_t shorter = MIN(strlen(one), strlen(other));
    size_t longer = MAX(strlen(one), strlen(other));

    if (longer > LONGEST_NAME)
        return RANK_FAR;
    size_t edits = edit_distance(one, other);
    if (edits <= MIN(longer / 3, MOST_EDITS))
        return edits;
    return shorter >= SHORTEST_PART && (strstr(one, other) || strstr(other, one)) ? RANK_PART : RANK_FAR;
}

static GPtrArray *nearest_names(const char *typed, const char *const *known)
{
    size_t count = g_strv_length((char **)known);
    g_autofree size_t *ranks = g_new(size_t, count);
    GPtrArray *names = g_ptr_array_new();

    for (size_t i = 0; i < count; i++)
        ranks[i] = rank(typed, known[i]);
    for (size_t wanted = 0; wanted < RANK_FAR; wanted++) {
        for (size_t i = 0; i < count && names->len < MOST_SUGGESTIONS; i++)
            if (ranks[i] == wanted && !g_ptr_array_find_with_equal_func(names, known[i], g_str_equal, NULL))
                g_ptr_array_add(names, (char *)known[i]);
        if (wanted == 0 && names->len > 0)
            break; /* a slip of case leaves no doubt */
    }
    return names;
}

char *suggest_near(const char *typed, const char *const *known)
{
    g_autoptr(GPtrArray) names = nearest_names(typed, known);
    GString *text = g_string_new("");

    for (guint i = 0; i < names->len; i++) {
        bool last = i + 1 == names->len;
        const char *before = i == 0 ? " (did you mean " : last ? " or " : ", ";
        g_string_append_printf(text, "%s'%s'%s", before, (const char *)names->pdata[i], last ? "?)" : "");
    }
    return g_string_free(text, false);
}

bool suggest_check_typing(const char *text, GError **error)
{
    static const struct {
        const char *pattern, *message;
    } LOOKALIKES[] = {
        {"\u00a0|\u202f", "a no-break space; type a plain space"},
        {"\u3000", "a full-width space; type a plain space"},
        {"\u200b|\ufeff", "a zero-width space; delete it"},
        {"\u2018", "a curly quote; type '"},
        {"\u201c", "a curly quote; type \""},
        {"(^|[\\s=])(\u2013|\u2014|\u2212)-?[A-Za-z]", "a long dash; type -"},
    };
    for (size_t i = 0; !g_str_is_ascii(text) && i < G_N_ELEMENTS(LOOKALIKES); i++)
        if (text_matches(LOOKALIKES[i].pattern, text))
            return error_set(error, "'%s' holds %s", text, LOOKALIKES[i].message);
    return true;
}
