/* The `thresholds` of perfhunt.yaml: the least change that counts, for the kernels that match a pattern. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *pattern;
    double least; /* 0.05 */
} Threshold;

/* An empty array of Threshold. */
GArray *thresholds_new(void);

/* Adds one from its percentage as typed: "5" or "5%". */
bool thresholds_add(GArray *thresholds, const char *pattern, const char *percent, GError **error);

/* Whether it is for this case: by its name, its kernel's name, or a pattern for either. */
bool threshold_matches(const Threshold *threshold, const char *name);

/* That of the case's own name, else of the longest pattern that matches, else `otherwise`. `thresholds` may be NULL. */
double thresholds_find(const GArray *thresholds, const char *name, double otherwise);
