#include "core/explain/rules.h"
#include "core/explain/sums.h"
#include "probes/profile/listing.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

/* A function's instructions lie four bytes apart, so that "@3" in its text can stand for the fourth. */
static const Listing *add_function(Profile *profile, bool is_arm, const char *name, const char *code)
{
    guint start = 0x1000 * (profile->listings->len + 1);
    g_autoptr(GString) output = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(code, "; ", -1);
    g_string_printf(output, "%016x <%s>:\n", start, name);
    for (guint i = 0; lines[i]; i++) {
        const char *mark = strchr(lines[i], '@');
        guint offset = mark ? 4 * strtoul(mark + 1, NULL, 10) : 0;
        g_string_append_printf(output, "    %x:\t%.*s", start + 4 * i, (int)strcspn(lines[i], "@"), lines[i]);
        if (mark)
            g_string_append_printf(output, "%x <%s+%#x>", start + offset, name, offset);
        g_string_append_c(output, '\n');
    }
    Listing *listing = profile_add_listing(profile, is_arm);
    listing_parse(profile, listing, output->str);
    for (guint i = 0; i < listing->instructions->len; i++) {
        Instruction *one = &g_array_index(listing->instructions, Instruction, i);
        Location *location = profile_add_location(profile, "program", one->address);
        g_array_append_vals(location->frames, &(Frame){profile_keep(profile, name), "a.c", 7, 1, false}, 1);
        one->location = location;
    }
    return listing;
}

/* Each instruction up to the first `ret` gets as many samples. */
static void add_samples(Profile *profile, const Listing *listing, const Location *caller, guint count)
{
    for (guint i = 0; !g_str_equal(listing_at(listing, i)->text, "ret"); i++) {
        Stack *stack = profile_add_stack(profile, count);
        if (caller)
            g_ptr_array_add(stack->locations, (gpointer)caller);
        g_ptr_array_add(stack->locations, (gpointer)listing_at(listing, i)->location);
    }
}

/* `helper` may be NULL; it is called by the first instruction of `code`. The profile comes back by way of its text. */
static Profile *profile_of(bool is_arm, const char *code, const char *helper)
{
    g_autoptr(Profile) profile = profile_new();
    const Listing *listing = add_function(profile, is_arm, "work", code);
    add_samples(profile, listing, NULL, 10);
    if (helper)
        add_samples(profile, add_function(profile, is_arm, "helper", helper), listing_at(listing, 0)->location, 10);
    g_autofree char *text = profile_write(profile);
    return profile_read(text);
}

static Explanation *explain(Profile *a, Profile *b)
{
    Explanation *explanation = explanation_new();
    explanation_compare(explanation, side_new(a, 100), side_new(b, 400));
    rules_apply(explanation);
    return explanation;
}

static void expect_kinds(Profile *a, Profile *b, const char *expected)
{
    g_autoptr(Explanation) explanation = explain(a, b);
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (guint i = 0; i < explanation->diagnoses->len; i++)
        g_string_append_printf(kinds, "%s%s", i ? " " : "", g_array_index(explanation->diagnoses, Diagnosis, i).kind);
    assert_string_equal(kinds->str, expected);
}

typedef struct {
    const char *a, *b, *kinds, *helper;
} Row;

static void expect_rows(bool is_arm, const Row *rows, size_t count)
{
    for (const Row *row = rows; row < rows + count; row++) {
        expect_kinds(profile_of(is_arm, row->a, NULL), profile_of(is_arm, row->b, row->helper), row->kinds);
        expect_kinds(profile_of(is_arm, row->b, row->helper), profile_of(is_arm, row->b, row->helper), "");
    }
}

#define X86_END "add $0x1,%rax; cmp %rax,%rsi; jne @0; ret"
#define X86_SCALAR "movss (%rdx,%rax,4),%xmm0; addss (%rdi,%rax,4),%xmm0; movss %xmm0,(%rdi,%rax,4); " X86_END
#define X86_VECTOR                                                                                                     \
    "movups (%rdx,%rax,1),%xmm0; addps %xmm1,%xmm0; movups %xmm0,(%rdi,%rax,1); add $0x10,%rax; cmp %rax,%rsi; jne "   \
    "@0; ret"
#define X86_BRANCH "mov (%rdi,%rax,8),%rdx; cmp %rdx,%rcx; jle @4; mov %rdx,%rcx; " X86_END
#define X86_SELECT "mov (%rdi,%rax,8),%rdx; cmp %rdx,%rcx; cmovg %rdx,%rcx; " X86_END
#define X86_SUM "mov (%rdi,%rax,4),%edx; add %edx,%ecx; " X86_END

