#include "core/repo/suites.h"

#include "core/config/error.h"
#include "core/config/glob.h"
#include "core/repo/snapshot.h"
#include "probes/reader.h"
#include "probes/text.h"

#define LOOSE_SUITE "files"
#define COMMAND_SUITE "command"

static Suite *suite_for(Config *config, guint configured, const char *path)
{
    for (guint i = 0; i < configured; i++)
        if (glob_any_matches(((Suite *)config->suites->pdata[i])->kernels, path))
            return config->suites->pdata[i];
    if (configured == 1 && !suite_is_command(config->suites->pdata[0]) && !g_path_is_absolute(path))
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
        g_autofree char *pattern = glob_literally(inner ? inner : real);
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

static bool check_commands(const Commands *commands, const GPtrArray *files, GError **error)
{
    if (commands->read && commands->pattern)
        return error_set(error, "give --read or --pattern, not both");
    if ((commands->read || commands->pattern) && !commands->run)
        return error_set(error, "--%s reads the output of --run, which is missing",
                         commands->read ? "read" : "pattern");
    if ((commands->run && !commands->run[strspn(commands->run, " ")]) || (commands->build && !*commands->build))
        return error_set(error, "--%s needs a command", commands->build && !*commands->build ? "build" : "run");
    if (commands->run && files->len)
        return error_set(error,
                         "%s would be a kernel file, which does not go with --run; put the whole command in quotes",
                         (char *)files->pdata[0]);
    bool has_reader = suite_has_reader(&(Suite){.read = commands->read, .pattern = commands->pattern});
    g_autoptr(Format) format = has_reader ? format_new(commands->read, commands->pattern, error) : NULL;
    return format || !has_reader;
}

/* Commands that were typed start where they were typed. */
static void take_commands(Project *project, Config *config, const Commands *commands, const GPtrArray *files)
{
    if (!files->len) {
        g_autofree char *here = realpath(".", NULL);
        const char *inner = here ? project_relative(project, here) : NULL;
        point_set(&project->folder, inner ? inner : "");
        g_ptr_array_set_size(config->suites, 0);
        g_ptr_array_add(config->suites, suite_new(COMMAND_SUITE));
    }
    for (guint i = 0; i < config->suites->len; i++) {
        Suite *suite = config->suites->pdata[i];
        point_set(&suite->build, commands->build);
        point_set(&suite->run, commands->run);
        point_set(&suite->read, commands->read);
        point_set(&suite->pattern, commands->pattern);
    }
}

/* Paths are as typed, so from the current folder. */
static bool take_overlay(const Project *project, Config *config, char *const *typed, GError **error)
{
    for (; typed && *typed; typed++) {
        g_autofree char *real = realpath(*typed, NULL);
        if (!real)
            return error_set(error, "--overlay %s: %s", *typed, g_strerror(errno));
        const char *inner = project_relative(project, real);
        if (!inner || !*inner)
            return error_set(error, "--overlay %s: name a file or folder within the work tree", *typed);
        g_autofree char *pattern = glob_literally(inner);
        for (guint i = 0; i < config->suites->len; i++)
            text_add_once(&((Suite *)config->suites->pdata[i])->overlay, pattern);
    }
    return true;
}

Config *suites_load(Project *project, const GPtrArray *files, const Commands *commands, GError **error)
{
    if (!check_commands(commands, files, error))
        return NULL;
    g_autoptr(Config) config =
        project->config_path ? config_load(project->config_path, project->folder, error) : config_new();
    if (!config || (files->len && !choose_files(project, config, files, error)))
        return NULL;
    if (commands->build || commands->run)
        take_commands(project, config, commands, files);
    if (config->suites->len)
        return take_overlay(project, config, commands->overlay, error) ? g_steal_pointer(&config) : NULL;
    error_set(error, project->config_path ? CONFIG_FILE_NAME " has no suites; add one, or name a kernel file"
                                          : "there is no " CONFIG_FILE_NAME
                                            " here; `perfhunt init` writes one, or name a kernel file, or give --run");
    return NULL;
}

/* The first file of `after` that matches and is not the same in `before`, for the caller to free. */
static char *first_changed(const Snapshot *before, const Snapshot *after, char *const *patterns, bool counts_new)
{
    g_autoptr(GPtrArray) paths = snapshot_match(after, patterns, NULL);
    for (guint i = 0; i < paths->len; i++) {
        const TreeFile *old = snapshot_find(before, paths->pdata[i]);
        if (old ? !g_str_equal(old->id, snapshot_find(after, paths->pdata[i])->id) : counts_new)
            return g_strdup(paths->pdata[i]);
    }
    return NULL;
}

char **suites_hidden_changes(const Project *project, const Config *config, const Point *a, const Point *b,
                             GError **error)
{
    if (!a->revision || !b->revision || !point_differs(a, b, AXIS_REVISION))
        return g_new0(char *, 1);
    g_autoptr(Snapshot) before = snapshot_of_commit(project->repo, a->revision, error);
    g_autoptr(Snapshot) after = before ? snapshot_of_commit(project->repo, b->revision, error) : NULL;
    char **notes = after ? g_new0(char *, 1) : NULL;
    for (guint i = 0; after && i < config->suites->len; i++) {
        const Suite *suite = config->suites->pdata[i];
        g_autofree char *kernel = suite->has_own_kernels ? NULL : first_changed(before, after, suite->kernels, false);
        g_autofree char *overlaid = first_changed(before, after, suite->overlay, true);
        g_autofree char *note = overlaid ? g_strdup_printf("%s differs between the ends, but `overlay` gave both the "
                                                           "work tree's: a change in it is not timed.",
                                                           overlaid)
                                         : NULL;
        if (kernel)
            text_add_once(&notes,
                          "The kernel files changed between the ends, but both were timed with the work tree's. "
                          "To time each revision's own, add --own-kernels.");
        if (note)
            text_add_once(&notes, note);
    }
    return notes;
}
