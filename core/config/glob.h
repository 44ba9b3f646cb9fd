/* File patterns as perfhunt.yaml spells them, matched against paths from the top of the work tree. */
#pragma once

#include <stdbool.h>

/* `*`, `?` and `[...]` stay within one name; a name `**` stands for any number of folders, or none.
 * A pattern that matches a folder matches everything under it, and "." matches every path. */
bool glob_matches(const char *pattern, const char *path);

/* Whether any of the NULL-terminated `patterns` matches. */
bool glob_any_matches(char *const *patterns, const char *path);

/* A pattern that matches this path alone. The caller frees it. */
char *glob_literally(const char *path);
