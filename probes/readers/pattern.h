/* PCRE2 patterns with named groups, over valid UTF-8, and with limits on the work and memory of a match. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A stretch of text, not NUL-terminated. `start` is NULL for a group that took no part in a match. */
typedef struct {
    const char *start;
    size_t size;
} Span;

Span span_of(const char *text);
const char *span_end(Span span);
Span span_trim(Span span);
bool span_is(Span span, const char *text);
bool span_ends_with(Span span, const char *text);

/* Makes `string` a copy of `span`. */
void span_assign(GString *string, Span span);

/* Holds its latest match, whose spans point into the text that was searched. */
typedef struct Pattern Pattern;

Pattern *pattern_new(const char *source, GError **error);
void pattern_free(Pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

bool pattern_has_group(const Pattern *pattern, const char *name);

typedef enum { MATCH_NONE, MATCH_FOUND, MATCH_TOO_COSTLY } MatchOutcome;

/* Looks for a match that is not empty, from byte `from` on. */
MatchOutcome pattern_find(Pattern *pattern, Span text, size_t from);

Span pattern_matched(const Pattern *pattern);
Span pattern_group(const Pattern *pattern, const char *name);
