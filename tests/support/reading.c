#include "tests/support/reading.h"

#include <math.h>

static void spell(GString *text, const Result *result)
{
    g_assert(*result->name && g_utf8_validate(result->name, -1, NULL));
    g_string_append_printf(text, "%s%s", text->len ? "; " : "", result->name);
    if (result->failure) {
        g_assert(isnan(result->ns) && g_utf8_validate(result->failure, -1, NULL));
        g_string_append_printf(text, "!%s", result->failure);
        return;
    }
    g_assert(isfinite(result->ns) && result->ns > 0);
    g_string_append_printf(text, "=%.10g", result->ns);
    if (!isnan(result->allocations) || !isnan(result->bytes))
        g_string_append_printf(text, " %.10g %.10g", result->allocations, result->bytes);
}

char *reading_finish(Reader *reader)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) results = reader_finish(reader, &error);
    if (!results) {
        g_assert(g_utf8_validate(error->message, -1, NULL));
        return g_strconcat("error: ", error->message, NULL);
    }
    GString *text = g_string_new("");
    for (guint i = 0; i < results->len; i++)
        spell(text, &g_array_index(results, Result, i));
    return g_string_free(text, FALSE);
}

char *reading_of(const Format *format, char *const *names, const char *text, size_t size, GRand *random)
{
    g_autoptr(Reader) reader = reader_new(format, names);
    for (size_t at = 0; at < size;) {
        size_t piece = random ? (size_t)g_rand_int_range(random, 0, 2 << g_rand_int_range(random, 0, 10)) : size;
        piece = MIN(piece, size - at);
        reader_feed(reader, text + at, piece);
        at += piece;
    }
    return reading_finish(reader);
}
