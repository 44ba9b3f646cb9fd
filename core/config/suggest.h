/* Near matches for a name that the user mistyped. */
#pragma once

/* Returns " (did you mean 'a' or 'b'?)" for up to three of the NULL-terminated `known` names that are close to
 * `typed`, nearest first, or "" if none is. The caller frees it. */
char *suggest_near(const char *typed, const char *const *known);
