/* perfhunt init
 *
 *   Wrote bench/kernels.c, a first kernel that builds as it is
 *   Wrote perfhunt.yaml, for 19 source files; check these guesses:
 *       sources: ['*.c']
 *       exclude: [main.c]
 *       include: [include]
 *
 *   Next: perfhunt matrix
 *   Then call your own code from bench/kernels.c.
 */
#include "cmd/command.h"
#include "core/config/config.h"
#include "core/config/error.h"
#include "core/repo/survey.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

extern const char embedded_first_config_yaml[], embedded_first_kernel_c[];

enum { WIDEST_LIST = 100 };

static const CommandHelp help = {
    .operands = "",
    .summary = "Writes perfhunt.yaml and a first kernel at the top of the work tree, guessing the sources and include\n"
               "folders from the files there. It never overwrites a file.",
    .examples = "Example:\n"
                "  perfhunt init && perfhunt matrix",
};

static char *quote_for_yaml(const char *path)
{
    if (g_regex_match_simple("^(?!null$)[\\w.][\\w./*+-]*$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return g_strdup(path);

    GString *quoted = g_string_new(path);
    g_string_replace(quoted, "'", "''", 0);
    g_string_prepend_c(quoted, '\'');
    g_string_append_c(quoted, '\'');
    return g_string_free(quoted, false);
}

/* On one line if it fits, else an entry a line. */
static char *list_text(char *const *paths)
{
    g_auto(GStrv) quoted = g_new0(char *, g_strv_length((char **)paths) + 1);
    for (size_t i = 0; paths[i]; i++)
        quoted[i] = quote_for_yaml(paths[i]);

    g_autofree char *line = g_strjoinv(", ", quoted);
    if (strlen(line) <= WIDEST_LIST)
        return g_strdup_printf("[%s]", line);
    g_autofree char *lines = g_strjoinv(",\n      ", quoted);
    return g_strdup_printf("[\n      %s\n    ]", lines);
}

static void fill_in(GString *text, const char *blank, char *const *paths)
{
    g_autofree char *list = list_text(paths);
    g_string_replace(text, blank, list, 1);
}

static GString *config_text(const Survey *survey)
{
    GString *text = g_string_new(embedded_first_config_yaml);
    fill_in(text, "@INCLUDE@", survey->include);
    fill_in(text, "@EXCLUDE@", survey->exclude);
    fill_in(text, "@SOURCES@", survey->sources);
    fill_in(text, "@KERNELS@", (char *[]){survey->kernel, NULL});
    return text;
}

/* Fails if `path` exists, and leaves no part of a file behind. */
static bool write_new(const char *path, const char *text, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    FILE *file = g_mkdir_with_parents(folder, 0777) == 0 ? fopen(path, "wxe") : NULL;
    if (!file)
        return error_set(error, "cannot create %s: %s", path, g_strerror(errno));

    bool written = fputs(text, file) >= 0;
    if (fclose(file) == 0 && written)
        return true;
    error_set(error, "cannot write %s: %s", path, g_strerror(errno));
    remove(path);
    return false;
}

/* `path` as the user would type it in the current folder. */
static char *shown_path(const Project *project, const char *path)
{
    g_autofree char *current = g_get_current_dir();
    return strcmp(current, project->root) == 0 ? g_strdup(path) : g_build_filename(project->root, path, NULL);
}

static void print_guess(const char *key, char *const *paths)
{
    g_autofree char *list = list_text(paths);
    printf("    %s: %s\n", key, list);
}

static void print_guesses(const Survey *survey, const char *config)
{
    if (survey->source_count == 0 && !survey->include[0]) {
        printf("Wrote %s; no C or C++ library was found, so fill in 'sources' and 'include'\n", config);
    } else {
        printf("Wrote %s, for %u source file%s; check these guesses:\n", config, survey->source_count,
               survey->source_count == 1 ? "" : "s");
        print_guess("sources", survey->sources);
        print_guess("exclude", survey->exclude);
        print_guess("include", survey->include);
    }
    if (survey->partial)
        puts("The tree is very large, and its deepest folders were not looked at.");
}

static bool write_files(const Project *project, const Survey *survey, GError **error)
{
    g_autofree char *kernel = shown_path(project, survey->kernel);
    g_autofree char *config = shown_path(project, CONFIG_FILE_NAME);
    g_autoptr(GString) text = config_text(survey);

    if (!survey->kernel_exists && !write_new(kernel, embedded_first_kernel_c, error))
        return false;
    printf(survey->kernel_exists ? "Kept %s, which holds kernels\n" : "Wrote %s, a first kernel that builds as it is\n",
           kernel);
    if (!write_new(config, text->str, error))
        return false;
    print_guesses(survey, config);
    puts("\nNext: perfhunt matrix");
    if (!survey->kernel_exists)
        printf("Then call your own code from %s.\n", kernel);
    return true;
}

static bool initialise(char **operands, GError **error)
{
    if (operands[0])
        return error_set(error, "init takes no operand, but got '%s'; run it in the project's folder", operands[0]);

    g_autoptr(Project) project = project_open(error);
    if (!project)
        return false;
    if (project->config_path)
        return error_set(error, "%s already exists; run 'perfhunt matrix', or delete it to start again",
                         project->config_path);

    g_autoptr(Survey) survey = survey_project(project);
    return write_files(project, survey, error);
}

ExitStatus init_command(char ***arguments, GError **error)
{
    if (!command_parse(arguments, &help, (const GOptionEntry *[]){NULL}, error))
        return EXIT_ERROR;
    return initialise(*arguments + 1, error) ? EXIT_ANSWERED : EXIT_ERROR;
}
