/* Searching inside a target or an -O level, spelled out as the options that the compiler makes of it. */
#pragma once

#include "core/search/subset.h"

/* `whole` is the effect of changing the target or the level alone, and `share` its part of the difference up to `bad`.
 * Adds a Culprit for each cause within it; none, with a note, if the options do not add up to it. */
bool search_spelled_out(const Inquiry *inquiry, Question question, const Harm *whole, const Point *bad,
                        GPtrArray *culprits, Finding *finding, GError **error);

/* Makes `cured` the culprit's cure, described by `words`, if it gives back more of the harm to `bad` than the cure so
 * far. Nothing is tried once a cure gives back nearly all, so offer first those that give up least. */
bool offer_cure(const Inquiry *inquiry, Culprit *culprit, const Point *bad, const Point *cured, const char *words,
                GError **error);

/* A copy of `point` with `option` after its flags. */
Point *point_with_option(const Point *point, const char *option);
