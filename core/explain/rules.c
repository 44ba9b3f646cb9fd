#include "core/explain/rules.h"

#include "core/explain/loop_rules.h"
#include "probes/text.h"

#include <math.h>

#define ALLOCATOR                                                                                                      \
    "^(__libc_|_int_)?([mc]alloc|realloc|c?free|\\w*memalign|aligned_alloc|strn?dup)$|^operator (new|delete)"

/* A rule on the whole of both sides. It returns as a LoopRule does. */
typedef char *WholeRule(const Explanation *explanation, const char **function);

static double added_ns(const Explanation *explanation)
{
    return explanation->b->ns - explanation->a->ns;
}

static char *rule_placement(const Explanation *explanation, const char **function G_GNUC_UNUSED)
{
    const Spot *a = explanation->a->spots->len ? explanation->a->spots->pdata[0] : NULL,
               *b = explanation->b->spots->len ? explanation->b->spots->pdata[0] : NULL;
    if (!explanation->is_placement)
        return NULL;
    GString *text = g_string_new("Only where the code lies makes a difference.");
    if (a && b && spot_is_like(a, b))
        g_string_append_printf(text,
                               " The same hot instructions start at %#" G_GINT64_MODIFIER
                               "x in A and at %#" G_GINT64_MODIFIER "x in B.",
                               spot_step(a, 0)->instruction->address, spot_step(b, 0)->instruction->address);
    if (explanation->ratio == 1)
        g_string_append(text, " No change of speed was measured.");
    else
        g_string_append_printf(text, " As linked, B takes %.2f times as long.", explanation->ratio);
    return g_string_free(text, FALSE);
}

static char *rule_growth(const Explanation *explanation, const char **function G_GNUC_UNUSED)
{
    const Growth *a = &explanation->a_growth, *b = &explanation->b_growth;
    if (!explanation->has_growth || !growth_is_steeper(a, b))
        return NULL;
    g_autofree char *before = growth_order(a), *after = growth_order(b);
    return g_strdup_printf("B's time grows as %s and A's as %s, over %d sizes from %.0f to %.0f.", after, before,
                           b->count, b->least, b->most);
}

/* More allocations that cost nothing explain nothing, so the profile must agree. */
static char *rule_allocation(const Explanation *explanation, const char **function)
{
    const double *a = explanation->a->profile->counts, *b = explanation->b->profile->counts;
    const char *caller = NULL;
    double allocator_ns = 0;
    for (guint i = 0; i < explanation->libraries->len; i++) {
        const Change *call = &g_array_index(explanation->libraries, Change, i);
        if (!text_matches(ALLOCATOR, call->detail))
            continue;
        allocator_ns += call->b_ns - call->a_ns;
        if (!caller && call->b_ns > call->a_ns && !text_matches("free|delete", call->detail))
            caller = call->name;
    }
    /* In a static program, or where the project has its own, it is among the functions. */
    for (guint i = 0; i < explanation->functions->len; i++) {
        const Change *own = &g_array_index(explanation->functions, Change, i);
        allocator_ns += text_matches(ALLOCATOR, own->name) ? own->b_ns - own->a_ns : 0;
    }
    double share = MIN(allocator_ns / added_ns(explanation), 1);
    bool is_counted = !isnan(a[COUNT_ALLOCATIONS]) && !isnan(b[COUNT_ALLOCATIONS]);
    bool has_risen = b[COUNT_ALLOCATIONS] > 1.2 * a[COUNT_ALLOCATIONS] || b[COUNT_BYTES] > 2 * a[COUNT_BYTES];
    if (is_counted ? !has_risen || share < 0.15 : share < 0.4)
        return NULL;
    *function = caller ? caller : *function;
    if (!is_counted)
        return g_strdup_printf("The allocator takes %.0f%% of the added time.", 100 * share);
    return g_strdup_printf(
        "Allocations a call go from %.6g to %.6g, and their bytes from %.0f to %.0f; the allocator takes "
        "%.0f%% of the added time.",
        a[COUNT_ALLOCATIONS], b[COUNT_ALLOCATIONS], a[COUNT_BYTES], b[COUNT_BYTES], 100 * share);
}

