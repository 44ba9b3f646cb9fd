#include "cmd/view/markdown.h"

#include <glib.h>
#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static void expect(char *given, const char *expected)
{
    assert_string_equal(given, expected);
    g_free(given);
}

static void test_plain_names_stay_as_they_are(void **state G_GNUC_UNUSED)
{
    expect(markdown_text("sum_rows/n=1000 with gcc -O2"), "sum_rows/n=1000 with gcc -O2");
    expect(markdown_text("1.25x"), "1.25x");
}

static void test_markup_is_text(void **state G_GNUC_UNUSED)
{
    expect(markdown_text("a|b *c* _d_ [e](f) `g` \\"), "a\\|b \\*c\\* \\_d\\_ \\[e\\](f) \\`g\\` \\\\");
    expect(markdown_text("<b>&amp;"), "&lt;b&gt;&amp;amp;");
    expect(markdown_text("    1. a\n# b"), "1\\. a\\\\n\\# b");
    expect(markdown_text("/close"), "\\/close");
    expect(markdown_text("@all #12"), "@&NoBreak;all \\#&NoBreak;12");
}

static void test_code_cannot_be_closed(void **state G_GNUC_UNUSED)
{
    expect(markdown_code("a|b", false), "`a|b`");
    expect(markdown_code("`a|b", true), "`` `a\\|b ``");
    expect(markdown_block("c", "a\tb\n```\n\033"), "````c\na\tb\n```\n\\x1b\n````\n");
    expect(markdown_block("", "a\n"), "```\na\n```\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_plain_names_stay_as_they_are),
        cmocka_unit_test(test_markup_is_text),
        cmocka_unit_test(test_code_cannot_be_closed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