static void test_findings_on_x86(void **state G_GNUC_UNUSED)
{
    static const Row ROWS[] = {
        {X86_VECTOR, X86_SCALAR, "lost-vectorisation", NULL},
        {X86_SCALAR, X86_VECTOR, "new-vectorisation", NULL},
        {"vaddps (%rdx,%rax,1),%zmm1,%zmm1; " X86_END, X86_VECTOR, "narrower-vectors", NULL},
        {X86_SCALAR, "cmp %rax,%rcx; jbe @9; " X86_SCALAR "; call 40 <abort>", "bounds-checks", NULL},
        {X86_BRANCH, X86_SELECT, "branch-to-select", NULL},
        {X86_SELECT, X86_BRANCH, "select-to-branch", NULL},
        {X86_SUM, "vpgatherdd (%rsi,%zmm5,4),%zmm4{%k1}; vpaddd %zmm4,%zmm0,%zmm0; " X86_END, "gather-scatter", NULL},
        {X86_SUM, "movq (%rdi,%rax,4),%xmm0; pshufd $0xe1,%xmm0,%xmm1; movq %xmm1,(%rdi,%rax,4); " X86_END,
         "store-forwarding", NULL},
        {X86_SCALAR, "vmovsd (%rdi,%rax,8),%xmm1; vfmadd231sd (%rdx,%rax,8),%xmm1,%xmm0; " X86_END, "fused-chain",
         NULL},
        {X86_SUM, "div %ecx; " X86_END, "division", NULL},
        {X86_SUM, "lock addl $0x1,(%rdi); " X86_END, "atomics", NULL},
        {X86_SUM, "mov -0x8(%rbp),%edx; add %edx,-0x4(%rbp); addl $0x1,-0x8(%rbp); " X86_END, "stack-traffic", NULL},
        {X86_SUM, "call 2000 <helper>; " X86_END, "lost-inlining", "lea 0x1(%rdi),%eax; ret"},
    };
    expect_rows(false, ROWS, G_N_ELEMENTS(ROWS));
}

static void test_what_only_resembles_a_finding(void **state G_GNUC_UNUSED)
{
    static const Row ROWS[] = {
        /* A test for NULL. */
        {X86_SCALAR, "test %rcx,%rcx; je @9; " X86_SCALAR "; call 40 <abort>", "", NULL},
        /* A select, and a multiply-add, that no later turn waits for. */
        {X86_BRANCH, "mov (%rdi,%rax,8),%rdx; cmp %rdx,%rcx; cmovg %rcx,%rdx; mov %rdx,(%rdi,%rax,8); " X86_END, "",
         NULL},
        {X86_SCALAR, "vmovsd (%rdi,%rax,8),%xmm0; vfmadd231sd %xmm2,%xmm1,%xmm0; vmovsd %xmm0,(%rdi,%rax,8); " X86_END,
         "", NULL},
        /* One number's sign, in a vector register. */
        {"movss (%rdi,%rax,4),%xmm0; andps %xmm1,%xmm0; xorps %xmm2,%xmm0; movaps %xmm0,%xmm3; " X86_END, X86_SUM, "",
         NULL},
        /* A helper that makes calls of its own. */
        {X86_SUM, "call 2000 <helper>; " X86_END, "", "call 40 <puts>; ret"},
        /* A new scalar loop before the vector loop, which is still there. */
        {X86_VECTOR,
         "imul %ecx,%ecx; add (%rdi,%rax,4),%ecx; xor %edx,%ecx; rol %ecx; not %ecx; neg %ecx; add $0x1,%rax; cmp "
         "%rax,%rsi; jne @0; "
         "movups (%rdx,%rax,1),%xmm0; addps %xmm1,%xmm0; movups %xmm0,(%rdi,%rax,1); add $0x10,%rax; cmp %rax,%rsi; "
         "jne @9; ret",
         "", NULL},
    };
    expect_rows(false, ROWS, G_N_ELEMENTS(ROWS));
}

#define ARM_END "add x2, x2, #0x1; cmp x2, x3; b.ne @0; ret"
#define ARM_SCALAR "ldr s0, [x0, x2, lsl #2]; fadd s0, s0, s1; str s0, [x0, x2, lsl #2]; " ARM_END
#define ARM_NEON                                                                                                       \
    "ldr q1, [x0, x2]; fadd v0.4s, v0.4s, v1.4s; str q0, [x0, x2]; add x2, x2, #0x10; cmp x2, x3; b.ne @0; ret"
