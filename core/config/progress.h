/* How core/ says what it is doing, since it never prints. */
#pragma once

#include <glib.h>

typedef struct {
    /* `left_s` is a guess at the time to the end of the command, or 0. May be NULL. */
    void (*show)(void *data, const char *text, double left_s);
    void *data;
} Progress;

void progress_say(const Progress *progress, double left_s, const char *format, ...) G_GNUC_PRINTF(3, 4);
