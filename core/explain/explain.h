/* A whole explanation: time the points, profile the case that lost most, apply the rules, and try their cures. All that
 * it knows of the programs comes through the lab. */
#pragma once

#include "core/explain/explanation.h"

/* `pairs` is as plan_pairs() gives it. Fails if no case could be timed on both sides. */
Explanation *explain_run(Bench *bench, const GPtrArray *pairs, bool tries_cures, GError **error);

/* Both sides' growth through the chosen case, along a parameter in which they differ if there is one. */
bool explain_growth(const Duels *duels, const Pair *chosen, Growth *a_growth, Growth *b_growth);
