#include "core/repo/survey.h"

#include "core/config/glob.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_ENTRIES = 50000,
    MOST_BYTES_READ = 1024 * 1024, /* of one file */
    MOST_PATTERNS = 500,           /* in one list, which keeps perfhunt.yaml within its size limit */
};

typedef enum { KIND_OTHER, KIND_C, KIND_CXX, KIND_ASSEMBLY, KIND_HEADER, KIND_CXX_HEADER, KIND_COUNT } Kind;

static const struct {
    const char *suffix;
    Kind kind;
} kinds[] = {
    {".c", KIND_C},
    {".cc", KIND_CXX},
    {".cpp", KIND_CXX},
    {".cxx", KIND_CXX},
    {".S", KIND_ASSEMBLY},
    {".s", KIND_ASSEMBLY},
    {".h", KIND_HEADER},
    {".hh", KIND_CXX_HEADER},
    {".hpp", KIND_CXX_HEADER},
    {".hxx", KIND_CXX_HEADER},
};

/* Folders that hold code about the library, and not the library. */
static const char side_folders[] =
    "(?i)(^|/)(([^/]*[-_]|unit)?tests?|testing|testsuite|examples?|samples?|demos?|bench|benches|benchmarks?|"
    "(oss-?)?fuzz|fuzzers?|fuzzing|docs?|contrib|programs|build|scripts|cmake|CMakeFiles|node_modules)(?=/)";

static const char *const side_files[] = {"**/test_*.*", "**/*_test.*", "**/*_tests.*", "**/*_unittest.*"};

/* A folder with one of these, if passed to -I, would replace the system's header even in the first kernel. */
static const char *const system_headers[] = {
    "alloca.h", "assert.h", "ctype.h",       "endian.h",    "errno.h",     "features.h",   "float.h",  "inttypes.h",
    "limits.h", "locale.h", "math.h",        "pthread.h",   "sched.h",     "signal.h",     "stdarg.h", "stdbool.h",
    "stddef.h", "stdint.h", "stdio.h",       "stdlib.h",    "string.h",    "strings.h",    "time.h",   "unistd.h",
    "wchar.h",  "cstdlib",  "stdc-predef.h", "sys/cdefs.h", "sys/types.h", "sys/select.h", "version",
};

typedef struct {
    const Project *project;
    GRegex *side_folder, *main_function, *include_line;
    GPtrArray *library;  /* the sources to keep */
    GPtrArray *others;   /* the sources to leave out */
    GPtrArray *headers;  /* the library's, shallowest first */
    GHashTable *spelled; /* what #include lines name, where the file is not beside the one that includes it */
    guint library_kinds[KIND_COUNT], other_kinds[KIND_COUNT];
    guint entries;
} Tree;

static Kind kind_of(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_suffix(path, kinds[i].suffix))
            return kinds[i].kind;
    return KIND_OTHER;
}

