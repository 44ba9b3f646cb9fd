/* The arguments that a suite and a point give a compiler, and what they mean for caching. Arrays are the caller's. */
#pragma once

#include "core/build/tree.h"

/* The point's come last, so that they win. */
char **flags_for_compiler(const Workshop *workshop, const Suite *suite, const Point *point, const char *compat,
                          bool is_cxx);

/* What follows the objects in a link. */
char **flags_for_libraries(const Workshop *workshop, const Suite *suite, const Point *point, bool needs_cxx_library);

/* Whether they may ask for instructions that this CPU lacks. */
bool flags_choose_instructions(char *const *flags);

/* Whether compiling depends on files that preprocessed text does not show: a profile, a plug-in, a file of flags. */
bool flags_read_files(char *const *flags);

/* Whether linking takes anything but the system's libraries. */
bool flags_link_files(char *const *flags, char *const *libs);
