/* Cheap evidence about commits, from what they change in the files that a kernel is made of. */
#pragma once

#include "core/lab/lab.h"
#include "core/repo/range.h"

typedef struct Hints Hints;

/* `good` and `bad` are the kernel at the ends of `range`. With `paths`, only commits that touch one are suspected. */
Hints *hints_new(Range *range, const Entry *good, const Entry *bad, char *const *paths, GError **error);
void hints_free(Hints *hints);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hints, hints_free)

/* As SpaceOps has them. */
bool hints_weigh(Hints *hints, guint commit, double *weight, GError **error);
GArray *hints_rivals(Hints *hints, guint commit, GError **error);
