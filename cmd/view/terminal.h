/* Colour, units, sentences and the progress line. Strings that are returned are the caller's to free. */
#pragma once

#include "core/config/metric.h"
#include "core/config/progress.h"

#include <stdbool.h>

typedef enum { COLOUR_NONE, COLOUR_BOLD, COLOUR_FAINT, COLOUR_GOOD, COLOUR_BAD, COLOUR_WARNING } Colour;

/* The escape sequence; "" unless standard output is a terminal and NO_COLOR is unset. */
const char *terminal_colour(Colour colour);

/* Prints a line that cannot steer the terminal, whatever text of the user's is in it. */
void terminal_line(Colour colour, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* On standard error: one line that is rewritten on a terminal, plain lines elsewhere. */
Progress terminal_progress(void);
void terminal_clear_progress(void);

/* "252 µs" */
char *format_time(double ns);

/* A time, "1.20 MB" or "3". */
char *format_value(Metric metric, double value);

/* "16.3 GB/s" */
char *format_throughput(double work, const char *unit, double ns);

/* "8.9x" or "1.023x" */
char *format_ratio(double ratio);

/* "8.7x to 9.1x" */
char *format_interval(double low, double high);

/* The same, beside ratio_words(): a speed-up's is turned over, as its words are. */
char *format_change_interval(double low, double high);
