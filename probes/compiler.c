#include "probes/compiler.h"

#include "probes/text.h"

#include <stdlib.h>

char *compiler_version(const char *report)
{
    g_autofree char *phrase = text_capture("\\b((?:gcc|clang) version .*?)\\s*(?m)$", report);
    if (!phrase)
        return g_strdup("unknown");
    g_auto(GStrv) halves = g_strsplit(phrase, " version", 2);
    return g_strjoinv("", halves);
}

GPtrArray *compiler_commands(const char *report)
{
    GPtrArray *commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_auto(GStrv) lines = text_capture_all("(?m)^ ([^ (].*)$", report);
    for (char **line = lines; *line; line++) {
        char **words;
        if (g_shell_parse_argv(*line, NULL, &words, NULL))
            g_ptr_array_add(commands, words);
    }
    return commands;
}

static void replace(char **text, char *value)
{
    g_free(*text);
    *text = value;
}

char *compiler_target_meaning(char *const *command)
{
    g_autofree char *cpu = g_strdup("default"), *tuning = NULL;
    g_autoptr(GHashTable) features = text_set_new();
    for (char *const *word = command; *word; word++) {
        const char *before = word == command ? "" : word[-1], *value = strchr(*word, '=');
        if (g_str_equal(before, "-target-cpu") || text_matches("^-m(arch|cpu)=", *word))
            replace(&cpu, g_strdup(value ? value + 1 : *word));
        else if (g_str_equal(before, "-tune-cpu") || g_str_has_prefix(*word, "-mtune="))
            replace(&tuning, g_strconcat(" tune=", value ? value + 1 : *word, NULL));
        else if (g_str_equal(before, "-target-feature") && **word == '+')
            g_hash_table_add(features, g_strconcat(" ", *word, NULL));
        else if (g_str_equal(before, "-target-feature") || g_str_has_prefix(*word, "-mno-")) {
            g_autofree char *feature =
                g_strconcat(" +", *word + (*before == '-' && strstr(before, "-feature") ? 1 : 5), NULL);
            g_hash_table_remove(features, feature);
        } else if (g_strcmp0(command[1], "-cc1") != 0 && text_matches("^-m[^=]+$", *word))
            g_hash_table_add(features, g_strconcat(" +", *word + 2, NULL));
    }
    g_autofree const char **sorted = text_sorted_keys(features);
    g_autofree char *list = g_strjoinv("", (char **)sorted);
    return g_strconcat(cpu, tuning ? tuning : "", list, NULL);
}

char **compiler_search_folders(const char *report)
{
    g_autofree char *list = text_capture("(?s)search starts here:\n(.*)End of search list", report);
    g_auto(GStrv) present = text_capture_all("(?m)^ (.+)$", list ? list : "");
    g_auto(GStrv) absent = text_capture_all("ignoring nonexistent directory \"(.*)\"", report);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)present);
    g_strv_builder_addv(all, (const char **)absent);
    return g_strv_builder_end(all);
}

/* Sets that only intrinsics or the operating system use are left out: hypervisors hide many of them. */
char **compiler_instruction_sets(const char *macros)
{
    return text_capture_all(
        "#define __(?|(S?SSE\\d\\w*?|AVX\\w*?|FMA4?|F16C|BMI2?|XOP|TBM|LZCNT|POPCNT|MOVBE|ADX|GFNI|APX_F)__"
        "|ARM_FEATURE_(SVE2?|SME2?|ATOMICS|DOTPROD|MATMUL_INT8|BF16|FP16_\\w+|QRDMX|COMPLEX|CRC32|"
        "SHA3|FRINT|MOPS|RCPC|CSSC)) ",
        macros);
}

char **compiler_included_files(const char *preprocessed)
{
    char **paths = text_capture_all("\n# \\d+ \"([^<\n].*)\" 1\\b", preprocessed);
    for (char **path = paths; *path; path++)
        replace(path, g_strcompress(*path));
    return paths;
}

/* CMake gives the place on one line, and the message on indented ones. */
static char *cmake_error(const char *errors)
{
    g_autofree char *block = text_capture("(?m)^(CMake Error\\b.*(?:\\n+ +\\S.*){0,4})", errors);
    g_auto(GStrv) words = block ? text_capture_all("(\\S+)", block) : NULL;
    return words ? g_strjoinv(" ", words) : NULL;
}

char *compiler_first_error(const char *errors)
{
    char *of_cmake = cmake_error(errors);
    if (of_cmake)
        return of_cmake;
    static const char *const PATTERNS[] = {
        "(?m)^(?!collect2|.*linker command failed)(.*\\b(?:[Ee]rror:|undefined ref|multiple def|cannot find).*)$",
        "(?m)^\\S*\\bld(?:\\.\\w+)?: (?!.*(?:[Ww]arning:|NOTE:|in function))(?:\\S+\\.o: )?(.*)$",
        "(?m)^(.*\\bERROR: .*|.*\\*\\*\\* .*Stop\\.|.*: (?:command )?not found|.*: No such file or directory)$",
        "(\\S.*)\\s*\\z",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(PATTERNS); i++) {
        g_autofree char *line = text_capture(PATTERNS[i], errors);
        /* The linker names objects by their paths in the cache, which tell a user nothing. */
        char *symbol = line ? text_capture("\\b((?:undefined reference|multiple definition)[^;]*)", line) : NULL;
        if (line)
            return symbol ? symbol : g_steal_pointer(&line);
    }
    return NULL;
}

char *compiler_for_cxx(const char *cc)
{
    static const char *const PAIRS[][2] = {{"clang", "clang++"}, {"gcc", "g++"}, {"icx", "icpx"}, {"cc", "c++"}};
    const char *name = basename(cc);
    if (strstr(name, "++"))
        return g_strdup(cc);
    for (size_t i = 0; i < G_N_ELEMENTS(PAIRS); i++) {
        const char *at = g_strrstr(name, PAIRS[i][0]);
        if (!at)
            continue;
        g_autofree char *path = g_strdup_printf("%.*s%s%s", (int)(at - cc), cc, PAIRS[i][1], at + strlen(PAIRS[i][0]));
        return g_find_program_in_path(path);
    }
    return NULL;
}

static int compare_versions(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

char **compiler_installed(void)
{
    g_autoptr(GHashTable) names = text_set_new();
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autoptr(GDir) listing = g_dir_open(*folder, 0, NULL);
        for (const char *name; listing && (name = g_dir_read_name(listing));)
            if (text_matches("^(gcc|clang)(-[\\d.]+)?$", name))
                g_hash_table_add(names, g_strdup(name));
    }
    guint count;
    g_autofree gpointer *sorted = g_hash_table_get_keys_as_array(names, &count);
    qsort(sorted, count, sizeof *sorted, compare_versions);
    return g_strdupv((char **)sorted);
}

char **compiler_builds_in(const char *folder, const char *name)
{
    char **paths = g_new0(char *, 1);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
        const char *const TAILS[][2] = {{NULL, NULL}, {name, NULL}, {"bin", name}};
        for (size_t i = strstr(entry, "++") != NULL; i < G_N_ELEMENTS(TAILS); i++) {
            g_autofree char *path = g_build_filename(folder, entry, TAILS[i][0], TAILS[i][1], NULL);
            if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) && !g_file_test(path, G_FILE_TEST_IS_DIR))
                text_add_once(&paths, path);
        }
    }
    qsort(paths, g_strv_length(paths), sizeof *paths, compare_versions);
    return paths;
}
