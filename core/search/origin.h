/* Finding a good end for a bisect that was given none. */
#pragma once

#include "core/search/case.h"

/* `pairs` is as plan_pairs() gives it, with the bad end on both sides. Sets the revision of each A: to one from the
 * store, else to the nearest that differs as sought when stepping back in doubling strides, else to the oldest that
 * works. Says which in a note. */
bool origin_choose(const Inquiry *inquiry, const GPtrArray *pairs, Finding *finding, GError **error);
