#include "core/repo/project.h"

#include "core/config/config.h"
#include "core/repo/git.h"

/* The nearest folder from `start` up to `top` that holds a configuration. */
static char *find_config_folder(const char *start, const char *top)
{
    for (char *folder = g_strdup(start);;) {
        g_autofree char *path = g_build_filename(folder, CONFIG_FILE_NAME, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return folder;
        g_autofree char *child = folder;
        if (strlen(child) <= strlen(top))
            return NULL;
        folder = g_path_get_dirname(child);
    }
}

Project *project_open(GError **error)
{
    g_autoptr(Project) project = g_new0(Project, 1);
    g_autofree char *here = realpath(".", NULL);
    if (!here) {
        error_set(error, "cannot read the current folder: %s", g_strerror(errno));
        return NULL;
    }
    if (!repo_discover(&project->repo, error))
        return NULL;
    const char *work_tree = project->repo ? git_repository_workdir(project->repo->git) : NULL;
    if (project->repo && !work_tree) {
        error_set(error, "this repository has no work tree to take kernels from; `git worktree add FOLDER` makes one");
        return NULL;
    }
    g_autofree char *top = g_canonicalize_filename(work_tree ? work_tree : "/", NULL);
    g_autofree char *found = find_config_folder(here, top);
    project->root = g_strdup(work_tree ? top : found ? found : here);
    const char *below = found && g_str_has_prefix(found, project->root) ? found + strlen(project->root) : "";
    project->folder = g_strdup(below + (*below == '/'));
    project->config_path = found ? g_build_filename(found, CONFIG_FILE_NAME, NULL) : NULL;
    return g_steal_pointer(&project);
}

void project_free(Project *project)
{
    g_clear_pointer(&project->repo, repo_free);
    g_free(project->root);
    g_free(project->folder);
    g_free(project->config_path);
    g_free(project->client_root);
    g_free(project);
}

static char *chosen_store(const char *option)
{
    const char *chosen = option ? option : g_getenv("PERFHUNT_DB");
    return chosen && *chosen ? g_canonicalize_filename(chosen, NULL) : NULL;
}

char *project_find_store(const char *option, GError **error)
{
    char *chosen = chosen_store(option);
    g_autoptr(Project) project = chosen ? NULL : project_open(error);
    return project ? project_store_path(project, NULL) : chosen;
}

char *project_store_path(const Project *project, const char *option)
{
    char *chosen = chosen_store(option);
    if (chosen)
        return chosen;
    const char *home = project->repo ? git_repository_commondir(project->repo->git) : g_get_user_data_dir();
    return g_build_filename(home, "perfhunt", "timings.db", NULL);
}

bool project_ignores(const Project *project, const char *path)
{
    int is_ignored = 0;
    return project->repo && project->repo->git &&
           git_ignore_path_is_ignored(&is_ignored, project->repo->git, path) == 0 && is_ignored;
}

static const char *relative_to(const char *root, const char *absolute)
{
    size_t length = strlen(root);
    return !strncmp(absolute, root, length) && absolute[length] == '/' ? absolute + length + 1 : NULL;
}

const char *project_relative(const Project *project, const char *absolute)
{
    const char *inner = relative_to(project->root, absolute);
    if (inner || !project->client_root)
        return inner;
    return g_str_equal(absolute, project->client_root) ? "." : relative_to(project->client_root, absolute);
}
