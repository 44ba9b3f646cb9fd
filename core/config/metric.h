/* What is measured. Less is better for all, and all go through the same comparison as times do. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    METRIC_TIME,         /* nanoseconds a call */
    METRIC_COMPILE_TIME, /* nanoseconds to compile what the kernel is made of, or to run a suite's `build` */
    METRIC_MEMORY,       /* the peak of resident bytes */
    METRIC_ALLOCATIONS,  /* a call */
    METRIC_CODE_SIZE,    /* bytes */
    METRIC_INSTRUCTIONS, /* a call */
    METRIC_CYCLES,       /* a call */
    METRIC_COUNT
} Metric;

/* What a count of 0 stands for in a ratio. */
#define METRIC_NONE_AS 1e-4

/* "compile-time" */
const char *metric_name(Metric metric);
bool metric_parse(const char *name, Metric *metric, GError **error);

/* Whether one reading tells all. */
bool metric_is_exact(Metric metric);

typedef enum { UNIT_NS, UNIT_BYTES, UNIT_COUNT } MetricUnit;
MetricUnit metric_unit(Metric metric);

/* "2.1x slower", "12% faster" or, for a size, "12% larger". The caller frees it. */
char *ratio_words(Metric metric, double ratio);
