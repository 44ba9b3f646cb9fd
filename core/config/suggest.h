/* Near matches for a name that the user mistyped. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns " (did you mean 'a' or 'b'?)" for up to three of the NULL-terminated `known` names that are close to
 * `typed`, nearest first, or "" if none is. The caller frees it. */
char *suggest_near(const char *typed, const char *const *known);

/* Fails if `text` holds what word processors and web pages put in place of ASCII, such as a no-break space. */
bool suggest_check_typing(const char *text, GError **error);
