#include "core/config/config.h"

#include <glib/gstdio.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

/* What follows it is on line 4. */
#define SUITE "suites:\n  s:\n    kernels: k.c\n    "

static const char every_key[] = "suites:\n"
                                "  codec:\n"
                                "    kernels: [bench/*.c, /opt/k.c]\n"
                                "    sources:\n"
                                "      - ./src/**/*.c\n"
                                "    exclude: src//main.c\n"
                                "    include: [., include/, /usr/include/x/]\n"
                                "    overlay: a/../b\n"
                                "    data: données\n"
                                "    flags: -DNDEBUG '-DA=b c'\n"
                                "    cflags: -std=c11\n"
                                "    cxxflags: -std=c++17\n"
                                "    libs: libx.a -lm\n"
                                "    compat: [-DA -DB, '']\n"
                                "    env: {A: 1, B: }\n"
                                "    prepare: ./configure --quiet\n"
                                "    cpus: all\n"
                                "matrix:\n"
                                "  cc: [gcc, clang]\n"
                                "  flags: [-O2, -O3 -g]\n"
                                "  target: native\n";

/* Loads `bytes` from a folder that also holds "my src". */
static Config *load_bytes(const char *bytes, gssize length, const char *folder, GError **error)
{
    g_autofree char *scratch = g_dir_make_tmp("perfhunt-config-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(scratch, CONFIG_FILE_NAME, NULL);
    g_autofree char *spaced = g_build_filename(scratch, "my src", NULL);
    assert_true(g_file_set_contents_full(path, bytes, length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_mkdir(spaced, 0700);

    Config *config = config_load(path, folder, error);
    g_remove(path);
    g_rmdir(spaced);
    g_rmdir(scratch);
    return config;
}

static Config *load(const char *text, const char *folder)
{
    g_autoptr(GError) error = NULL;
    Config *config = load_bytes(text, -1, folder, &error);
    assert_string_equal(error ? error->message : "", "");
    return config;
}

static void assert_list(char **list, const char *expected)
{
    g_autofree char *joined = g_strjoinv("|", list);
    assert_string_equal(joined, expected);
}

static void expect_in_suite(const char *line, size_t field, const char *expected)
{
    g_autofree char *text = g_strconcat(SUITE, line, NULL);
    g_autoptr(Config) config = load(text, "");
    assert_list(G_STRUCT_MEMBER(char **, config->suites->pdata[0], field), expected);
}

static void expect_in_matrix(const char *line, size_t field, const char *expected)
{
    g_autofree char *text = g_strconcat("matrix:\n  ", line, NULL);
    g_autoptr(Config) config = load(text, "");
    assert_list(G_STRUCT_MEMBER(char **, config, field), expected);
}

static void expect_refusal(const char *text, int line, const char *words)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = load_bytes(text, -1, "", &error);
    g_autofree char *place = g_strdup_printf("perfhunt.yaml:%d: ", line);
    const char *message = error ? error->message : "no error";

    if (config || !g_str_has_prefix(message, place) || !strstr(message, words))
        fail_msg("%.200s\nexpected %s... %s\nbut got %s", text, place, words, message);
}

static void assert_every_key(const char *bytes, gssize length)
{
    g_autoptr(Config) config = load_bytes(bytes, length, "", NULL);
    assert_non_null(config);
    assert_int_equal(config->suites->len, 1);

    const Suite *suite = config->suites->pdata[0];
    assert_string_equal(suite->name, "codec");
    assert_int_equal(suite->line, 2);
    assert_list(suite->kernels, "bench/*.c|/opt/k.c");
    assert_list(suite->sources, "src/**/*.c");
    assert_list(suite->exclude, "src/main.c");
    assert_list(suite->include, ".|include|/usr/include/x");
    assert_list(suite->overlay, "b");
    assert_list(suite->data, "données");
    assert_list(suite->flags, "-DNDEBUG|-DA=b c");
    assert_list(suite->cflags, "-std=c11");
    assert_list(suite->cxxflags, "-std=c++17");
    assert_list(suite->libs, "libx.a|-lm");
    assert_list(suite->compat, "-DA -DB|");
    assert_list(suite->env, "A=1|B=");
    assert_string_equal(suite->prepare, "./configure --quiet");
    assert_int_equal(suite->cpus, SUITE_CPUS_ALL);
    assert_list(config->cc, "gcc|clang");
    assert_list(config->flags, "-O2|-O3 -g");
    assert_list(config->target, "native");
}

static void test_reads_every_key_however_it_was_saved(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new(every_key);
    assert_every_key(text->str, -1);
    g_string_replace(text, "\n", "  # note\r\n", 0);
    assert_every_key(text->str, -1);
    g_string_prepend(text, "\ufeff");
    assert_every_key(text->str, -1);

    glong units = 0;
    g_autofree gunichar2 *wide = g_utf8_to_utf16(text->str, -1, NULL, &units, NULL);
    assert_every_key((const char *)wide, 2 * units);
}

static void test_keys_may_be_left_out_or_empty(void **state G_GNUC_UNUSED)
{
    g_autoptr(Config) config = load(SUITE "sources:\n    env:\n    cpus:\n    prepare: ~\nmatrix:\n", "");
    const Suite *suite = config->suites->pdata[0];
    assert_null(suite->sources[0]);
    assert_null(suite->env[0]);
    assert_null(suite->libs[0]);
    assert_null(suite->prepare);
    assert_int_equal(suite->cpus, SUITE_CPUS_DETECT);
    assert_null(config->cc[0]);
}

static void test_paths_start_at_the_top_of_the_work_tree(void **state G_GNUC_UNUSED)
{
    g_autoptr(Config) config = load(SUITE "include: [., .., ../.., ../../x]", "a/b");
    const Suite *suite = config->suites->pdata[0];
    assert_list(suite->kernels, "a/b/k.c");
    assert_list(suite->include, "a/b|a|.|x");
}

static void test_anchors_and_merges(void **state G_GNUC_UNUSED)
{
    g_autoptr(Config) config = load("x-core: &core [a.c, b.c]\n"
                                    "x-more: &more {libs: -lz, cpus: 4}\n"
                                    "suites:\n"
                                    "  one: &one {kernels: k.c, flags: -g, libs: -lm}\n"
                                    "  two:\n"
                                    "    <<: [*one, *more]\n"
                                    "    flags: -w\n"
                                    "    sources: [*core, c.c]\n",
                                    "");
    const Suite *suite = config->suites->pdata[1];
    assert_list(suite->kernels, "k.c");
    assert_list(suite->flags, "-w");
    assert_list(suite->libs, "-lm");
    assert_list(suite->sources, "a.c|b.c|c.c");
    assert_int_equal(suite->cpus, 4);
}

static void test_commas_and_spaces(void **state G_GNUC_UNUSED)
{
    expect_in_suite("flags: [-I, x, -O2 -g]", offsetof(Suite, flags), "-I|x|-O2|-g");
    expect_in_suite("flags: [-g -fsanitize=a,b,-DA=1,-DB]", offsetof(Suite, flags), "-g|-fsanitize=a,b|-DA=1|-DB");
    expect_in_suite("libs: [-Wl,-z,now, -lm,x.a]", offsetof(Suite, libs), "-Wl,-z,now|-lm|x.a");
    expect_in_suite("env: [A=0,2,B=x y]", offsetof(Suite, env), "A=0,2|B=x y");
    expect_in_suite("sources: my src/*.c", offsetof(Suite, sources), "my src/*.c");
    expect_in_suite("sources: ['old name.c',b.c]", offsetof(Suite, sources), "old name.c|b.c");
    expect_in_matrix("flags: [-O2,-O3 -Wl,-z,now, '']", offsetof(Config, flags), "-O2|-O3 -Wl,-z,now|");
    expect_in_matrix("flags: -O2 -g", offsetof(Config, flags), "-O2 -g");
    expect_in_matrix("cc: gcc, clang", offsetof(Config, cc), "gcc|clang");
    expect_in_matrix("target: [x86-64,znver4,-avx512f]", offsetof(Config, target), "x86-64|znver4,-avx512f");
}

static void test_refuses_bad_yaml(void **state G_GNUC_UNUSED)
{
    expect_refusal("```yaml\n" SUITE "\n```\n", 1, "code fence");
    expect_refusal(SUITE "exclude:\u00a0main.c\n    libs: -lm\n", 4, "no-break");
    expect_refusal(SUITE "flags: -O2 \u2013g", 4, "long dash");
    expect_refusal("", 1, "empty");
    expect_refusal("---\n# nothing\n", 1, "empty");
    expect_refusal("suites:\n\ts:\n", 2, "not tabs");
    expect_refusal("suites:\n\u00a0\u00a0s:\n", 2, "no-break space");
    expect_refusal("suites:\n# caf\xe9 au lait\n", 2, "UTF-8");
    expect_refusal(SUITE "sources: *.c", 4, "quote the pattern");
    expect_refusal(SUITE "sources: [**/*.c]", 4, "quote the pattern");
    expect_refusal(SUITE "exclude: *test", 4, "'*test'");
    expect_refusal(SUITE "sources: [src, !main.c ]", 4, "'exclude'");
    expect_refusal(SUITE "sources: \"src\\main.c\"", 4, "backslash");
    expect_refusal(SUITE "sources: \"src\\0.c\"", 4, "NUL");
    expect_refusal(SUITE "sources: [a.c\n    libs: -lm", 5, "starts on line 4");
    expect_refusal(SUITE "kernels: j.c", 4, "repeated from line 3");
    expect_refusal(SUITE "<<: x", 4, "mapping");
    expect_refusal(SUITE "[a]: x", 4, "must be a name");
    expect_refusal(SUITE "\n---\nmatrix:\n", 5, "second document");
}

static void test_refuses_bad_keys(void **state G_GNUC_UNUSED)
{
    expect_refusal(SUITE "source: a.c", 4, "unknown key 'source' (did you mean 'sources'?)");
    expect_refusal(SUITE "Flags: -g", 4, "(did you mean 'flags'?)");
    expect_refusal(SUITE "colour: red", 4, "the keys here are kernels, ");
    expect_refusal(SUITE "cc: gcc", 4, "'matrix:'");
    expect_refusal("kernels: k.c", 1, "belongs in a suite");
    expect_refusal("suites:\n  kernels: k.c", 2, "belongs in a suite");
    expect_refusal("suites:\n  s:\n    sources: a.c", 2, "has no kernels");
    expect_refusal("suites:\n  - s:\n      kernels: k.c", 2, "must hold names");
    expect_refusal("suites:\n  a b:\n    kernels: k.c", 2, "one word");
    expect_refusal("matrix:\n  cc:gcc", 2, "space after each colon");
}

static void test_refuses_bad_values(void **state G_GNUC_UNUSED)
{
    expect_refusal(SUITE "sources: a.c b.c", 4, "several paths");
    expect_refusal(SUITE "sources: 'a.c,b.c'", 4, "several paths");
    expect_refusal(SUITE "sources: src\\a.c", 4, "backslash");
    expect_refusal(SUITE "sources: \"src\\a.c\"", 4, "backslash");
    expect_refusal(SUITE "sources: src/*.{c,cc}", 4, "braces");
    expect_refusal(SUITE "sources: src/**.c", 4, "src/**/*.c");
    expect_refusal(SUITE "sources: {a: b}", 4, "not keys");
    expect_refusal(SUITE "sources:\n    - a.c\n    - a/../../b.c", 6, "leaves the work tree");
    expect_refusal(SUITE "data: /tmp/x", 4, "absolute");
    expect_refusal(SUITE "include: ~/x", 4, "not expanded");
    expect_refusal(SUITE "include: lib/*", 4, "is a pattern");
    expect_refusal(SUITE "flags: -O2, -g", 4, "comma");
    expect_refusal(SUITE "flags: -DA='b", 4, "open quote");
    expect_refusal(SUITE "flags: [-fsanitize=a, b]", 4, "not a flag");
    expect_refusal(SUITE "libs: [-Wl, -z, now]", 4, "cut short");
    expect_refusal(SUITE "libs: $(pkg-config --libs z)", 4, "no shell");
    expect_refusal(SUITE "env: A", 4, "NAME=VALUE");
    expect_refusal(SUITE "env: A=1 B=2", 4, "several variables");
    expect_refusal(SUITE "env: [A=1, A=2]", 4, "'A' is repeated");
    expect_refusal(SUITE "env: {A: 0,2}", 4, "comma");
    expect_refusal(SUITE "prepare: [a, b]", 4, "one shell command");
    expect_refusal(SUITE "cpus: 0", 4, "'all'");
    expect_refusal(SUITE "cpus: [0, 1]", 4, "how many");
    expect_refusal("matrix:\n  cc: gcc clang", 2, "write a list");
    expect_refusal("matrix:\n  target: -march=native", 2, "is a flag");
    expect_refusal("matrix:\n  flags: -O2,-O3", 2, "comma");
    expect_refusal("matrix:\n  flags: [-I, x]", 2, "not a flag");
    expect_refusal("matrix:\n  flags: [[-O2, -g], -O3]", 2, "one entry");
}

static void expect_repeats_refused(const char *start, const char *unit, int count, const char *words)
{
    g_autoptr(GString) text = g_string_new(start);
    for (int i = 0; i < count; i++)
        g_string_append(text, unit);
    expect_refusal(g_string_append(text, "]}}}")->str, 1, words);
}

static void test_refuses_past_the_limits(void **state G_GNUC_UNUSED)
{
    expect_repeats_refused("", "#", 300000, "over 256 KiB");
    expect_repeats_refused("x-a: ", "[", 200000, "32 deep");
    expect_repeats_refused("x-a: [&a a", ", *a", 1000, "1000 anchors and aliases");
    expect_repeats_refused("{suites: {s: {kernels: [a", ", a", 10000, "10000 entries");
    expect_repeats_refused("{suites: {s: {kernels: [", "a", 4097, "4096 bytes");
    expect_refusal("suites: &a {<<: *a}", 1, "no &a ends before it");

    g_autoptr(GString) doubling = g_string_new("x-a: [&a0 a");
    for (int i = 0; i < 60; i++)
        g_string_append_printf(doubling, ", &a%d [*a%d, *a%d]", i + 1, i, i);
    expect_refusal(g_string_append(doubling, "]")->str, 1, "expand the file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reads_every_key_however_it_was_saved),
        cmocka_unit_test(test_keys_may_be_left_out_or_empty),
        cmocka_unit_test(test_paths_start_at_the_top_of_the_work_tree),
        cmocka_unit_test(test_anchors_and_merges),
        cmocka_unit_test(test_commas_and_spaces),
        cmocka_unit_test(test_refuses_bad_yaml),
        cmocka_unit_test(test_refuses_bad_keys),
        cmocka_unit_test(test_refuses_bad_values),
        cmocka_unit_test(test_refuses_past_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
