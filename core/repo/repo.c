#include "core/repo/git.h"

#include "core/config/suggest.h"
#include "core/repo/discover.h"
#include "probes/text.h"

bool git_succeeded(int code, const char *what, GError **error)
{
    if (code >= 0)
        return true;
    const git_error *cause = git_error_last();
    bool is_missing = code == GIT_ENOTFOUND && cause && cause->klass == GIT_ERROR_ODB;
    return error_set(
        error, "cannot read %s: %s%s", what, cause ? cause->message : "unknown cause",
        is_missing
            ? "; if this is a partial clone, `git fetch --refetch --no-filter` completes it, and if not, see `git fsck`"
            : "");
}

static Repo *repo_new(git_repository *git)
{
    Repo *repo = g_new(Repo, 1);
    *repo = (Repo){.git = git,
                   .submodules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)repo_free)};
    return repo;
}

void repo_free(Repo *repo)
{
    g_hash_table_unref(repo->submodules);
    g_clear_pointer(&repo->last_files, g_hash_table_unref);
    git_repository_free(repo->git);
    g_free(repo);
}

static void library_start(void)
{
    /* None of these changes how objects and references are read. */
    static const char *EXTENSIONS[] = {"worktreeconfig", "partialclone", "preciousobjects", "relativeworktrees"};
    git_libgit2_init();
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, EXTENSIONS, G_N_ELEMENTS(EXTENSIONS));
    /* Like git itself, trust what an object is filed under. */
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
    git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, (ssize_t)16 << 20);
}

Repo *repo_stand_in(const StandIn *stand_in, void *data)
{
    library_start();
    Repo *repo = repo_new(NULL);
    repo->stand_in = stand_in;
    repo->stand_in_data = data;
    return repo;
}

bool repo_discover(Repo **repo, GError **error)
{
    library_start();
    git_repository *git = NULL;
    bool ok = discover_repository(&git, error);
    *repo = git ? repo_new(git) : NULL;
    return ok;
}

static int add_short_name(const char *name, void *names)
{
    char *short_name = text_capture("^refs/(?:heads|tags|remotes)/(.*)", name);
    if (short_name)
        g_ptr_array_add(names, short_name);
    return 0;
}

