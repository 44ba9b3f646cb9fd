#include "core/config/progress.h"

void progress_say(const Progress *progress, double left_s, const char *format, ...)
{
    if (!progress->show)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    progress->show(progress->data, text, left_s);
}
