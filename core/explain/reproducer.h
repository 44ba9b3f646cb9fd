/* A shell script that builds and times both sides without perfhunt. */
#pragma once

#include "core/measure/contest.h"

/* Sets `*script`, for the caller to free; to NULL if the sources are too many or not text. */
bool reproducer_write(Lab *lab, const Pair *pair, char **script, GError **error);
