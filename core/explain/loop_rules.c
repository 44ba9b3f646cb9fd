#include "core/explain/loop_rules.h"

#include "core/explain/sums.h"

#include <stdlib.h>

enum { LARGEST_INLINABLE = 80 };
static const double LEAST_HEAT = 0.15, LEAST_SHIFT = 0.3;

static const char *text_of(const Spot *spot, Trait trait)
{
    return spot_find(spot, trait)->instruction->text;
}

static const char *noun_of(const Spot *spot)
{
    return spot->loop == FLOW_NONE ? "code" : "loop";
}

static double density(const Spot *spot, Trait trait)
{
    return (double)spot->counts[trait] / spot->steps->len;
}

static bool is_vectorised(const Spot *spot)
{
    return density(spot, TRAIT_VECTOR) >= 0.15 && spot->counts[TRAIT_VECTOR] > spot->counts[TRAIT_FLOAT];
}

static bool is_scalar(const Spot *spot)
{
    return !spot->counts[TRAIT_VECTOR];
}

char *vector_width_words(int bytes)
{
    return bytes == ISA_SCALABLE ? g_strdup("scalable") : g_strdup_printf("%d-bit", 8 * bytes);
}

static double share_in(const Spot *spot, const Flow *flow)
{
    double share = 0;
    for (guint i = 0; i < spot->steps->len; i++)
        share += spot_step(spot, i)->flow == flow ? spot_step(spot, i)->share : 0;
    return share;
}

/* With no trace of it in A, it must at least be what a compiler would inline, and not just what PH_LOOP times. */
static bool seems_inlinable(const Spot *a, const Spot *b, const Flow *helper)
{
    return helper->is_leaf && !helper->has_loop && helper->count <= LARGEST_INLINABLE && !a->counts[TRAIT_CALL] &&
           (a->flow->is_harness || !b->flow->is_harness) && *flow_name(helper) != '[';
}

char *rule_lost_inlining(const Explanation *explanation, const Spot *a, const Spot *b, const char **function)
{
    const Flow *worst = NULL;
    for (guint i = 0; i < b->helpers->len; i++) {
        const Flow *helper = b->helpers->pdata[i];
        if (!sums_get(explanation->a->compiled, flow_name(helper)) &&
            (spot_has_function(a, flow_name(helper)) || seems_inlinable(a, b, helper)) &&
            (!worst || share_in(b, helper) > share_in(b, worst)))
            worst = helper;
    }
    if (!worst)
        return NULL;
    *function = flow_name(worst);
    return g_strdup_printf("B's loop in %s calls %s, whose body takes %.0f%% of the loop's time; %s.",
                           flow_name(b->flow), *function, 100 * share_in(b, worst),
                           spot_has_function(a, *function) ? "A has it inlined" : "A's loop calls nothing");
}

char *rule_bounds_checks(const Explanation *explanation G_GNUC_UNUSED, const Spot *a, const Spot *b,
                         const char **function)
{
    int before = a->counts[TRAIT_BOUND], after = b->counts[TRAIT_BOUND];
    /* Unrolling multiplies checks and accesses alike. */
    if (after <= before || 2 * after * MAX(a->counts[TRAIT_MEMORY], 1) < 3 * before * MAX(b->counts[TRAIT_MEMORY], 1))
        return NULL;
    const Step *check = spot_find(b, TRAIT_BOUND);
    *function = check->flow == b->flow ? *function : flow_name(check->flow);
    return g_strdup_printf("B's %s has %d %s to `%s`, where A's has %d.", noun_of(b), after,
                           after == 1 ? "comparison that branches" : "comparisons that branch",
                           listing_at(check->flow->listing, check->flow->nodes[check->index].trap)->text, before);
}

/* For an instruction that is slow in itself, and that A does without. */
static char *describe_newcomer(const Spot *a, const Spot *b, Trait trait, const char *plural)
{
    if (a->counts[trait] || spot_heat(b, trait) < LEAST_HEAT)
        return NULL;
    return g_strdup_printf("B's %s spends %.0f%% of its time at %s, such as `%s`; A's has none.", noun_of(b),
                           100 * spot_heat(b, trait), plural, text_of(b, trait));
}

char *rule_gather_scatter(const Explanation *explanation G_GNUC_UNUSED, const Spot *a, const Spot *b,
                          const char **function G_GNUC_UNUSED)
{
    return describe_newcomer(a, b, TRAIT_GATHER, "gathers or scatters");
}

char *rule_division(const Explanation *explanation G_GNUC_UNUSED, const Spot *a, const Spot *b,
                    const char **function G_GNUC_UNUSED)
{
    return describe_newcomer(a, b, TRAIT_DIVIDE, "divisions");
}

char *rule_atomics(const Explanation *explanation G_GNUC_UNUSED, const Spot *a, const Spot *b,
                   const char **function G_GNUC_UNUSED)
{
    return describe_newcomer(a, b, TRAIT_ATOMIC, "atomic operations or fences");
}

char *rule_store_forwarding(const Explanation *explanation G_GNUC_UNUSED, const Spot *a, const Spot *b,
                            const char **function G_GNUC_UNUSED)
{
    int stride;
    const Step *store = spot_find_overlap(a, &stride) ? NULL : spot_find_overlap(b, &stride);
    if (!store)
        return NULL;
    return g_strdup_printf("B's loop stores %d bytes with `%s`, moves on by %d, and loads as many again. A load that "
                           "overlaps part of a recent store must wait for it; A's loop has no such pair.",
                           isa_vector_bytes(store->instruction->text, b->flow->listing->is_arm),
                           store->instruction->text, abs(stride));
}

