/* Sums by name, in a GHashTable that copies the names. */
#pragma once

#include <glib.h>

GHashTable *sums_new(void);
void sums_add(GHashTable *sums, const char *name, double amount);
double sums_get(GHashTable *sums, const char *name);

/* The name with the largest sum; NULL if there is none. */
const char *sums_top(GHashTable *sums);
