/* How a variant reaches a project's own build and run: as compilers in CC and CXX that put its flags last and log their
 * calls, and as PERFHUNT_TARGET. */
#pragma once

#include "core/build/site.h"
#include "core/config/point.h"

/* Whether the point has any but the project's own. */
bool variant_is_asked(const Point *point);

/* This process's environment with the variant of `point`, which may be NULL. The caller frees it. */
char **variant_environment(Workshop *workshop, const Site *site, const Point *point, GError **error);

/* What the wrappers have compiled. */
typedef struct {
    char *flags;    /* those that most sources got; NULL if there was none */
    char *compiled; /* each source's name without its folder, then a slash */
} Calls;

/* Those since the last call of this. */
Calls variant_take_calls(const Site *site);
void variant_forget_calls(const Site *site);
void calls_clear(Calls *calls);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Calls, calls_clear)

/* Why a point cannot be timed if neither its wrappers nor PERFHUNT_TARGET were used. The caller frees it. */
char *variant_describe_ignored(const Point *point);
