#include "core/repo/suites.h"

#include "core/config/error.h"
#include "core/config/glob.h"
#include "probes/text.h"

#define LOOSE_SUITE "files"

/* A pattern that matches this path alone. */
static char *literally(const char *path)
{
    GString *pattern = g_string_new(NULL);
    for (; *path; path++)
        g_string_append_printf(pattern, strchr("*?[", *path) ? "[%c]" : "%c", *path);
    return g_string_free(pattern, FALSE);
}

static Suite *suite_for(Config *config, guint configured, const char *path)
{
    for (guint i = 0; i < configured; i++)
        if (glob_any_matches(((Suite *)config->suites->pdata[i])->kernels, path))
            return config->suites->pdata[i];
    if (configured == 1 && !g_path_is_absolute(path))
        return config->suites->pdata[0];
    if (!config_suite(config, LOOSE_SUITE))
        g_ptr_array_add(config->suites, suite_new(LOOSE_SUITE));
    return config_suite(config, LOOSE_SUITE);
}

/* A suite's other kernel files may hold what the named ones need, so they stay on as sources. */
static void narrow(Suite *suite, char **files)
{
    for (char **pattern = suite->kernels; *pattern; pattern++) {
        text_add_once(&suite->sources, *pattern);
        text_add_once(&suite->overlay, *pattern);
    }
    g_strfreev(suite->kernels);
    suite->kernels = g_strdupv(files);
}

static bool choose_files(const Project *project, Config *config, const GPtrArray *files, GError **error)
{
    guint configured = config->suites->len;
    g_autoptr(GHashTable) chosen = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *real = realpath(files->pdata[i], NULL);
        if (!real)
            return error_set(error, "cannot read %s: %s", (char *)files->pdata[i], g_strerror(errno));
        const char *inner = project->repo || project->config_path ? project_relative(project, real) : NULL;
        Suite *suite = suite_for(config, configured, inner ? inner : real);
        char **patterns = g_strdupv(g_hash_table_lookup(chosen, suite));
        g_autofree char *pattern = literally(inner ? inner : real);
        text_add_once(&patterns, pattern);
        g_hash_table_insert(chosen, suite, patterns);
    }
    for (guint i = config->suites->len; i-- > 0;)
        if (g_hash_table_contains(chosen, config->suites->pdata[i]))
            narrow(config->suites->pdata[i], g_hash_table_lookup(chosen, config->suites->pdata[i]));
        else
            g_ptr_array_remove_index(config->suites, i);
    return true;
}

Config *suites_load(const Project *project, const GPtrArray *files, GError **error)
{
    g_autoptr(Config) config =
        project->config_path ? config_load(project->config_path, project->folder, error) : config_new();
    if (!config || (files->len && !choose_files(project, config, files, error)))
        return NULL;
    if (config->suites->len)
        return g_steal_pointer(&config);
    error_set(error, project->config_path ? CONFIG_FILE_NAME " has no suites; add one, or name a kernel file"
                                          : "there is no " CONFIG_FILE_NAME
                                            " here; `perfhunt init` writes one, or name a kernel file");
    return NULL;
}
