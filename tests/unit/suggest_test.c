#include "core/config/suggest.h"

#include <glib.h>
#include <setjmp.h>

#include <cmocka.h>

static void expect(const char *typed, const char *const *known, const char *expected)
{
    g_autofree char *text = suggest_near(typed, known);
    assert_string_equal(text, expected);
}

static void test_finds_slips(void **state G_GNUC_UNUSED)
{
    const char *const known[] = {"sources", "flags", "cflags", "gcc", NULL};
    expect("source", known, " (did you mean 'sources'?)");
    expect("soruces", known, " (did you mean 'sources'?)");
    expect("cgc", known, " (did you mean 'gcc'?)");
    expect("FLAGS", known, " (did you mean 'flags'?)");
    expect("flag", known, " (did you mean 'flags' or 'cflags'?)");
}

static void test_names_three_at_most_nearest_first(void **state G_GNUC_UNUSED)
{
    const char *const known[] = {"clang", "clang-9", "clang-19", "clang-19", "clang-14", NULL};
    expect("clang-199", known, " (did you mean 'clang-19', 'clang-9' or 'clang-14'?)");
}

static void test_finds_a_part_of_a_name(void **state G_GNUC_UNUSED)
{
    expect("argmin", (const char *[]){"sum", "argmin/n=512000", NULL}, " (did you mean 'argmin/n=512000'?)");
}

static void test_says_nothing_when_nothing_is_near(void **state G_GNUC_UNUSED)
{
    const char *const known[] = {"sources", "cc", "", NULL};
    g_autofree char *huge = g_strnfill(100000, 's');
    expect("target", known, "");
    expect("xy", known, "");
    expect(huge, known, "");
    expect("sources", (const char *[]){NULL}, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_finds_slips),
        cmocka_unit_test(test_names_three_at_most_nearest_first),
        cmocka_unit_test(test_finds_a_part_of_a_name),
        cmocka_unit_test(test_says_nothing_when_nothing_is_near),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
