#include "core/config/glob.h"

#include <fnmatch.h>
#include <glib.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static void expect(const char *pattern, const char *path, bool matches)
{
    if (glob_matches(pattern, path) != matches)
        fail_msg("'%s' should %smatch '%s'", pattern, matches ? "" : "not ", path);
}

static void test_wildcards_stay_within_a_name(void **state G_GNUC_UNUSED)
{
    expect("*.c", "a.c", true);
    expect("*.c", "a.cc", false);
    expect("*.c", "src/a.c", false);
    expect("a?b", "a/b", false);
    expect("a[!x]b", "a/b", false);
    expect("[a-c].[ch]", "b.h", true);
    expect("[]]", "]", true);
    expect("a[", "a[", true);
}

static void test_two_stars_stand_for_any_folders(void **state G_GNUC_UNUSED)
{
    expect("src/**/*.c", "src/a.c", true);
    expect("src/**/*.c", "src/x/y/a.c", true);
    expect("src/**/*.c", "lib/src/a.c", false);
    expect("**/x/**/a.c", "x/x/y/a.c", true);
    expect("/opt/**/*.c", "/opt/x/a.c", true);
}

static void test_a_folder_takes_all_under_it(void **state G_GNUC_UNUSED)
{
    expect("src", "src/x/a.c", true);
    expect("src", "src2/a.c", false);
    expect("src/x", "src", false);
    expect(".", "src/a.c", true);
    assert_true(glob_any_matches((char *[]){"lib", "src", NULL}, "src/a.c"));
    assert_false(glob_any_matches((char *[]){NULL}, "src/a.c"));
}

static void test_unusual_names(void **state G_GNUC_UNUSED)
{
    expect("v[2]/*.c", "v[2]/a.c", true);
    expect("caf?.c", "café.c", true);
    expect("caf[éè].c", "cafè.c", true);
    expect("caf?.c", "caf\xe9.c", true);
    expect("*\xc3", "x\xc3/y", true);
}

/* Plain backtracking would not finish either of these. */
static void test_many_stars_stay_quick(void **state G_GNUC_UNUSED)
{
    const char *units[][2] = {{"*a", "aa"}, {"**/a/", "a/a/"}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        g_autoptr(GString) pattern = g_string_new("");
        g_autoptr(GString) path = g_string_new("");
        for (int repeat = 0; repeat < 100; repeat++) {
            g_string_append(pattern, units[i][0]);
            g_string_append(path, units[i][1]);
        }
        expect(g_string_append(pattern, "b")->str, g_string_append(path, "c")->str, false);
    }
}

static bool reference_matches(char **pattern, char **path)
{
    if (!*pattern)
        return true;
    if (strcmp(*pattern, "**") == 0)
        return reference_matches(pattern + 1, path) || (*path && reference_matches(pattern, path + 1));
    return *path && fnmatch(*pattern, *path, 0) == 0 && reference_matches(pattern + 1, path + 1);
}

static char *random_path(GRand *random, const char *const *pieces)
{
    GString *path = g_string_new("");
    for (int names = g_rand_int_range(random, 1, 5); names > 0; names--) {
        for (int length = g_rand_int_range(random, 1, 4); length > 0; length--)
            g_string_append(path, pieces[g_rand_int_range(random, 0, g_strv_length((char **)pieces))]);
        g_string_append(path, names > 1 ? "/" : "");
    }
    return g_string_free(path, false);
}

static void test_agrees_with_fnmatch_on_random_patterns(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int matched = 0;

    for (int trial = 0; trial < 20000; trial++) {
        g_autofree char *pattern =
            random_path(random, (const char *[]){"a", "*", "**", "**", "?", "[!a]", "[b-c]", NULL});
        g_autofree char *path = random_path(random, (const char *[]){"a", "a", "b", "c", NULL});
        g_auto(GStrv) pattern_names = g_strsplit(pattern, "/", -1);
        g_auto(GStrv) path_names = g_strsplit(path, "/", -1);
        bool matches = reference_matches(pattern_names, path_names);
        expect(pattern, path, matches);
        matched += matches;
    }
    assert_in_range(matched, 2000, 18000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_wildcards_stay_within_a_name),
        cmocka_unit_test(test_two_stars_stand_for_any_folders),
        cmocka_unit_test(test_a_folder_takes_all_under_it),
        cmocka_unit_test(test_unusual_names),
        cmocka_unit_test(test_many_stars_stay_quick),
        cmocka_unit_test(test_agrees_with_fnmatch_on_random_patterns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
