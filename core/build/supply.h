/* What a suite's own `build` supplies to its kernel files: generated sources, the libraries of `link`, or the compiler
 * itself. */
#pragma once

#include "core/build/tree.h"

/* The tree of `plain` once it has been built for `point`. For a probe, the build may be incremental. */
Tree *supply_get(Workshop *workshop, Tree *plain, const Point *point, bool is_probe, GError **error);
