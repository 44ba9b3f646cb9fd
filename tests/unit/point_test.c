#include "core/config/point.h"

#include <glib.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static void expect_words(const char *typed, const char *words)
{
    g_autoptr(Point) point = point_parse(typed, NULL);
    assert_non_null(point);
    g_autofree char *spelled = point_words(point, ~0U);
    assert_string_equal(spelled, words);
}

static void expect_refusal(const char *typed, const char *words)
{
    g_autoptr(GError) error = NULL;
    assert_null(point_parse(typed, &error));
    if (!strstr(error->message, words))
        fail_msg("'%s' lacks '%s'", error->message, words);
}

static void test_flags_take_the_words_up_to_the_next_axis(void **state G_GNUC_UNUSED)
{
    expect_words("v1 flags=-O2 --param a=1 cc=gcc", "v1 cc=gcc flags=-O2 --param a=1");
    expect_words("flags='-O2 -g'", "flags=-O2 -g");
    expect_words("flags=-DA='x cc=y'", "flags=-DA='x cc=y'");
    expect_words("flags= target=", "flags= target=");
    expect_words("flags='-O2 -g\r\n-O3'", "flags=-O2 -g -O3");
    expect_words("flags='-O2 -D host=x'", "flags=-O2 -D host\\=x");
    expect_words("flags=-DA={ cc=gcc env=B=}", "cc=gcc flags=-DA={ env='B=}'");
    expect_words("flags=-DA='\u00a0'", "flags=-DA='\u00a0'");
}

static void test_revisions_and_variables(void **state G_GNUC_UNUSED)
{
    expect_words("", "");
    expect_words("voilà-Å cc=/opt/à/х", "voilà-Å cc='/opt/à/х'");
    expect_words("cc=gcc HEAD@{2 days ago}", "HEAD@{2 days ago} cc=gcc");
    expect_words("env=A=1 env=B= env=A=2", "env=A=2 env=B=");
}

static void test_mistakes(void **state G_GNUC_UNUSED)
{
    expect_refusal("v1 v2", "two revisions");
    expect_refusal("-O2", "flags=-O2");
    expect_refusal("flag=-O2", "did you mean 'flags'");
    expect_refusal("cc=gcc cc=clang", "twice");
    expect_refusal("cc=", "needs a value");
    expect_refusal("env=A", "env=NAME=VALUE");
    expect_refusal("flags=-DA='b", "not closed");
    expect_refusal("--cc=clang", "write cc=clang");
    expect_refusal("target=x86-64,native", "--target x86-64,native");
    expect_refusal("cc=gcc,clang", "--cc gcc,clang");
    expect_refusal("flags=-O2,-O3", "one flag");
    expect_refusal("flags=O2", "not a flag");
    expect_refusal("flags=-O2 #x -O3", "comment");
    expect_refusal("cc=gcc\u00a0flags=-O2", "no-break");
    expect_refusal("flags=-O2 \u2013g", "long dash");
    expect_refusal("flags=\u201c-O2 -g\u201d", "curly quote");
}

static void expect_options(const char *target, bool is_arm, const char *expected)
{
    g_auto(GStrv) options = target_options(target, is_arm);
    g_autofree char *joined = g_strjoinv(" ", options);
    assert_string_equal(joined, expected);
}

static void test_targets_become_options(void **state G_GNUC_UNUSED)
{
    expect_options("", false, "");
    expect_options("", true, "");
    expect_options("znver4,-avx512f,+fma", false, "-march=znver4 -mno-avx512f -mfma");
    expect_options("neoverse-v1,-sve", true, "-mcpu=neoverse-v1+nosve");
    expect_options("armv8.2-a,+dotprod", true, "-march=armv8.2-a+dotprod");
}

static char *random_word(GRand *random)
{
    static const char *const PIECES[] = {"a", "-", " ", "'", "\"", "\\", "=", "#", "$", "{", "}", "à", "cc=", "\t"};
    GString *word = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 0, 6); count > 0; count--)
        g_string_append(word, PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))]);
    return g_string_free(word, FALSE);
}

static void test_any_flags_survive_joining_and_splitting(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 3000; i++) {
        g_autofree char *first = random_word(random), *second = random_word(random);
        const char *words[] = {first, second, NULL};
        g_autofree char *joined = flags_join((char **)words);
        g_auto(GStrv) split = flags_split(joined);
        if (!split || !g_strv_equal(words, (const char *const *)split))
            fail_msg("[%s] [%s] were joined as [%s]", first, second, joined);
    }
}

static void test_any_values_survive_spelling_and_parsing(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < 3000; i++) {
        g_autoptr(Point) point = point_new();
        g_autofree char *path = random_word(random), *macro = random_word(random), *value = random_word(random);
        g_autofree char *define = g_strconcat("-DA=", macro, NULL);
        point->cc = g_strconcat("/", path, NULL);
        point->flags = flags_join((char *[]){"-O2", define, NULL});
        point->env = g_environ_setenv(point->env, "NAME", value, TRUE);
        g_autofree char *words = point_words(point, ~0U);
        g_autoptr(Point) again = point_parse(words, NULL);
        if (!again || point_differences(point, again))
            fail_msg("[%s] was read as another point", words);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_flags_take_the_words_up_to_the_next_axis),
        cmocka_unit_test(test_revisions_and_variables),
        cmocka_unit_test(test_mistakes),
        cmocka_unit_test(test_targets_become_options),
        cmocka_unit_test(test_any_flags_survive_joining_and_splitting),
        cmocka_unit_test(test_any_values_survive_spelling_and_parsing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
