#include "cmd/view/terminal.h"

#include "cmd/view/table.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool can_steer(int fd)
{
    return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

const char *terminal_colour(Colour colour)
{
    static const char *const SEQUENCES[] = {"", "\033[1m", "\033[2m", "\033[32m", "\033[1;31m", "\033[33m"};
    const char *refusal = g_getenv("NO_COLOR");
    return can_steer(STDOUT_FILENO) && !(refusal && *refusal) ? SEQUENCES[colour] : "";
}

void terminal_line(Colour colour, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments), *printable = text_printable(text);
    va_end(arguments);
    const char *sequence = terminal_colour(colour);
    printf("%s%s%s\n", sequence, printable, *sequence ? "\033[0m" : "");
}

static void show_progress(void *data G_GNUC_UNUSED, const char *text, double left_s)
{
    g_autofree char *printable = text_printable(text);
    if (!can_steer(STDERR_FILENO)) {
        fprintf(stderr, "%s\n", printable);
        return;
    }
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    g_autofree char *line = left_s <= 0    ? g_strconcat(printable, "...", NULL)
                            : left_s < 120 ? g_strdup_printf("%s; about %.0f s to go", printable, ceil(left_s))
                                           : g_strdup_printf("%s; about %.0f min to go", printable, left_s / 60);
    g_autofree char *fitted =
        g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), size.ws_col ? size.ws_col - 1 : 79));
    fprintf(stderr, "\r%s\033[K", fitted);
}

Progress terminal_progress(void)
{
    return (Progress){show_progress, NULL};
}

void terminal_clear_progress(void)
{
    if (can_steer(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

/* Three digits, and the unit that they are in: each of `units` is a thousand of the one before. */
static char *format_scaled(double value, const char *const *units, const char *suffix)
{
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    return g_strdup_printf("%.*f %s%s", value < 9.995 ? 2 : value < 99.95, value, *units, suffix);
}

char *format_time(double ns)
{
    return format_scaled(ns, (const char *[]){"n", "µ", "m", "", NULL}, "s");
}

char *format_value(Metric metric, double value)
{
    if (metric_unit(metric) == UNIT_NS)
        return format_time(value);
    if (value < 100000)
        return g_strdup_printf("%.*g%s", value < 100 ? 3 : 5, value, metric_unit(metric) == UNIT_BYTES ? " B" : "");
    return format_scaled(value, (const char *[]){"", "k", "M", "G", "T", NULL},
                         metric_unit(metric) == UNIT_BYTES ? "B" : "");
}

char *format_throughput(double work, const char *unit, double ns)
{
    const char *suffix = g_str_equal(unit, "bytes") ? "B/s" : g_str_equal(unit, "flops") ? "FLOP/s" : "items/s";
    bool is_word = *suffix == 'i';
    return format_scaled(work / ns * 1e9,
                         is_word ? (const char *[]){"", "k ", "M ", "G ", "T ", NULL}
                                 : (const char *[]){"", "k", "M", "G", "T", NULL},
                         suffix);
}

char *format_ratio(double ratio)
{
    return g_strdup_printf("%.*fx", ratio < 0.1 || fabs(ratio - 1) < 0.1 ? 3 : ratio < 10 ? 2 : ratio < 100, ratio);
}

char *format_interval(double low, double high)
{
    g_autofree char *from = format_ratio(low), *to = format_ratio(high);
    return high > 1e9 ? g_strconcat(from, " or more", NULL) : g_strconcat(from, " to ", to, NULL);
}

char *format_change_interval(double low, double high)
{
    return low * high < 1 ? format_interval(1 / high, 1 / low) : format_interval(low, high);
}
