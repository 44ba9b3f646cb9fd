/* Drawing the layout of a project's own programs: in a copy of the build, one object or source of each program gets
 * padding that the linker puts before the rest of the code, and `build` runs again. */
#pragma once

#include "core/build/product.h"

/* Sets `*home`, for site_mount(), to where the build lies whose `programs` are moved by `offset` quarters of a cache
 * line. It is NULL if padding changes nothing, or `build` takes too long over it. */
bool shifted_get(const Product *product, char *const *programs, int offset, const char **home, GError **error);