static char *describe_vectors(const Spot *vector, const char *side, const char *other)
{
    g_autofree char *width = vector_width_words(vector->vector_bytes);
    int count = vector->counts[TRAIT_VECTOR];
    return g_strdup_printf("%s's %s has %d %s vector %s `%s`; %s's has none.", side, noun_of(vector), count, width,
                           count == 1 ? "instruction," : "instructions, such as", text_of(vector, TRAIT_VECTOR), other);
}

/* Such time is put down to the call, and may well be in vector code. */
static bool is_in_library(const Spot *spot)
{
    double share = 0;
    for (guint i = 0; i < spot->steps->len; i++)
        share += traits_have(spot_step(spot, i)->traits, TRAIT_CALL) ? spot_step(spot, i)->share : 0;
    return share > 0.6;
}

char *rule_lost_vectorisation(const Explanation *explanation G_GNUC_UNUSED, const Spot *a, const Spot *b,
                              const char **function G_GNUC_UNUSED)
{
    return is_vectorised(a) && is_scalar(b) && !is_in_library(b) ? describe_vectors(a, "A", "B") : NULL;
}

/* Only the same source can be said to have been vectorised. */
char *rule_new_vectorisation(const Explanation *explanation G_GNUC_UNUSED, const Spot *a, const Spot *b,
                             const char **function)
{
    return is_vectorised(b) && is_scalar(a) && spot_has_function(a, *function) && !is_in_library(a)
               ? describe_vectors(b, "B", "A")
               : NULL;
}

char *rule_narrower_vectors(const Explanation *explanation G_GNUC_UNUSED, const Spot *a, const Spot *b,
                            const char **function G_GNUC_UNUSED)
{
    if (!is_vectorised(a) || !is_vectorised(b) || b->vector_bytes >= a->vector_bytes || a->vector_bytes == ISA_SCALABLE)
        return NULL;
    return g_strdup_printf("B's %s works on %d-bit vectors, as in `%s`, where A's works on %d-bit ones.", noun_of(b),
                           8 * b->vector_bytes, text_of(b, TRAIT_VECTOR), 8 * a->vector_bytes);
}

/* Whether a clearly greater part of the choices in `selecting` are selects. */
static bool selects_in_place_of(const Spot *selecting, const Spot *branching)
{
    double selects = selecting->counts[TRAIT_SELECT], others = branching->counts[TRAIT_SELECT];
    return selects && spot_decisions(branching) &&
           selects / (selects + spot_decisions(selecting)) - others / (others + spot_decisions(branching)) >=
               LEAST_SHIFT;
}

char *rule_branch_to_select(const Explanation *explanation G_GNUC_UNUSED, const Spot *a, const Spot *b,
                            const char **function G_GNUC_UNUSED)
{
    if (!selects_in_place_of(b, a) || !spot_carries(b, TRAIT_SELECT))
        return NULL;
    return g_strdup_printf(
        "B's loop chooses by selects such as `%s`, so each turn waits for the one before. From A to B, "
        "selects go from %d to %d, and branches from %d to %d.",
        text_of(b, TRAIT_SELECT), a->counts[TRAIT_SELECT], b->counts[TRAIT_SELECT], a->counts[TRAIT_BRANCH],
        b->counts[TRAIT_BRANCH]);
}

char *rule_select_to_branch(const Explanation *explanation G_GNUC_UNUSED, const Spot *a, const Spot *b,
                            const char **function G_GNUC_UNUSED)
{
    if (!selects_in_place_of(a, b))
        return NULL;
    return g_strdup_printf("B's %s chooses by branches, which can be mispredicted, where A's has selects such as `%s`. "
                           "From A to B, selects go from %d to %d, and branches from %d to %d.",
                           noun_of(b), text_of(a, TRAIT_SELECT), a->counts[TRAIT_SELECT], b->counts[TRAIT_SELECT],
                           a->counts[TRAIT_BRANCH], b->counts[TRAIT_BRANCH]);
}

char *rule_fused_chain(const Explanation *explanation G_GNUC_UNUSED, const Spot *a, const Spot *b,
                       const char **function G_GNUC_UNUSED)
{
    if (a->counts[TRAIT_FUSED] || !spot_has_function(a, b->function) || spot_heat(b, TRAIT_FUSED) < LEAST_HEAT ||
        !spot_carries(b, TRAIT_FUSED))
        return NULL;
    return g_strdup_printf("B's loop hands its result from turn to turn through `%s`, so each turn waits for a whole "
                           "multiply-add; A's has no fused instruction.",
                           text_of(b, TRAIT_FUSED));
}

char *rule_stack_traffic(const Explanation *explanation G_GNUC_UNUSED, const Spot *a, const Spot *b,
                         const char **function)
{
    if (b->counts[TRAIT_STACK] < 3 || density(b, TRAIT_STACK) < MAX(0.25, 3 * density(a, TRAIT_STACK)) ||
        !spot_has_function(a, *function))
        return NULL;
    return g_strdup_printf(
        "B's %s keeps values on the stack: %d of its %u instructions go there, such as `%s`, against "
        "%d of %u in A.",
        noun_of(b), b->counts[TRAIT_STACK], b->steps->len, text_of(b, TRAIT_STACK), a->counts[TRAIT_STACK],
        a->steps->len);
}
