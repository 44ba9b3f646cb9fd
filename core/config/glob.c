#include "core/config/glob.h"

#include <glib.h>
#include <string.h>

/* Patterns and paths are walked in place: a name ends at a slash or at the end of the text. */
static bool ends_name(char byte)
{
    return byte == '/' || byte == '\0';
}

static const char *next_name(const char *text)
{
    const char *end = strchrnul(text, '/');
    return *end ? end + 1 : end;
}

/* Steps over one character, whatever the locale. A byte that is not UTF-8 is a character of its own. */
static gunichar take_character(const char **text)
{
    guchar byte = **text;
    gunichar character = byte < 0x80 ? byte : g_utf8_get_char_validated(*text, -1);
    bool valid = character <= 0x10ffff;
    *text += valid ? g_utf8_skip[byte] : 1;
    return valid ? character : 0x110000U + byte;
}

/* `pattern` is at a `[`. Returns what follows the class, or NULL if the class is never closed. */
static const char *class_test(const char *pattern, gunichar character, bool *matches)
{
    bool negated = pattern[1] == '!' || pattern[1] == '^';
    bool found = false;

    pattern += negated ? 2 : 1;
    do {
        if (ends_name(*pattern))
            return NULL;
        gunichar low = take_character(&pattern);
        gunichar high = low;
        if (pattern[0] == '-' && pattern[1] != ']' && !ends_name(pattern[1])) {
            pattern++;
            high = take_character(&pattern);
        }
        found |= low <= character && character <= high;
    } while (*pattern != ']');
    *matches = found != negated;
    return pattern + 1;
}

/* Steps over one element of `pattern` other than `*`, and says whether it matches `character`. */
static bool take_element(const char **pattern, gunichar character)
{
    if (ends_name(**pattern))
        return false;

    bool matches = false;
    const char *after_class = **pattern == '[' ? class_test(*pattern, character, &matches) : NULL;
    if (after_class) {
        *pattern = after_class;
        return matches;
    }
    gunichar wanted = take_character(pattern);
    return wanted == '?' || wanted == character;
}

/* Only the latest `*` is ever retried: it can absorb whatever an earlier one could, so the work is at most the product
 * of the two lengths. */
static bool wildcards_match(const char *pattern, const char *name)
{
    const char *after_star = NULL;
    const char *retry = NULL;

    while (!ends_name(*name)) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (!take_element(&pattern, take_character(&name))) {
            if (!after_star)
                return false;
            take_character(&retry);
            pattern = after_star;
            name = retry;
        }
    }
    return ends_name(pattern[strspn(pattern, "*")]);
}

static bool names_equal(const char *one, const char *other)
{
    for (; !ends_name(*one) && *one == *other; one++)
        other++;
    return ends_name(*one) && ends_name(*other);
}

/* As wildcards_match(), with names for characters and `**` for `*`. */
bool glob_matches(const char *pattern, const char *path)
{
    const char *after_stars = NULL;
    const char *retry = NULL;

    if (strcmp(pattern, ".") == 0)
        return true;
    while (*pattern) {
        if (names_equal(pattern, "**")) {
            after_stars = pattern = next_name(pattern);
            retry = path;
        } else if (*path && (names_equal(pattern, path) || wildcards_match(pattern, path))) {
            /* A name always matches itself, so that a folder called "v[2]" needs no escape. */
            pattern = next_name(pattern);
            path = next_name(path);
        } else if (*path && after_stars) {
            pattern = after_stars;
            path = retry = next_name(retry);
        } else {
            return false;
        }
    }
    return true;
}

bool glob_any_matches(char *const *patterns, const char *path)
{
    for (; *patterns; patterns++)
        if (glob_matches(*patterns, path))
            return true;
    return false;
}

char *glob_literally(const char *path)
{
    GString *pattern = g_string_new(NULL);
    for (; *path; path++)
        g_string_append_printf(pattern, strchr("*?[", *path) ? "[%c]" : "%c", *path);
    return g_string_free(pattern, FALSE);
}
