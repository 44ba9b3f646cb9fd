#include "core/repo/discover.h"

#include "probes/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_repository, git_repository_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)

/* The nearest folder that has a .git, else the current one. */
static char *top_folder(void)
{
    g_autofree char *here = realpath(".", NULL);
    for (char *folder = g_strdup(here ? here : "/");;) {
        g_autofree char *mark = g_build_filename(folder, ".git", NULL);
        if (g_file_test(mark, G_FILE_TEST_EXISTS))
            return folder;
        g_autofree char *child = folder;
        if (g_str_equal(child, "/"))
            return g_strdup(here ? here : ".");
        folder = g_path_get_dirname(child);
    }
}

static bool failed_in(int code, int class)
{
    const git_error *cause = git_error_last();
    return code == GIT_ENOTFOUND && cause && cause->klass == class;
}

static bool is_about_owner(int code)
{
    return code == GIT_EOWNER || failed_in(code, GIT_ERROR_CONFIG);
}

static bool refuse_sha256(const char *top, GError **error)
{
    g_autofree char *path = g_strconcat(top, "-sha1", NULL), *copy = g_shell_quote(path);
    return error_set(error,
                     "this is a SHA-256 repository, which libgit2 cannot read; work in a SHA-1 copy: "
                     "`git init --object-format=sha1 %s && git fast-export --all --signed-tags=strip | "
                     "git -C %s fast-import && git -C %s checkout -f $(git branch --show-current)`",
                     copy, copy, copy);
}

static bool refuse(int code, GError **error)
{
    bool is_foreign = is_about_owner(code);
    g_autofree char *message = g_strdup(git_error_last() ? git_error_last()->message : "unknown cause");
    g_autofree char *top = top_folder(), *quoted = g_shell_quote(top);
    if (is_foreign)
        return error_set(error,
                         "this repository belongs to another user; if you trust it, run "
                         "`git config --global --add safe.directory %s`",
                         quoted);
    if (strstr(message, "extensions.refstorage"))
        return error_set(error, "this repository keeps its references in a reftable, which libgit2 cannot read; "
                                "`git refs migrate --ref-format=files` converts it");
    if (text_matches("extensions\\.objectformat|object format '", message))
        return refuse_sha256(top, error);
    return error_set(error, "cannot open the git repository: %s%s", message,
                     strstr(message, "/worktrees/")
                         ? "; if this work tree's repository has moved, run `git worktree repair` in its new place"
                         : "");
}

/* As in git, an empty value cancels those before it. */
static int note_trust(const git_config_entry *entry, void *trusts_all)
{
    if (!entry->value || !*entry->value || g_str_equal(entry->value, "*"))
        *(bool *)trusts_all = entry->value && *entry->value;
    return 0;
}

/* libgit2 before 1.6 ignores `safe.directory = *`, which is how containers are usually set up. */
static bool user_trusts_all(void)
{
    g_autoptr(git_config) config = NULL;
    bool trusts_all = false;
    if (git_config_open_default(&config) == 0)
        git_config_get_multivar_foreach(config, "safe.directory", NULL, note_trust, &trusts_all);
    return trusts_all;
}

static int open_at(git_repository **git, const char *path, unsigned flags)
{
    const char *ceilings = g_getenv("GIT_CEILING_DIRECTORIES");
    int code = git_repository_open_ext(git, path, flags, ceilings);
    if (!is_about_owner(code))
        return code;
    if (!user_trusts_all())
        return GIT_EOWNER;
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    return git_repository_open_ext(git, path, flags, ceilings);
}

/* A hook exports GIT_DIR, and its script may then go elsewhere. So the variables count only where there is no
 * repository, or where they give another one together with its work tree. */
static bool follow_environment(git_repository **git, GError **error)
{
    const char *folder = g_getenv("GIT_DIR"), *work_tree = g_getenv("GIT_WORK_TREE");
    if (!folder || !*folder || (*git && !work_tree))
        return true;
    g_autoptr(git_repository) named = NULL;
    int code = open_at(&named, folder, GIT_REPOSITORY_OPEN_NO_SEARCH | GIT_REPOSITORY_OPEN_NO_DOTGIT);
    if (*git && (code < 0 || g_str_equal(git_repository_path(named), git_repository_path(*git))))
        return true;
    g_clear_pointer(git, git_repository_free);
    if (code == 0 && (work_tree || !git_repository_is_bare(named)))
        code = git_repository_set_workdir(named, work_tree ? work_tree : ".", 0);
    if (code == 0)
        *git = g_steal_pointer(&named);
    else {
        refuse(code, error);
        g_prefix_error(error, "GIT_DIR is %s: ", folder);
    }
    return code == 0;
}

bool discover_repository(git_repository **git, GError **error)
{
    int code = open_at(git, ".", 0);
    return (code == 0 || failed_in(code, GIT_ERROR_REPOSITORY) || refuse(code, error)) &&
           follow_environment(git, error);
}
