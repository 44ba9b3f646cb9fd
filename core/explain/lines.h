/* Time by line, where the two sides' sources may differ. */
#pragma once

#include "core/explain/side.h"

/* A Change for each line, under its name at B. One that B lacks is "FILE:LINE at A". */
GArray *lines_compare(const Side *a, const Side *b);