#define ARM_SVE                                                                                                        \
    "ld1w {z1.s}, p0/z, [x0, x3, lsl #2]; fadd z0.s, z0.s, z1.s; add x3, x3, x4; whilelo p0.s, x3, x2; b.ne @0; ret"
#define ARM_BRANCH "ldr d0, [x0, x2, lsl #3]; fcmpe d1, d0; b.le @4; fmov d1, d0; " ARM_END
#define ARM_SELECT "ldr d0, [x0, x2, lsl #3]; fcmpe d1, d0; fcsel d1, d0, d1, gt; " ARM_END

static void test_findings_on_aarch64(void **state G_GNUC_UNUSED)
{
    static const Row ROWS[] = {
        {ARM_NEON, ARM_SCALAR, "lost-vectorisation", NULL},
        {ARM_SVE, ARM_SCALAR, "lost-vectorisation", NULL},
        {ARM_SCALAR, ARM_NEON, "new-vectorisation", NULL},
        {ARM_NEON, "ldr d1, [x0, x2]; fadd v0.2s, v0.2s, v1.2s; " ARM_END, "narrower-vectors", NULL},
        {ARM_SCALAR, "cmp x4, x2; b.eq @9; " ARM_SCALAR "; stp x29, x30, [sp, #-16]!; bl 590 <abort>", "bounds-checks",
         NULL},
        {ARM_SCALAR, "cbz x4, @8; " ARM_SCALAR "; brk #0x1", "", NULL},
        {ARM_BRANCH, ARM_SELECT, "branch-to-select", NULL},
        {ARM_SELECT, ARM_BRANCH, "select-to-branch", NULL},
        {ARM_SCALAR, "ld1w {z0.s}, p0/z, [x0, z0.s, sxtw #2]; " ARM_SVE, "gather-scatter", NULL},
        {ARM_SCALAR, "ldr d0, [x0]; rev64 v0.2s, v0.2s; str d0, [x0], #4; cmp x0, x3; b.ne @0; ret", "store-forwarding",
         NULL},
        {ARM_SCALAR, "ldr d2, [x0, x2, lsl #3]; fmadd d0, d2, d1, d0; " ARM_END, "fused-chain", NULL},
        {ARM_SCALAR, "udiv w4, w4, w5; " ARM_END, "division", NULL},
        {ARM_SCALAR, "ldaddal w4, w4, [x0]; " ARM_END, "atomics", NULL},
        {ARM_SCALAR, "ldr w4, [sp, #12]; ldr w5, [sp, #8]; str w4, [sp, #12]; " ARM_END, "stack-traffic", NULL},
        {ARM_SCALAR, "bl 2000 <helper>; " ARM_END, "lost-inlining", "add w0, w0, #0x1; ret"},
    };
    expect_rows(true, ROWS, G_N_ELEMENTS(ROWS));
}

static void test_subnormals_need_the_processors_word(void **state G_GNUC_UNUSED)
{
    for (int is_flushed = 0; is_flushed < 2; is_flushed++) {
        Profile *a = profile_of(false, X86_SCALAR, NULL), *b = profile_of(false, X86_SCALAR, NULL);
        a->met_subnormals = b->met_subnormals = true;
        a->flushes_subnormals = is_flushed;
        expect_kinds(a, b, is_flushed ? "subnormals" : "");
    }
}

static void test_allocations_that_take_no_time_are_no_finding(void **state G_GNUC_UNUSED)
{
    Profile *a = profile_of(false, X86_SUM, NULL), *b = profile_of(false, X86_SUM, NULL);
    a->counts[COUNT_ALLOCATIONS] = 0;
    b->counts[COUNT_ALLOCATIONS] = 5;
    expect_kinds(a, b, "");
}

static void test_the_functions_add_up_to_the_measured_time(void **state G_GNUC_UNUSED)
{
    Profile *b = profile_of(false, "call 2000 <helper>; " X86_END, "inc %eax; ret");
    b->waiting = 0.5;
    g_autoptr(Explanation) explanation = explain(profile_of(false, X86_SUM, NULL), b);
    assert_string_equal(explanation_function(explanation), SIDE_WAITING);
    assert_float_equal(sums_get(explanation->b->functions, SIDE_WAITING), 200, 1e-3);
    assert_float_equal(sums_get(explanation->b->functions, "work"), 160, 1e-3);
    assert_float_equal(sums_get(explanation->b->functions, "helper"), 40, 1e-3);
}