/* The file type bits of `path` itself, or 0 if there is no such file. */
static mode_t file_type(const Project *project, const char *path)
{
    g_autofree char *full = g_build_filename(project->root, path, NULL);
    struct stat status;
    return lstat(full, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static char *read_start(const Project *project, const char *path)
{
    g_autofree char *full = g_build_filename(project->root, path, NULL);
    FILE *file = fopen(full, "re");
    if (!file)
        return g_strdup("");

    char *text = g_malloc(MOST_BYTES_READ + 1);
    text[fread(text, 1, MOST_BYTES_READ, file)] = '\0';
    fclose(file);
    return text;
}

/* A main() under #if is most often a library file's self-test, so only one outside any counts. */
static bool has_main(const Tree *tree, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    int depth = 0;

    for (g_regex_match(tree->main_function, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 1);
        if (strcmp(word, "main") != 0)
            depth += strcmp(word, "if") == 0 ? 1 : -1;
        else if (depth == 0)
            return true;
    }
    return false;
}

static void note_includes(Tree *tree, const char *path, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(tree->include_line, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *quote = g_match_info_fetch(match, 1);
        g_autofree char *name = g_match_info_fetch(match, 2);
        g_autofree char *beside = g_build_filename(folder, name, NULL);
        if (!g_hash_table_contains(tree->spelled, name) && (*quote == '<' || !file_type(tree->project, beside)))
            g_hash_table_add(tree->spelled, g_steal_pointer(&name));
    }
}

/* The side folder that holds `path`, or the pattern of its side name; NULL if it has neither. */
static char *side_pattern(const Tree *tree, const char *path)
{
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;

    if (g_regex_match(tree->side_folder, path, 0, &match) && g_match_info_fetch_pos(match, 0, NULL, &end))
        return g_strndup(path, end);
    for (size_t i = 0; i < G_N_ELEMENTS(side_files); i++)
        if (glob_matches(side_files[i], path))
            return g_strdup(side_files[i]);
    return NULL;
}

static void visit_file(Tree *tree, const char *path, Kind kind)
{
    g_autofree char *text = read_start(tree->project, path);
    g_autofree char *side = side_pattern(tree, path);
    bool is_header = kind == KIND_HEADER || kind == KIND_CXX_HEADER;
    bool in_library = !side && (is_header || !(has_main(tree, text) || strstr(text, "PH_KERNEL(")));

    note_includes(tree, path, text);
    (in_library ? tree->library_kinds : tree->other_kinds)[kind]++;
    if (!is_header)
        g_ptr_array_add(in_library ? tree->library : tree->others, g_strdup(path));
    else if (in_library)
        g_ptr_array_add(tree->headers, g_strdup(path));
}

/* Whether the name is not hidden, and means only itself in perfhunt.yaml. */
static bool is_plain_name(const char *name)
{
    if (strchr(".-!$~", name[0]) || strpbrk(name, "\\*?{") || !g_utf8_validate(name, -1, NULL))
        return false;
    for (const char *at = name; *at; at = g_utf8_next_char(at))
        if (!g_unichar_isgraph(g_utf8_get_char(at)) && *at != ' ')
            return false;
    return true;
}

static void visit_folder(Tree *tree, const char *folder, GQueue *pending)
{
    g_autofree char *full = g_build_filename(tree->project->root, folder, NULL);
    g_autoptr(GDir) entries = g_dir_open(full, 0, NULL);
    const char *name = NULL;

    while (entries && (name = g_dir_read_name(entries)) && ++tree->entries <= MOST_ENTRIES) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        mode_t type = is_plain_name(name) ? file_type(tree->project, path) : 0;
        bool wanted = type == S_IFDIR || (type == S_IFREG && kind_of(name) != KIND_OTHER);
        if (!wanted || project_ignores(tree->project, path))
            continue;
        if (type == S_IFDIR)
            g_queue_push_tail(pending, g_steal_pointer(&path));
        else
            visit_file(tree, path, kind_of(name));
    }
}

/* Breadth first, so that in a tree too large to finish it is the deepest files that go unseen. */
static void visit_all(Tree *tree)
{
    GQueue pending = G_QUEUE_INIT;

    visit_folder(tree, "", &pending);
    while (!g_queue_is_empty(&pending)) {
        g_autofree char *folder = g_queue_pop_head(&pending);
        visit_folder(tree, folder, &pending);
    }
}

static GHashTable *set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static int compare_texts(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static char **set_to_list(GHashTable *set)
{
    guint count = 0;
    g_autofree char **texts = (char **)g_hash_table_get_keys_as_array(set, &count);

    qsort(texts, count, sizeof *texts, compare_texts);
    texts[MIN(count, MOST_PATTERNS)] = NULL;
    return g_strdupv(texts);
}

/* Patterns and not names, because other revisions have other files. */
static char **guess_sources(const Tree *tree)
{
    g_autoptr(GHashTable) patterns = set_new();

    for (guint i = 0; i < tree->library->len; i++) {
        const char *path = tree->library->pdata[i];
        const char *slash = strchr(path, '/');
        const char *suffix = strrchr(path, '.');
        g_hash_table_add(patterns, slash ? g_strdup_printf("%.*s/**/*%s", (int)(slash - path), path, suffix)
                                         : g_strconcat("*", suffix, NULL));
    }
    return set_to_list(patterns);
}

static char **guess_exclude(const Tree *tree, const Survey *survey)
{
    g_autoptr(GHashTable) patterns = set_new();

    for (guint i = 0; i < tree->others->len; i++) {
        const char *path = tree->others->pdata[i];
        if (!glob_any_matches(survey->sources, path))
            continue;
        char *side = side_pattern(tree, path);
        g_hash_table_add(patterns, side ? side : g_strdup(path));
    }
    if (glob_any_matches(survey->sources, survey->kernel))
        g_hash_table_add(patterns, g_strdup(survey->kernel));
    return set_to_list(patterns);
}

static void add_include(const Tree *tree, GHashTable *folders, const char *folder)
{
    if (g_hash_table_contains(folders, folder))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(system_headers); i++) {
        g_autofree char *path = g_build_filename(folder, system_headers[i], NULL);
        mode_t type = file_type(tree->project, path);
        if (type && type != S_IFDIR)
            return;
    }
    g_hash_table_add(folders, g_strdup(folder));
}

/* The folder from which an #include line reaches `header`, by the longest spelling seen; or NULL. */
static char *spelled_from(const Tree *tree, const char *header)
{
    if (g_hash_table_contains(tree->spelled, header))
        return g_strdup(".");
    for (const char *slash = strchr(header, '/'); slash; slash = strchr(slash + 1, '/'))
        if (g_hash_table_contains(tree->spelled, slash + 1))
            return g_strndup(header, slash - header);
    return NULL;
}

static int path_depth(const char *path)
{
    int depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

/* Where a kernel most likely finds the project's own interface: `include`, else beside the shallowest header. */
static char *public_folder(const Tree *tree)
{
    const char *first = NULL;

    for (guint i = 0; i < tree->headers->len; i++) {
        const char *header = tree->headers->pdata[i];
        if (g_str_has_prefix(header, "include/"))
            return g_strdup("include");
        if (!first || (path_depth(header) == path_depth(first) && strcmp(header, first) < 0))
            first = header;
    }
    return first ? g_path_get_dirname(first) : NULL;
}

static char **guess_include(const Tree *tree)
{
    g_autoptr(GHashTable) folders = set_new();
    g_autofree char *public = public_folder(tree);

    for (guint i = 0; i < tree->headers->len; i++) {
        g_autofree char *folder = spelled_from(tree, tree->headers->pdata[i]);
        if (folder)
            add_include(tree, folders, folder);
    }
    if (public && (g_hash_table_size(folders) == 0 || strcmp(public, "include") == 0))
        add_include(tree, folders, public);
    return set_to_list(folders);
}

/* A library of .h files alone shows its language only in its tests. */
static bool is_cxx(const Tree *tree)
{
    const guint *count = tree->library_kinds;
    if (count[KIND_C] + count[KIND_CXX] + count[KIND_CXX_HEADER] == 0)
        count = tree->other_kinds;
    return count[KIND_CXX] + count[KIND_CXX_HEADER] > count[KIND_C];
}

static bool holds_kernels(const Project *project, const char *path)
{
    if (file_type(project, path) != S_IFREG)
        return false;
    g_autofree char *text = read_start(project, path);
    return strstr(text, "PH_KERNEL(") != NULL;
}

/* `bench` is also a common name for a program, which git then ignores. */
static void place_kernel(Survey *survey, const Project *project, const char *suffix)
{
    g_autofree char *usual = g_strconcat("bench/kernels", suffix, NULL);
    mode_t bench = file_type(project, "bench");
    bool in_bench = (!bench || bench == S_IFDIR) && !project_ignores(project, usual);

    for (int attempt = 1; !survey->kernel; attempt++) {
        g_autofree char *number = attempt > 1 ? g_strdup_printf("%d", attempt) : g_strdup("");
        g_autofree char *path = g_strconcat(in_bench ? "bench/kernels" : "perfhunt_kernels", number, suffix, NULL);
        survey->kernel_exists = holds_kernels(project, path);
        if (survey->kernel_exists || !file_type(project, path))
            survey->kernel = g_steal_pointer(&path);
    }
}

static GRegex *regex_new(const char *expression)
{
    return g_regex_new(expression, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, NULL);
}

Survey *survey_project(const Project *project)
{
    g_autoptr(GRegex) side_folder = regex_new(side_folders);
    g_autoptr(GRegex) main_function = regex_new("^(?|[ \\t]*#[ \\t]*(if|endif)|(?:\\w+[ \\t]+){0,3}(main)[ \\t]*\\()");
    g_autoptr(GRegex) include_line = regex_new("^[ \\t]*#[ \\t]*include[ \\t]*([<\"])([^>\"\\n]+)");
    g_autoptr(GPtrArray) library = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) spelled = set_new();
    Tree tree = {project, side_folder, main_function, include_line, library, others, headers, spelled, .entries = 0};
    Survey *survey = g_new0(Survey, 1);

    visit_all(&tree);
    place_kernel(survey, project, is_cxx(&tree) ? ".cpp" : ".c");
    survey->sources = guess_sources(&tree);
    survey->exclude = guess_exclude(&tree, survey);
    survey->include = guess_include(&tree);
    survey->source_count = library->len;
    survey->partial = tree.entries > MOST_ENTRIES;
    return survey;
}

void survey_free(Survey *survey)
{
    g_free(survey->kernel);
    g_strfreev(survey->sources);
    g_strfreev(survey->exclude);
    g_strfreev(survey->include);
    g_free(survey);
}
