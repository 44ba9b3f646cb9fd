#include "probes/compiler.h"

#include <glib.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

/* These two free what they are given. */
static void expect_text(char *text, const char *expected)
{
    g_autofree char *owned = text;
    assert_non_null(owned);
    assert_string_equal(owned, expected);
}

static void expect_list(char **list, const char *expected)
{
    g_auto(GStrv) owned = list;
    expect_text(g_strjoinv("|", owned), expected);
}

static void test_versions(void **state G_GNUC_UNUSED)
{
    expect_text(compiler_version("Thread model: posix\ngcc version 12.2.0 (Debian 12.2.0-14) \n"),
                "gcc 12.2.0 (Debian 12.2.0-14)");
    expect_text(compiler_version("Debian clang version 14.0.6\nTarget: x86_64\n"), "clang 14.0.6");
    expect_text(compiler_version(""), "unknown");
}

static void expect_meaning(const char *report, const char *expected)
{
    g_autoptr(GPtrArray) commands = compiler_commands(report);
    assert_int_equal(commands->len, 1);
    expect_text(compiler_target_meaning(commands->pdata[0]), expected);
}

static void test_what_a_target_meant(void **state G_GNUC_UNUSED)
{
    expect_meaning("Target: x\n cc1 \"-march=znver3\" -mfma -mavx -mxop -mno-xop \"-mtune=generic\"\n",
                   "znver3 tune=generic +avx +fma");
    expect_meaning(" (in-process)\n \"clang\" \"-cc1\" \"-mconstructor-aliases\" \"-target-cpu\" \"znver5\" "
                   "\"-target-feature\" \"+avx\" \"-target-feature\" \"+fma\" \"-target-feature\" \"-fma\"\n",
                   "znver5 +avx");
}

static void test_instruction_sets_that_plain_code_may_use(void **state G_GNUC_UNUSED)
{
    expect_list(compiler_instruction_sets("#define __AVX512F__ 1\n#define __SGX__ 1\n#define __SSE_MATH__ 1\n#define "
                                          "__SSE4_2__ 1\n#define __ARM_FEATURE_SVE 1\n"),
                "AVX512F|SSE4_2|SVE");
}

static void test_included_files_are_unescaped(void **state G_GNUC_UNUSED)
{
    expect_list(compiler_included_files("# 1 \"a.c\"\n# 1 \"<built-in>\" 1\n# 1 \"caf\\303\\251 \\\"x\\\".h\" 1\n# 2 "
                                        "\"a.c\" 2\n# 1 \"/usr/include/b.h\" 1 3 4\n"),
                "café \"x\".h|/usr/include/b.h");
}

static void test_the_line_that_says_why(void **state G_GNUC_UNUSED)
{
    expect_text(compiler_first_error("a.c:1:1: warning: old\na.c:2:1: error: first\na.c:3:1: error: second\n"),
                "a.c:2:1: error: first");
    expect_text(compiler_first_error("/usr/bin/ld: /cache/1.o: in function `k':\nk.c:(.text+0x1): undefined reference "
                                     "to `f'\ncollect2: error: ld returned 1 exit status\n"),
                "undefined reference to `f'");
    expect_text(compiler_first_error("/usr/bin/ld: warning: old\n/usr/bin/ld: unrecognized option '--x'\n/usr/bin/ld: "
                                     "use the --help option\ncollect2: error: ld returned 1 exit status\n"),
                "unrecognized option '--x'");
    expect_text(compiler_first_error("CMake Error at CMakeLists.txt:3 (find_package):\n  No Foo\n\n  here.\n\n\n"
                                     "-- Configuring incomplete\nSee also \"CMakeError.log\".\n"),
                "CMake Error at CMakeLists.txt:3 (find_package): No Foo here.");
    expect_text(compiler_first_error("meson.build:2:0: ERROR: no foo\n\nA full log can be found\n"),
                "meson.build:2:0: ERROR: no foo");
    expect_text(compiler_first_error("/bin/sh: 1: yacc: not found\nmake: *** [p.c] Error 127\n"),
                "/bin/sh: 1: yacc: not found");
    expect_text(compiler_first_error("checking\nno luck\n\n"), "no luck");
    assert_null(compiler_first_error("\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_versions),
        cmocka_unit_test(test_what_a_target_meant),
        cmocka_unit_test(test_instruction_sets_that_plain_code_may_use),
        cmocka_unit_test(test_included_files_are_unescaped),
        cmocka_unit_test(test_the_line_that_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
