/* Picking things out of other programs' output. Patterns are PCRE2's, over bytes, with only ASCII in \s and \w.
 * They must be string literals or few: each is compiled once and kept. For one thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool text_matches(const char *pattern, const char *text);

/* Group 1 of the first match, or NULL. The caller frees it. */
char *text_capture(const char *pattern, const char *text);

/* Group 1 of every match. The caller frees it. */
char **text_capture_all(const char *pattern, const char *text);

/* Appends a copy of `text` to a NULL-terminated list, or to NULL, unless the list has it. */
void text_add_once(char ***list, const char *text);

/* A set of strings that it owns. */
GHashTable *text_set_new(void);

/* Adds a copy of each key of `table` to such a set. */
void text_set_add_all(GHashTable *set, GHashTable *table);

/* The keys of a table, sorted and NULL-terminated. The caller frees the array alone. */
const char **text_sorted_keys(GHashTable *table);

/* For sorting an array of pointers to strings. */
int text_compare(const void *a, const void *b);
