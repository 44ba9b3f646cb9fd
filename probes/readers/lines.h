/* Turns a program's output into lines of valid UTF-8, without terminal escapes and control characters other than the
 * tab. CR, LF and CRLF each end a line. How the input is cut makes no difference. */
#pragma once

#include "probes/readers/pattern.h"

/* A longer line comes in parts. */
enum { LONGEST_LINE = 16384 };

typedef void LineAction(void *data, Span text, bool starts_line, bool ends_line);

typedef enum { ESCAPE_NONE, ESCAPE_BEGUN, ESCAPE_SEQUENCE, ESCAPE_STRING } Escape;

/* Set the first two and zero the rest. */
typedef struct {
    LineAction *action;
    void *data;
    char text[LONGEST_LINE];
    size_t size;
    Escape escape;
    bool is_continued, follows_return;
} Lines;

void lines_feed(Lines *lines, const char *bytes, size_t size);
void lines_finish(Lines *lines);
