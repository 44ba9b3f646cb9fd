#include "core/build/script.h"

#include "core/config/error.h"
#include "probes/image.h"
#include "probes/text.h"

#include <stdio.h>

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
    g_auto(GStrv) words = text_capture_all("((?:'[^']*+'|\"[^\"]*+\"|\\\\.|[^\\s;&|()<>])++|[;&|(\\n])", command);
    char **paths = g_new0(char *, 1);
    for (char **word = words; *word; word++) {
        const char *before = word == words ? ";" : word[-1];
        g_autofree char *text = expand(*word, env);
        bool is_first = text_matches("^([;&|(\\n]|exec|env|\\w+=.*)\\z", before);
        g_autofree char *path = *text == '/'                       ? g_strdup(text)
                                : is_first && !strpbrk(text, "/=") ? find_on_path(text, env, "/")
                                                                   : NULL;
        if (path && (is_first || text_matches("^(cd|-C|-S|-B|--build)$", before) || is_program(path) ||
                     text_matches("\\.(py|jl|sh|js|rb|pl|lua|R|jar|mojo)$", path)))
            text_add_once(&paths, path);
    }
    return paths;
}

/* Tools that were installed into the work tree are no part of any revision. */
static bool is_installed(const char *path)
{
    g_autofree char *python = g_canonicalize_filename("../../pyvenv.cfg", path),
                    *conda = g_canonicalize_filename("../../conda-meta", path);
    return strstr(path, "/node_modules/") || g_file_test(python, G_FILE_TEST_EXISTS) ||
           g_file_test(conda, G_FILE_TEST_EXISTS);
}

bool script_check(const Project *project, const char *key, const char *command, char *const *env, GError **error)
{
    g_auto(GStrv) paths = script_outside_paths(command, env);
    for (char **path = paths; *path; path++) {
        g_autofree char *real = realpath(*path, NULL);
        const char *resolved = real ? real : *path;
        const char *inner = g_str_equal(resolved, project->root) ? "" : project_relative(project, resolved);
        if (inner && !is_installed(resolved))
            return error_set(error,
                             "`%s` names %s, which is in your work tree and not in the revision under test; write a "
                             "relative path, such as ./%s, and list a file that old revisions lack under `overlay`",
                             key, *path, inner);
    }
    return true;
}
