/* Drawing the layout of a project's own programs: in a copy of the build, one object of each program gets padding that
 * the linker puts before the rest of the code, and `build` links again. */
#pragma once

#include "core/build/product.h"

/* Sets `*home`, for site_mount(), to where the build lies whose `programs` are moved by `offset` quarters of a cache
 * line. It is NULL if this build keeps no objects, makes them anew, or takes too long to link. */
bool shifted_get(const Product *product, char *const *programs, int offset, const char **home, GError **error);
