/* Choosing the search for the axes on which two ends differ. */
#pragma once

#include "core/search/case.h"

/* Like an AxisSearch, for ends that differ on any axes: finds those that matter, then searches each. */
AxisSearch search_axes;

/* Goes on from a culprit: to the hunks of a commit, or to the source and the pass that a flag or a compiler hurts. */
bool search_deeper(const Inquiry *inquiry, Culprit *culprit, Finding *finding, GError **error);

AxisSearch search_flags, search_target, search_compilers;
