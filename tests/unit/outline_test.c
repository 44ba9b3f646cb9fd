#include "probes/outline.h"

#include <glib.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static bool defines(const char *text, const char *name)
{
    g_auto(GStrv) names = outline_definitions(text);
    return g_strv_contains((const char *const *)names, name);
}

static void test_every_form_of_definition_is_seen(void **state G_GNUC_UNUSED)
{
    static const char *const TEXTS[] = {
        "int f(void) { return 1; }",
        "int f;",
        "int a = 1, f = 2;",
        "const char *const f[] = {\"};\"};",
        "extern const int f = 1;",
        "struct s { int a; } f;",
        "int (*f)(int) = 0;",
        "int (*f(void))(int) { return 0; }",
        "int (f)(void) { return 1; }",
        "int f(a, b) int a; char *b; { return a; }",
        "__attribute__((visibility(\"default\"))) int f(void) { return '}'; }",
        "static int g(void) { return 1; }\n# 3 \"x.c\"\nint f(void) { return g(); }",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(TEXTS); i++)
        if (!defines(TEXTS[i], "f"))
            fail_msg("no f in: %s", TEXTS[i]);
}

static void test_a_mention_is_no_definition(void **state G_GNUC_UNUSED)
{
    static const char *const TEXTS[] = {"int f(void);",
                                        "extern int f;",
                                        "static int f(void) { return 1; }",
                                        "typedef int f;",
                                        "int g(void) { return f(); }",
                                        "/* int f; */"};
    for (size_t i = 0; i < G_N_ELEMENTS(TEXTS); i++)
        if (defines(TEXTS[i], "f"))
            fail_msg("f in: %s", TEXTS[i]);
}

static guint64 hash_of(const char *text)
{
    g_autoptr(GArray) parts = outline_read(text);
    assert_int_equal(parts->len, 1);
    return g_array_index(parts, Part, 0).hash;
}

static void test_only_tokens_count(void **state G_GNUC_UNUSED)
{
    guint64 hash = hash_of("int f(void) { return 1; }");
    assert_int_equal(hash, hash_of("int f(void)\n{\n    return /* one */ 1; // done\n}"));
    assert_int_not_equal(hash, hash_of("int f(void) { return 2; }"));
}

static void test_hidden_effects(void **state G_GNUC_UNUSED)
{
    assert_true(outline_has_hidden_effects("__attribute__((constructor)) static void f(void) {}"));
    assert_true(outline_has_hidden_effects("__asm__(\".globl f\\nf: ret\");"));
    assert_false(outline_has_hidden_effects("int f(void) { return 1; }"));
}

static void test_parts_of_any_text_lie_within_it(void **state G_GNUC_UNUSED)
{
    static const char *const PIECES[] = {"int ",     "f",  "(",       ")",          "{",        "}",  ";",  "=",
                                         ",",        "\"", "'",       "\\",         "\n",       "/*", "*/", "//",
                                         "#define ", "#",  "extern ", "namespace ", "operator", ":",  "1",  "\xff"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        g_autoptr(GString) pieces = g_string_new(NULL);
        for (int count = g_rand_int_range(random, 0, 25); count > 0; count--)
            g_string_append(pieces, PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))]);
        /* An exact copy, so that a sanitizer sees a read past its end. */
        g_autofree char *text = g_strdup(pieces->str);
        g_autoptr(GArray) parts = outline_read(text);
        for (guint j = 0; j < parts->len; j++) {
            const Part *part = &g_array_index(parts, Part, j);
            if (part->start >= part->end || part->end > pieces->len || !strstr(text, part->name))
                fail_msg("part %u of: %s", j, text);
        }
        g_strfreev(outline_definitions(text));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_form_of_definition_is_seen),
        cmocka_unit_test(test_a_mention_is_no_definition),
        cmocka_unit_test(test_only_tokens_count),
        cmocka_unit_test(test_hidden_effects),
        cmocka_unit_test(test_parts_of_any_text_lie_within_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
