/* Finding the project's code that a variant has not reached: sources that are in a program, but went through no
 * wrapper. Tools that only the build runs may be compiled in any way. */
#pragma once

#include "core/build/product.h"

/* Why the variant does not hold for `programs`, or NULL if it does; the caller frees it. They are the executables,
 * libraries and archives in use, as paths from `top`, where the product lies. `compiled` is as in Calls. */
char *strays_describe(const Product *product, const char *top, char *const *programs, const char *compiled);
