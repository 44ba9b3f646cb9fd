/* The rules that compare a hot spot of B's with its counterpart. Each returns its evidence, for the caller to free, or
 * NULL if it does not apply. It may point `*function` at another than the spot's. */
#pragma once

#include "core/explain/explanation.h"

typedef char *LoopRule(const Explanation *explanation, const Spot *a, const Spot *b, const char **function);

LoopRule rule_lost_inlining, rule_bounds_checks, rule_gather_scatter, rule_store_forwarding, rule_lost_vectorisation,
    rule_narrower_vectors, rule_new_vectorisation, rule_branch_to_select, rule_select_to_branch, rule_fused_chain,
    rule_division, rule_atomics, rule_stack_traffic;

/* "256-bit" or "scalable". The caller frees it. */
char *vector_width_words(int bytes);
