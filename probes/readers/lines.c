#include "probes/readers/lines.h"

enum { ESC = 0x1B, LONGEST_CHARACTER = 4 };

static void hand_on(Lines *lines, size_t size, bool ends_line)
{
    g_autofree char *mended =
        g_utf8_validate_len(lines->text, size, NULL) ? NULL : g_utf8_make_valid(lines->text, size);
    lines->action(lines->data, mended ? span_of(mended) : (Span){lines->text, size}, !lines->is_continued, ends_line);
    lines->is_continued = !ends_line;
    lines->size -= size;
    if (lines->size)
        memmove(lines->text, lines->text + size, lines->size);
}

/* The last character may be incomplete, so it stays behind. */
static void hand_on_part(Lines *lines)
{
    size_t size = LONGEST_LINE - 1;
    while (size > LONGEST_LINE - LONGEST_CHARACTER && (lines->text[size] & 0xC0) == 0x80)
        size--;
    hand_on(lines, size, false);
}

static Escape escape_after(Escape escape, unsigned char c)
{
    switch (escape) {
    case ESCAPE_BEGUN:
        return c == '[' ? ESCAPE_SEQUENCE : c == ']' ? ESCAPE_STRING : c < '0' ? ESCAPE_BEGUN : ESCAPE_NONE;
    case ESCAPE_SEQUENCE:
        return c < '@' ? ESCAPE_SEQUENCE : ESCAPE_NONE;
    default:
        return c == '\a' ? ESCAPE_NONE : ESCAPE_STRING;
    }
}

void lines_feed(Lines *lines, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char c = bytes[i];
        if (c == '\n' || c == '\r') {
            if (!lines->follows_return)
                hand_on(lines, lines->size, true);
            lines->follows_return = c == '\r';
            lines->escape = ESCAPE_NONE;
        } else if (c == ESC) {
            lines->escape = ESCAPE_BEGUN;
        } else if (lines->escape) {
            lines->escape = escape_after(lines->escape, c);
        } else if ((c >= ' ' && c != 0x7F) || c == '\t') {
            lines->follows_return = false;
            lines->text[lines->size++] = c;
            if (lines->size == LONGEST_LINE)
                hand_on_part(lines);
        }
    }
}

void lines_finish(Lines *lines)
{
    if (lines->size)
        hand_on(lines, lines->size, true);
}
