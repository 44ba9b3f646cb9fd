#include "cmd/view/markdown.h"

#include "cmd/view/table.h"

#include <string.h>

/* Whether the character at `at` would start a list, a rule or one of GitLab's quick actions. */
static bool starts_block(const char *line, const char *at)
{
    if (at == line)
        return strchr("-+=/", *at);
    return strchr(".)", *at) && line + strspn(line, "0123456789") == at && (!at[1] || at[1] == ' ');
}

static bool is_markup(const char *line, const char *at)
{
    if (*at == '_')
        return at == line || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    return strchr("\\`*[]|~#$", *at) || starts_block(line, at);
}

char *markdown_text(const char *text)
{
    g_autofree char *line = g_strstrip(text_printable(text));
    GString *escaped = g_string_new(NULL);
    for (const char *at = line; *at; at++) {
        if (strchr("<>&", *at))
            g_string_append(escaped, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
        else
            g_string_append_printf(escaped, "%s%c", is_markup(line, at) ? "\\" : "", *at);
        /* Mentions and links are found after escapes are undone, so only a word joiner keeps them text. */
        if ((strchr("@#!", *at) && g_ascii_isalnum(at[1])) || g_str_has_prefix(at, "://"))
            g_string_append(escaped, "&NoBreak;");
    }
    return g_string_free(escaped, false);
}

/* More backticks than `text` has in a row, and at least `least`. */
static char *fence_for(const char *text, size_t least)
{
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        least = MAX(least, strspn(at, "`") + 1);
    return g_strnfill(least, '`');
}

char *markdown_code(const char *text, bool is_cell)
{
    g_autofree char *line = text_printable(text), *fence = fence_for(line, 1);
    g_autoptr(GString) code = g_string_new(line);
    if (is_cell)
        g_string_replace(code, "|", "\\|", 0);
    const char *padding = fence[1] ? " " : "";
    return *line ? g_strconcat(fence, padding, code->str, padding, fence, NULL) : g_strdup("");
}

char *markdown_block(const char *language, const char *text)
{
    g_autofree char *fence = fence_for(text, 3);
    GString *block = g_string_new(NULL);
    g_string_append_printf(block, "%s%s\n", fence, language);
    for (const char *at = text; *at;) {
        size_t length = strcspn(at, "\t\n");
        g_autofree char *piece = g_strndup(at, length), *printable = text_printable(piece);
        g_string_append_printf(block, "%s%c", printable, at[length] == '\t' && at[length + 1] ? '\t' : '\n');
        at += length + (at[length] != '\0');
    }
    g_string_append_printf(block, "%s\n", fence);
    return g_string_free(block, false);
}