/* libgit2's own test is wrong in a linked work tree. */
bool repo_is_shallow(Repo *repo)
{
    g_autofree char *path = g_build_filename(git_repository_commondir(repo->git), "shallow", NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void refuse_revision(Repo *repo, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, g_strdup("HEAD"));
    git_reference_foreach_name(repo->git, add_short_name, names);
    g_ptr_array_add(names, NULL);
    g_autofree char *near = git_repository_head_unborn(repo->git) == 1
                                ? g_strdup(" (this branch has no commits yet)")
                                : suggest_near(name, (const char *const *)names->pdata);
    error_set(error, "unknown revision '%s'%s%s", name, near,
              repo_is_shallow(repo) ? "; this clone is shallow, and `git fetch --unshallow` completes it" : "");
}

static char *resolve_standing_in(const Repo *repo, const char *name, GError **error)
{
    const char *head = g_str_equal(name, "HEAD") ? repo->stand_in->head(repo->stand_in_data) : NULL;
    if (!head)
        error_set(error, "unknown revision '%s'", name);
    return g_strdup(head);
}

char *repo_resolve(Repo *repo, const char *name, GError **error)
{
    if (repo->stand_in)
        return resolve_standing_in(repo, name, error);
    g_autoptr(git_object) named = NULL;
    g_autoptr(git_object) commit = NULL;
    int code = git_revparse_single(&named, repo->git, name);
    if (code == 0 && git_object_peel(&commit, named, GIT_OBJECT_COMMIT) == 0)
        return g_strdup(git_oid_tostr_s(git_object_id(commit)));
    if (code == 0)
        error_set(error, "'%s' is not a commit", name);
    else if (code == GIT_EAMBIGUOUS && strspn(name, "0123456789abcdefABCDEF") >= GIT_OID_MINPREFIXLEN)
        error_set(error, "'%s' is the start of more than one id; give more of it", name);
    else
        refuse_revision(repo, name, error);
    return NULL;
}

char *repo_branch(Repo *repo, const char *name)
{
    g_autoptr(git_reference) reference = NULL;
    bool is_branch = git_reference_dwim(&reference, repo->git, name) == 0 &&
                     (git_reference_is_branch(reference) || git_reference_is_remote(reference));
    return is_branch ? g_strdup(git_reference_shorthand(reference)) : NULL;
}

git_commit *repo_commit(Repo *repo, const char *id, GError **error)
{
    git_oid oid;
    git_commit *commit = NULL;
    bool ok = git_succeeded(git_oid_fromstr(&oid, id), id, error) &&
              git_succeeded(git_commit_lookup(&commit, repo->git, &oid), id, error);
    return ok ? commit : NULL;
}

bool repo_describe(Repo *repo, const char *id, CommitFacts *facts, GError **error)
{
    g_autoptr(git_commit) commit = repo_commit(repo, id, error);
    if (!commit)
        return false;
    *facts = (CommitFacts){g_utf8_make_valid(git_commit_summary(commit), -1), git_commit_time(commit)};
    return true;
}

void commit_facts_clear(CommitFacts *facts)
{
    g_clear_pointer(&facts->subject, g_free);
}

GPtrArray *repo_first_parents(Repo *repo, const char *id, guint limit, GError **error)
{
    g_autoptr(git_commit) commit = repo_commit(repo, id, error);
    if (!commit)
        return NULL;
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    while (commit && ids->len < limit) {
        g_autoptr(git_commit) child = g_steal_pointer(&commit);
        g_ptr_array_add(ids, g_strdup(git_oid_tostr_s(git_commit_id(child))));
        git_commit_parent(&commit, child, 0);
    }
    return ids;
}

bool repo_is_ancestor(Repo *repo, const char *ancestor, const char *id)
{
    g_autoptr(git_commit) older = repo_commit(repo, ancestor, NULL);
    g_autoptr(git_commit) newer = repo_commit(repo, id, NULL);
    /* The dates spare the usual case a walk of the whole range. */
    return older && newer && git_commit_time(older) <= git_commit_time(newer) &&
           git_graph_descendant_of(repo->git, git_commit_id(newer), git_commit_id(older)) == 1;
}

static int stop_at_first(const char *name G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return 1;
}

bool repo_has_replacements(Repo *repo)
{
    g_autofree char *grafts = g_build_filename(git_repository_commondir(repo->git), "info", "grafts", NULL);
    return g_file_test(grafts, G_FILE_TEST_EXISTS) ||
           git_reference_foreach_glob(repo->git, "refs/replace/*", stop_at_first, NULL) == 1;
}

/* A submodule's clone is filed under its name, which outlives moves and removals of its folder. */
static char *submodule_name(Repo *repo, const git_tree *tree, const char *path)
{
    const git_tree_entry *entry = git_tree_entry_byname(tree, ".gitmodules");
    g_autoptr(git_blob) blob = NULL;
    if (!entry || git_blob_lookup(&blob, repo->git, git_tree_entry_id(entry)) < 0)
        return NULL;
    g_autofree char *text = g_strndup(git_blob_rawcontent(blob), git_blob_rawsize(blob));
    g_autofree char *escaped = g_regex_escape_string(path, -1);
    g_autofree char *pattern =
        g_strdup_printf("(?m)\\[submodule \"(.*)\"\\][^[]*?^\\s*path\\s*=\\s*\"?%s\"?\\s*$", escaped);
    return text_capture(pattern, text);
}

Repo *repo_submodule(Repo *repo, const git_tree *tree, const char *path)
{
    Repo *known = g_hash_table_lookup(repo->submodules, path);
    if (known)
        return known;
    g_autofree char *name = submodule_name(repo, tree, path);
    const char *work_tree = git_repository_workdir(repo->git);
    const char *filed = name && !strstr(name, "..") ? name : path;
    g_auto(GStrv) places = g_new0(char *, 4);
    places[0] = g_build_filename(git_repository_path(repo->git), "modules", filed, NULL);
    places[1] = g_build_filename(git_repository_commondir(repo->git), "modules", filed, NULL);
    places[2] = work_tree ? g_build_filename(work_tree, path, NULL) : NULL;
    for (char **place = places; *place && !known; place++) {
        git_repository *git = NULL;
        if (git_repository_open_ext(&git, *place, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) == 0)
            g_hash_table_insert(repo->submodules, g_strdup(path), known = repo_new(git));
    }
    return known;
}