static char *rule_library_call(const Explanation *explanation, const char **function)
{
    const Change *call = explanation->libraries->len ? &g_array_index(explanation->libraries, Change, 0) : NULL;
    if (!call || *call->detail == '[' || text_matches(ALLOCATOR, call->detail) ||
        call->b_ns - call->a_ns < added_ns(explanation) / 2)
        return NULL;
    /* Filling new blocks is part of the cost of allocating them. */
    g_autofree char *allocation =
        text_matches("mem(cpy|move|set)", call->detail) ? rule_allocation(explanation, &(const char *){NULL}) : NULL;
    if (allocation)
        return NULL;
    *function = call->name;
    return g_strdup_printf("Its calls of %s take %.0f%% of the added time%s.", call->detail,
                           100 * MIN((call->b_ns - call->a_ns) / added_ns(explanation), 1),
                           call->a_ns ? "" : "; A spends none there");
}

/* The processor's flag stays set from any earlier moment, so nothing else may have changed. */
static char *rule_subnormals(const Explanation *explanation, const char **function G_GNUC_UNUSED)
{
    const Profile *a = explanation->a->profile, *b = explanation->b->profile;
    const Match *match = explanation->matches->len ? &g_array_index(explanation->matches, Match, 0) : NULL;
    if (!b->met_subnormals || b->flushes_subnormals || (a->met_subnormals && !a->flushes_subnormals) ||
        (match && !match->b->counts[TRAIT_FLOAT] && !match->b->counts[TRAIT_VECTOR]))
        return NULL;
    if (a->flushes_subnormals)
        return g_strdup("The processor's status shows that B computes with subnormal numbers, while A runs with them "
                        "flushed to zero, as linking with -ffast-math arranges.");
    bool is_same_code = match && match->a && spot_is_like(match->a, match->b);
    return is_same_code ? g_strdup("The hot instructions are the same, and the processor's status shows that only B "
                                   "computes with subnormal numbers.")
                        : NULL;
}

