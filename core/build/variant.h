/* How a variant reaches a project's own build and run: as compilers in CC and CXX that put its flags last and log their
 * calls, and as PERFHUNT_TARGET. */
#pragma once

#include "core/build/site.h"
#include "core/config/point.h"

/* Whether the point has any but the project's own. */
bool variant_is_asked(const Point *point);

/* This process's environment with the variant of `point`, which may be NULL. The caller frees it. */
char **variant_environment(Workshop *workshop, const Site *site, const Point *point, GError **error);

/* The flags that most of the project's sources have been compiled with since the last call; NULL if the wrappers have
 * compiled none. The caller frees them. */
char *variant_take_flags(const Site *site);

/* Why a point cannot be timed if neither its wrappers nor PERFHUNT_TARGET were used. The caller frees it. */
char *variant_describe_ignored(const Point *point);
