#include "core/repo/gaps.h"

#include "core/config/point.h"
#include "core/repo/git.h"

#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)

/* libgit2 before 1.8 does not read a work tree's own settings. */
static bool is_set(git_repository *git, const char *name)
{
    g_autofree char *path = g_build_filename(git_repository_path(git), "config.worktree", NULL);
    g_autoptr(git_config) own = NULL;
    g_autoptr(git_config) shared = NULL;
    int value = 0;
    if (git_repository_config(&shared, git) == 0)
        git_config_get_bool(&value, shared, name);
    if (git_config_open_ondisk(&own, path) == 0)
        git_config_get_bool(&value, own, name);
    return value;
}

/* The index would tell a file that is left out from one that was deleted, but libgit2 cannot read a sparse one. A cone
 * leaves out a folder's files together, so in one only a file whose neighbours are all gone counts. */
static bool is_left_out(const Project *project, const Snapshot *head, const char *path, bool is_cone)
{
    g_autofree char *full = g_build_filename(project->root, path, NULL), *folder = g_path_get_dirname(path);
    if (lstat(full, &(struct stat){0}) == 0)
        return false;
    g_autofree char *full_folder = g_path_get_dirname(full);
    g_autoptr(GDir) listing = is_cone ? g_dir_open(full_folder, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *neighbour = strchr(path, '/') ? g_build_filename(folder, name, NULL) : g_strdup(name);
        if (snapshot_find(head, neighbour))
            return false;
    }
    return true;
}

static bool check_suite(const Project *project, const Snapshot *head, const Suite *suite, bool is_timed, GError **error)
{
    bool is_cone = is_set(project->repo->git, "core.sparseCheckoutCone");
    char **const lists[] = {suite->kernels, suite->overlay, suite->sources, suite->data};
    for (size_t i = 0; i < (is_timed ? G_N_ELEMENTS(lists) : 2); i++) {
        g_autoptr(GPtrArray) paths = snapshot_match(head, lists[i], lists[i] == suite->sources ? suite->exclude : NULL);
        for (guint j = 0; j < paths->len; j++)
            if (is_left_out(project, head, paths->pdata[j], is_cone))
                return error_set(error,
                                 "suite '%s' needs %s, which this sparse checkout leaves out; add its folder, or run "
                                 "`git sparse-checkout disable`",
                                 suite->name, (char *)paths->pdata[j]);
    }
    return true;
}

bool gaps_check_sparse(const Project *project, const Config *config, const GPtrArray *points, GError **error)
{
    Repo *repo = project->repo;
    g_autofree char *id = repo && is_set(repo->git, "core.sparseCheckout") ? repo_resolve(repo, "HEAD", NULL) : NULL;
    g_autoptr(Snapshot) head = id ? snapshot_of_commit(repo, id, NULL) : NULL;
    for (guint i = 0; head && i < config->suites->len; i++) {
        const Suite *suite = config->suites->pdata[i];
        bool is_used = false, is_timed = false;
        for (guint j = 0; j < points->len; j++) {
            const Point *point = points->pdata[j];
            is_used |= g_str_equal(point->suite, suite->name);
            is_timed |= g_str_equal(point->suite, suite->name) && !point->revision;
        }
        if (is_used && !check_suite(project, head, suite, is_timed, error))
            return false;
    }
    return true;
}

bool gaps_check_pointer(TreeFile *file, GError **error)
{
    static const char START[] = "version https://git-lfs.github.com/spec/";
    enum { LARGEST_POINTER = 1024 };
    struct stat status;
    if (file->disk_path && (stat(file->disk_path, &status) < 0 || status.st_size > LARGEST_POINTER))
        return true;
    g_autoptr(GBytes) content = tree_file_read(file, error);
    if (!content)
        return false;
    gsize size;
    const char *bytes = g_bytes_get_data(content, &size);
    if (size < sizeof START || size > LARGEST_POINTER || memcmp(bytes, START, sizeof START - 1) != 0)
        return true;
    return error_set(error, "%s is only a Git LFS pointer %s", file->path,
                     file->repo ? "in this clone; `git lfs fetch --all` brings every revision's content"
                                : "in the work tree; `git lfs pull` brings its content");
}
