#include "core/repo/survey.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

#define MAIN "int main(void) {}\n"

static int set_up(void **state)
{
    Project *project = *state = g_new0(Project, 1);
    project->root = g_dir_make_tmp("perfhunt-survey-XXXXXX", NULL);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int type G_GNUC_UNUSED,
                        struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

static int tear_down(void **state)
{
    Project *project = *state;
    int result = nftw(project->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    g_free(project->root);
    g_free(project);
    return result;
}

static void put(const Project *project, const char *path, const char *text)
{
    g_autofree char *full = g_build_filename(project->root, path, NULL);
    g_autofree char *folder = g_path_get_dirname(full);
    g_mkdir_with_parents(folder, 0700);
    assert_true(g_file_set_contents_full(full, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* `expected` is "KERNEL; SOURCES; EXCLUDE; INCLUDE". */
static void expect(const Project *project, const char *expected)
{
    g_autoptr(Survey) survey = survey_project(project);
    g_autofree char *sources = g_strjoinv(" ", survey->sources);
    g_autofree char *exclude = g_strjoinv(" ", survey->exclude);
    g_autofree char *include = g_strjoinv(" ", survey->include);
    g_autofree char *found = g_strdup_printf("%s%s; %s; %s; %s", survey->kernel, survey->kernel_exists ? " (kept)" : "",
                                             sources, exclude, include);
    assert_string_equal(found, expected);
}

static void test_empty_tree(void **state)
{
    expect(*state, "bench/kernels.c; ; ; ");
}

static void test_library_with_tests_and_programs(void **state)
{
    put(*state, "include/x/x.h", "");
    put(*state, "src/a.c", "#include <x/x.h>\n#include \"util.h\"\n#include \"own.h\"\n");
    put(*state, "src/own.h", "");
    put(*state, "src/common/util.h", "");
    put(*state, "src/fast.S", "");
    put(*state, "src/cli.c", "#ifdef A\n#endif\nint\nmain (int argc, char **argv)\n{}\n");
    put(*state, "src/a_test.c", "");
    put(*state, "src/tests/t.c", "");
    put(*state, "examples/e.cpp", "");
    put(*state, "tools/t.c", MAIN);
    expect(*state, "bench/kernels.c; src/**/*.S src/**/*.c; **/*_test.* src/cli.c src/tests; include src/common");
}

static void test_a_self_test_or_a_comment_is_no_program(void **state)
{
    put(*state, "a.c", "/* call it from main() */\n#ifdef TEST\n" MAIN "#endif\n");
    put(*state, "a.h", "");
    expect(*state, "bench/kernels.c; *.c; ; .");
}

static void test_header_only_cxx(void **state)
{
    put(*state, "include/x.h", "");
    put(*state, "test/t.cc", MAIN);
    expect(*state, "bench/kernels.cpp; ; ; include");
}

static void test_never_hides_a_system_header(void **state)
{
    put(*state, "a.c", "#include <stdint.h>\n");
    put(*state, "msvc/stdint.h", "");
    expect(*state, "bench/kernels.c; *.c; ; ");
}

static void test_skips_links_and_odd_names(void **state)
{
    const Project *project = *state;
    g_autofree char *loop = g_build_filename(project->root, "loop", NULL);
    assert_int_equal(symlink(".", loop), 0);
    put(project, ".hidden/a.c", "");
    put(project, "caf\xe9/a.c", "");
    put(project, "my src/a.c", "");
    expect(project, "bench/kernels.c; my src/**/*.c; ; ");
}

static void test_kernel_takes_a_free_name_or_is_kept(void **state)
{
    put(*state, "bench/kernels.c", MAIN);
    expect(*state, "bench/kernels2.c; ; ; ");
    put(*state, "bench/kernels2.c", "PH_KERNEL(a) {}\n");
    expect(*state, "bench/kernels2.c (kept); ; ; ");
}

static void test_bench_is_a_program(void **state)
{
    put(*state, "bench", "");
    put(*state, "a.c", "");
    expect(*state, "perfhunt_kernels.c; *.c; perfhunt_kernels.c; ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_empty_tree, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_library_with_tests_and_programs, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_self_test_or_a_comment_is_no_program, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_header_only_cxx, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_never_hides_a_system_header, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_skips_links_and_odd_names, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_kernel_takes_a_free_name_or_is_kept, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_bench_is_a_program, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
