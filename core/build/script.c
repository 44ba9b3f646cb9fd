#include "core/build/script.h"

#include "core/build/site.h"
#include "core/build/tree.h"
#include "core/config/error.h"
#include "probes/image.h"
#include "probes/text.h"

#include <stdio.h>

#define WORD "((?:'[^']*+'|\"[^\"]*+\"|\\\\.|[^\\s;&|()<>])++|[;&|(\\n])"
#define SCRIPT_SUFFIXES "py|jl|sh|js|rb|pl|lua|R|jar|mojo"

static bool is_program(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE);
}

static char *find_on_path(const char *name, char *const *env, const char *folder)
{
    const char *list = g_environ_getenv((char **)env, "PATH");
    g_auto(GStrv) folders = g_strsplit(list ? list : "/usr/bin:/bin", ":", -1);
    for (char **each = folders; *each; each++) {
        g_autofree char *spelled = g_build_filename(*each, name, NULL),
                        *path = g_canonicalize_filename(spelled, folder);
        if (is_program(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* A script without #! is one that only a shell runs. */
static bool starts_by_itself(const char *path)
{
    FILE *file = is_program(path) ? fopen(path, "re") : NULL;
    char start[2] = {0};
    bool is_script = file && fread(start, sizeof start, 1, file) == 1 && start[0] == '#' && start[1] == '!';
    if (file)
        fclose(file);
    return is_script || (file && image_kind(path) == IMAGE_LINKED);
}

char **script_argv(const char *command, char *const *env, const char *folder)
{
    g_auto(GStrv) words = NULL;
    bool is_plain = text_matches("^(?:[\\w@%+=:,./ \\t\\x80-\\xff-]|'[^']*'|\"[^\"$`\\\\]*\")*+\\n?\\z", command) &&
                    g_shell_parse_argv(command, NULL, &words, NULL) &&
                    !text_matches("=|^(time|cd|exec|command|ulimit|umask|wait)$", words[0]);
    g_autofree char *path = !is_plain               ? NULL
                            : strchr(words[0], '/') ? g_canonicalize_filename(words[0], folder)
                                                    : find_on_path(words[0], env, folder);
    if (!path || !starts_by_itself(path))
        return g_strdupv((char *[]){"/bin/sh", "-ec", (char *)command, NULL});
    g_free(words[0]);
    words[0] = g_steal_pointer(&path);
    return g_steal_pointer(&words);
}

/* With its quotes off, and a leading ~ or variable written out. */
static char *expand(const char *word, char *const *env)
{
    g_autofree char *unquoted = g_shell_unquote(word, NULL);
    const char *text = unquoted ? unquoted : word;
    g_autofree char *name = g_str_has_prefix(text, "~/") ? g_strdup("HOME") : text_capture("^\\$\\{?(\\w+)\\}?/", text);
    const char *value = name ? g_environ_getenv((char **)env, name) : NULL;
    return value ? g_strconcat(value, strchr(text, '/'), NULL) : g_strdup(text);
}

char **script_outside_paths(const char *command, char *const *env)
{
    g_auto(GStrv) words = text_capture_all(WORD, command);
    char **paths = g_new0(char *, 1);
    for (char **word = words; *word; word++) {
        const char *before = word == words ? ";" : word[-1];
        g_autofree char *text = expand(*word, env);
        bool is_first = text_matches("^([;&|(\\n]|exec|env|\\w+=.*)\\z", before);
        g_autofree char *path = *text == '/'                       ? g_strdup(text)
                                : is_first && !strpbrk(text, "/=") ? find_on_path(text, env, "/")
                                                                   : NULL;
        if (path && (is_first || text_matches("^(cd|-C|-S|-B|--build)$", before) || is_program(path) ||
                     text_matches("\\.(" SCRIPT_SUFFIXES ")$", path)))
            text_add_once(&paths, path);
    }
    return paths;
}

static bool is_code(const char *path)
{
    return language_of(path) || image_kind(path) ||
           text_matches("(\\.(h|hh|hpp|hxx|inc|inl|ipp|tcc|a|o|so|cu|f|f90|rs|go|zig|mk|cmake|ninja|" SCRIPT_SUFFIXES
                        ")|"
                        "/((GNUm|[Mm])akefile|CMakeLists\\.txt|Cargo\\.toml|meson\\.build))$",
                        path);
}

static void note_code(const char *path G_GNUC_UNUSED, const char *full_path, const struct stat *status G_GNUC_UNUSED,
                      void *is_found)
{
    *(bool *)is_found = *(bool *)is_found || is_code(full_path);
}

static bool holds_code(const char *path)
{
    bool is_found = is_code(path);
    site_walk(path, note_code, &is_found);
    return is_found;
}

/* The absolute paths within words, as in -I/a, X=/a:/b and "-O2 -L/a"; with `takes_whole`, those that are words too.
 * Where a space may be part of a path, both readings are given. */
static char **mentioned_paths(const char *command, char *const *env, bool takes_whole)
{
#define PATH_START "(?:^|[\\s=,:;@]|(?<![^\\s=,])-[A-Za-z]+)((?:~|\\$\\{?\\w+\\}?)?/"
    static const char *const PATTERNS[] = {PATH_START "[^\\s,:;]*)", PATH_START "[^,:;]*)"};
    g_auto(GStrv) words = text_capture_all(WORD, command);
    char **paths = g_new0(char *, 1);
    for (char **word = words; *word; word++) {
        g_autofree char *text = expand(*word, env);
        for (size_t i = 0; (takes_whole || *text != '/') && i < G_N_ELEMENTS(PATTERNS); i++) {
            g_auto(GStrv) found = text_capture_all(PATTERNS[i], text);
            for (char **each = found; *each; each++) {
                g_autofree char *path = expand(*each, env);
                if (*path == '/')
                    text_add_once(&paths, path);
            }
        }
    }
    return paths;
}

char **script_outside_inputs(const char *command, char *const *env)
{
    char **paths = script_outside_paths(command, env);
    g_auto(GStrv) mentioned = mentioned_paths(command, env, true);
    for (char **path = mentioned; *path; path++)
        if (g_file_test(*path, G_FILE_TEST_IS_REGULAR) && is_code(*path))
            text_add_once(&paths, *path);
    return paths;
}

/* Tools that were installed into the work tree are no part of any revision. */
static bool is_installed(const Project *project, const char *path)
{
    g_autofree char *python = g_build_filename(path, "pyvenv.cfg", NULL),
                    *conda = g_build_filename(path, "conda-meta", NULL), *parent = g_path_get_dirname(path);
    return strlen(path) > strlen(project->root) &&
           (g_str_has_suffix(path, "/node_modules") || g_file_test(python, G_FILE_TEST_EXISTS) ||
            g_file_test(conda, G_FILE_TEST_EXISTS) || is_installed(project, parent));
}

static bool check_paths(const Project *project, const char *key, char *const *paths, bool may_be_data, GError **error)
{
    for (char *const *path = paths; *path; path++) {
        g_autofree char *real = realpath(*path, NULL);
        const char *resolved = real ? real : *path;
        const char *inner = g_str_equal(resolved, project->root) ? "" : project_relative(project, resolved);
        if (inner && !is_installed(project, resolved) && (!may_be_data || holds_code(resolved)))
            return error_set(error,
                             "`%s` names %s, which is in your work tree and not in the revision under test; write a "
                             "relative path, such as ./%s, and list a file that old revisions lack under `overlay` or "
                             "--overlay",
                             key, *path, inner);
    }
    return true;
}

/* A source that is an argument of `run` is its fixed input. */
bool script_check(const Project *project, const char *key, const char *command, char *const *env, GError **error)
{
    g_auto(GStrv) started = script_outside_paths(command, env);
    g_auto(GStrv) mentioned = mentioned_paths(project->repo ? command : "", env, g_str_equal(key, "build"));
    return check_paths(project, key, started, false, error) && check_paths(project, key, mentioned, true, error);
}