/* The first two rules need no profile. A cure may start with "gcc: " or "clang: ". */
static const struct {
    const char *kind;
    WholeRule *whole;
    LoopRule *loop;
    const char *unless; /* a pattern for the earlier kinds that say it better */
    const char *cures[7];
} RULES[] = {
    {"placement", rule_placement, .cures = {NULL}},
    {"growth", rule_growth, .cures = {NULL}},
    {"allocation", rule_allocation, .cures = {"-flto"}},
    {"subnormals", rule_subnormals, .cures = {"-mdaz-ftz", "-ffast-math"}},
    {"library-call", rule_library_call, .unless = "growth", .cures = {"-fbuiltin", "-fno-math-errno"}},
    {"lost-inlining", .loop = rule_lost_inlining, .unless = "growth",
     .cures = {"-finline-functions -finline", "gcc: -finline-limit=2000", "clang: -mllvm -inline-threshold=2000",
               "-fno-semantic-interposition", "-flto"}},
    {"bounds-checks", .loop = rule_bounds_checks, .unless = "growth|allocation",
     .cures = {"-DNDEBUG", "-U_GLIBCXX_ASSERTIONS"}},
    {"gather-scatter", .loop = rule_gather_scatter,
     .cures = {"-mno-gather", "-mno-scatter", "gcc: -mtune=generic", "-fno-tree-vectorize"}},
    {"store-forwarding", .loop = rule_store_forwarding, .cures = {"-fno-tree-slp-vectorize"}},
    {"lost-vectorisation", .loop = rule_lost_vectorisation, .unless = "growth|allocation|library-call",
     .cures = {"gcc: -ftree-vectorize -fvect-cost-model=dynamic", "clang: -fvectorize -fslp-vectorize",
               "clang: -mllvm -slp-threshold=-10", "clang: -fno-unroll-loops", "-O3", "-O3 -ffast-math"}},
    {"narrower-vectors", .loop = rule_narrower_vectors, .unless = "growth|gather|store-",
     .cures = {"-mprefer-vector-width=512", "-march=native"}},
    {"branch-to-select", .loop = rule_branch_to_select, .unless = "growth|allocation|library-call|gather",
     .cures = {"clang: -mllvm -x86-cmov-converter-force-all", "gcc: -fno-if-conversion -fno-if-conversion2",
               "gcc: -fno-tree-loop-if-convert", "-mno-avx512f"}},
    {"select-to-branch", .loop = rule_select_to_branch, .unless = "growth|allocation|library-call|lost-vec",
     .cures = {"clang: -mllvm -x86-cmov-converter=false", "gcc: -fif-conversion -fif-conversion2",
               "gcc: -fno-split-paths", "gcc: --param=max-rtl-if-conversion-unpredictable-cost=100"}},
    {"fused-chain", .loop = rule_fused_chain, .unless = "growth|subnormals|gather|lost-vec",
     .cures = {"-ffp-contract=off"}},
    {"division", .loop = rule_division, .unless = "growth", .cures = {"-O2", "-freciprocal-math"}},
    {"atomics", .loop = rule_atomics, .unless = "growth", .cures = {NULL}},
    {"new-vectorisation", .loop = rule_new_vectorisation, .unless = ".",
     .cures = {"-fno-tree-slp-vectorize", "-fno-tree-vectorize"}},
    {"stack-traffic", .loop = rule_stack_traffic, .unless = "growth|allocation|library-call|lost-inlining",
     .cures = {"-O2"}},
};

static bool has_kind(const Explanation *explanation, const char *pattern)
{
    for (guint i = 0; pattern && i < explanation->diagnoses->len; i++)
        if (text_matches(pattern, g_array_index(explanation->diagnoses, Diagnosis, i).kind))
            return true;
    return false;
}

static char *apply(const Explanation *explanation, size_t rule, const char **function)
{
    *function = explanation_function(explanation);
    char *evidence = RULES[rule].whole ? RULES[rule].whole(explanation, function) : NULL;
    for (guint i = 0; RULES[rule].loop && !evidence && i < explanation->matches->len; i++) {
        const Match *match = &g_array_index(explanation->matches, Match, i);
        *function = match->b->function;
        /* An interpreter's loops say nothing of the program that it runs. */
        if (match->a && !explanation->b->profile->is_interpreted)
            evidence = RULES[rule].loop(explanation, match->a, match->b, function);
    }
    return evidence;
}

void rules_apply(Explanation *explanation)
{
    size_t count = explanation->is_placement ? 1 : explanation->b->profile->is_wider ? 2 : G_N_ELEMENTS(RULES);
    for (size_t i = 0; i < count; i++) {
        Diagnosis diagnosis = {RULES[i].kind, NULL, NULL};
        diagnosis.evidence = has_kind(explanation, RULES[i].unless) ? NULL : apply(explanation, i, &diagnosis.function);
        if (diagnosis.evidence)
            g_array_append_val(explanation->diagnoses, diagnosis);
    }
}

char **rules_suggest(const Explanation *explanation, const Entry *slow)
{
    char **cures = g_new0(char *, 1);
    const char *compiler = slow->cc_version;
    const char *other = !compiler ? "" : g_str_has_prefix(compiler, "clang") ? "gcc: " : "clang: ";
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        for (const char *const *cure = RULES[i].cures; *cure && has_kind(explanation, RULES[i].kind); cure++)
            if ((!*other || !g_str_has_prefix(*cure, other)) &&
                !g_str_has_suffix(slow->point->flags, strchr(*cure, '-')))
                text_add_once(&cures, strchr(*cure, '-'));
    return cures;
}
