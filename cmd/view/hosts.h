/* Tables with a column for each host, made from what the workers printed as JSON. Only ratios are set side by side.
 *
 *     argmin/n=512000
 *       compiler  flags  target     zen2  vs best      zen4  vs best
 *       clang     -O2    default  410 µs     best    252 µs     best
 *       clang     -O2    native   412 µs   1.005x   2.24 ms    8.89x
 *
 *       clang -O2 -march=native is slower than clang -O2 on zen4 (8.89x), but not on zen2 (1.005x).
 */
#pragma once

#include "core/config/metric.h"
#include "core/config/point.h"

#include <jansson.h>

/* What json_of_point() was given, less its revision. */
Point *point_of_json(const json_t *object);

typedef struct {
    const GPtrArray *rows; /* of json_t, as hosts_matrix.c describes them */
    char *const *hosts;
    Metric metric;
    double threshold;
    bool names_suite;
} HostGrid;

void hosts_print_grid(const HostGrid *grid);

/* An object with "cells", "surprises", and the sentences as "summary". */
json_t *hosts_json_of_grid(const HostGrid *grid);

/* Sentences on where the "results" of `compare` are slower. */
json_t *hosts_describe_results(json_t *answer, char *const *hosts);

/* `answer` has those as its "summary". */
void hosts_print_results(json_t *answer, char *const *hosts);