static void test_loops_nest_and_take_in_their_outlying_blocks(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) profile = profile_new();
    Flow *flow = flow_new(add_function(
        profile, false, "work", "nop; inc %ecx; inc %eax; js @8; dec %edx; jne @2; jg @1; ret; neg %eax; jmp @4"));
    const int HEADS[] = {FLOW_NONE, 1, 2, 2, 2, 2, 1, FLOW_NONE, 2, 2};
    for (int i = 0; i < flow->count; i++)
        assert_int_equal(flow->nodes[i].loop, HEADS[i]);
    flow_free(flow);
}

/* Any jumps at all, on either processor, must leave a listing that can be reasoned about. */
static void test_random_code_is_survived_and_equal_to_itself(void **state G_GNUC_UNUSED)
{
    static const char *const WORDS[] = {"jne @",
                                        "jmp @",
                                        "jmp *%rax",
                                        "ud2",
                                        "cmp %rax,%rcx",
                                        "cmovg %rdx,%rcx",
                                        "(bad)",
                                        "b.ne @",
                                        "str q0, [x0], #4",
                                        "movq %xmm1,(%rdi,%rax,4)",
                                        "call 40 <abort>",
                                        "nop"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 100; trial++) {
        g_autoptr(GString) code = g_string_new(NULL);
        for (int count = g_rand_int_range(random, 1, 30); count > 0; count--) {
            const char *word = WORDS[g_rand_int_range(random, 0, G_N_ELEMENTS(WORDS))];
            g_string_append_printf(code, strchr(word, '@') ? "%s%d; " : "%s; ", word, g_rand_int_range(random, 0, 32));
        }
        g_string_append(code, "ret");
        expect_kinds(profile_of(trial % 2, code->str, NULL), profile_of(trial % 2, code->str, NULL), "");
    }
}

static Growth fit(const double *times, int count)
{
    g_autoptr(Sweep) sweep = sweep_new();
    for (int i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("sort/keys=2/n=%d", 100 << i),
                        *other = g_strdup_printf("sort/keys=3/n=%d", 100 << i);
        sweep_add(sweep, name, times[i]);
        sweep_add(sweep, other, 1);
    }
    Growth growth = {.exponent = NAN};
    assert_false(growth_fit(sweep, "sort/keys=2/n=100", 0, &growth));
    assert_int_equal(growth_fit(sweep, "sort/keys=2/n=100", 1, &growth), count >= 3);
    return growth;
}

static void test_only_a_change_of_order_is_steeper(void **state G_GNUC_UNUSED)
{
    Growth linear = fit((double[]){1, 2, 4, 8}, 4), square = fit((double[]){1, 4, 16, 64}, 4),
           tenfold = fit((double[]){10, 20, 40, 80}, 4), cliff = fit((double[]){1, 2, 4, 80}, 4);
    assert_float_equal(square.exponent, 2, 1e-6);
    assert_string_equal(square.parameter, "n");
    assert_true(growth_is_steeper(&linear, &square));
    assert_false(growth_is_steeper(&square, &linear));
    assert_false(growth_is_steeper(&linear, &tenfold));
    assert_false(growth_is_steeper(&linear, &cliff));
    assert_true(isnan(fit((double[]){1, 2}, 2).exponent));
}

static void test_a_damaged_profile_is_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) profile = profile_of(false, X86_SUM, NULL);
    g_autofree char *text = profile_write(profile);
    g_autoptr(GString) damaged = g_string_new(text);
    assert_int_equal(g_string_replace(damaged, "[10,[0]]", "[10,[99]]", 0), 1);
    assert_null(profile_read(damaged->str));
    assert_null(profile_read("{}"));
    assert_null(profile_read(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_findings_on_x86),
        cmocka_unit_test(test_what_only_resembles_a_finding),
        cmocka_unit_test(test_findings_on_aarch64),
        cmocka_unit_test(test_subnormals_need_the_processors_word),
        cmocka_unit_test(test_allocations_that_take_no_time_are_no_finding),
        cmocka_unit_test(test_the_functions_add_up_to_the_measured_time),
        cmocka_unit_test(test_loops_nest_and_take_in_their_outlying_blocks),
        cmocka_unit_test(test_random_code_is_survived_and_equal_to_itself),
        cmocka_unit_test(test_only_a_change_of_order_is_steeper),
        cmocka_unit_test(test_a_damaged_profile_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
