#include "core/build/tree.h"

#include "core/config/error.h"
#include "core/config/glob.h"
#include "core/repo/gaps.h"
#include "probes/text.h"

#include <glob.h>
#include <sys/stat.h>

Language language_of(const char *path)
{
    static const struct {
        const char *suffix;
        Language language;
    } SUFFIXES[] = {
        {".c", LANGUAGE_C},        {".cc", LANGUAGE_CXX},      {".cpp", LANGUAGE_CXX},
        {".cxx", LANGUAGE_CXX},    {".c++", LANGUAGE_CXX},     {".C", LANGUAGE_CXX},
        {".S", LANGUAGE_ASSEMBLY}, {".sx", LANGUAGE_ASSEMBLY}, {".s", LANGUAGE_PLAIN_ASSEMBLY},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(SUFFIXES); i++)
        if (g_str_has_suffix(path, SUFFIXES[i].suffix))
            return SUFFIXES[i].language;
    return LANGUAGE_NONE;
}

char *tree_spell(const Workshop *workshop, const char *path)
{
    if (g_path_is_absolute(path))
        return g_strdup(path);
    GString *spelled = g_string_new(NULL);
    g_auto(GStrv) names = g_strsplit(workshop->project->folder, "/", -1);
    for (char **name = names; *name; name++)
        if (!spelled->len && g_str_has_prefix(path, *name) && path[strlen(*name)] == '/')
            path += strlen(*name) + 1;
        else
            g_string_append(spelled, "../");
    /* Else a compiler would take it for an option. */
    if (!spelled->len && strchr("-@", *path))
        g_string_append(spelled, "./");
    return g_string_free(g_string_append(spelled, path), FALSE);
}

/* Empty if there is no HEAD. */
static const Snapshot *head_snapshot(Workshop *workshop)
{
    Digest key = digest_of("HEAD", NULL);
    Snapshot *head = workshop_find(workshop, &key);
    if (head)
        return head;
    Repo *repo = workshop->project->repo;
    g_autofree char *id = repo ? repo_resolve(repo, "HEAD", NULL) : NULL;
    head = id ? snapshot_of_commit(repo, id, NULL) : NULL;
    return workshop_keep(workshop, &key, head ? head : snapshot_new(), (GDestroyNotify)snapshot_free);
}

/* Whether the files are few enough to copy. */
static bool is_small(const Snapshot *snapshot, int64_t most_mb)
{
    int64_t bytes = 0;
    GHashTableIter each;
    gpointer file;
    struct stat status;
    for (g_hash_table_iter_init(&each, snapshot->files);
         bytes >> 20 < most_mb && g_hash_table_iter_next(&each, NULL, &file);)
        bytes += lstat(((TreeFile *)file)->disk_path, &status) == 0 ? MAX(status.st_size, status.st_blksize) : 0;
    return bytes >> 20 < most_mb;
}

/* With no build, a command runs whatever the user has built. */
static bool runs_as_it_stands(const Suite *suite)
{
    return suite_is_command(suite) && !suite->build && !suite->prepare;
}

static bool stays_in_place(const Workshop *workshop, const Suite *suite)
{
    enum { MOST_COPIED_MB = 128 };
    if (runs_as_it_stands(suite))
        return !workshop->is_listed || !is_small(workshop->work_tree, MOST_COPIED_MB);
    return !suite->prepare && !suite->build;
}

/* What git ignores is taken for build products, unless it is tracked or the suite asks for it. So is CMake's cache,
 * which would lead a build back to the work tree. */
static Snapshot *copy_work_tree(Workshop *workshop, const Suite *suite)
{
    Snapshot *copy = snapshot_new();
    const Snapshot *head = head_snapshot(workshop);
    char **const asked[] = {suite->kernels, suite->sources, suite->overlay, suite->data};
    GHashTableIter each;
    gpointer path, file;
    for (g_hash_table_iter_init(&each, workshop->work_tree->files); g_hash_table_iter_next(&each, &path, &file);) {
        bool is_wanted = snapshot_find(head, path) ||
                         (text_matches("\\.(h|hh|hpp|inc)$", path) && glob_any_matches(suite->include, path));
        for (size_t i = 0; i < G_N_ELEMENTS(asked); i++)
            is_wanted = is_wanted || glob_any_matches(asked[i], path);
        bool is_product = suite->build && text_matches("(^|/)CMake(Cache\\.txt$|Files/)", path);
        if (is_wanted || runs_as_it_stands(suite) || !(is_product || project_ignores(workshop->project, path)))
            snapshot_put(copy, file);
    }
    return copy;
}

/* A small file is read once, so that the user may go on editing it during a long search. */
static TreeFile *borrowed_file(Workshop *workshop, const char *path, GError **error)
{
    enum { LARGEST_HELD = 1 << 20 };
    Digest key = digest_of("borrowed", path, NULL);
    TreeFile *file = workshop_find(workshop, &key);
    if (file)
        return file;
    TreeFile *own = snapshot_find(workshop->work_tree, path);
    struct stat status;
    char *bytes;
    gsize size;
    if (stat(own->disk_path, &status) < 0 || !S_ISREG(status.st_mode))
        return own;
    if (status.st_size > LARGEST_HELD)
        file = tree_file_on_disk(path, own->disk_path, file_kind(status.st_mode));
    else if (g_file_get_contents(own->disk_path, &bytes, &size, error)) {
        g_autoptr(GBytes) content = g_bytes_new_take(bytes, size);
        file = tree_file_in_memory(path, content, file_kind(status.st_mode));
    }
    return file ? workshop_keep(workshop, &key, file, (GDestroyNotify)tree_file_unref) : NULL;
}

static bool borrow(Workshop *workshop, Tree *tree, char *const *patterns, bool only_if_missing, GError **error)
{
    g_autoptr(GPtrArray) paths = snapshot_match(workshop->work_tree, patterns, NULL);
    for (guint i = 0; i < paths->len; i++) {
        if (only_if_missing && snapshot_find(tree->snapshot, paths->pdata[i]))
            continue;
        g_hash_table_add(tree->borrowed, g_strdup(paths->pdata[i]));
        TreeFile *file = tree->is_in_place ? NULL : borrowed_file(workshop, paths->pdata[i], error);
        if (file)
            snapshot_put(tree->snapshot, file);
        else if (!tree->is_in_place)
            return false;
    }
    return true;
}

static void apply_edit(gpointer path, gpointer content, gpointer snapshot)
{
    const TreeFile *before = snapshot_find(snapshot, path);
    g_autoptr(TreeFile) file = content ? tree_file_in_memory(path, content, before ? before->kind : FILE_PLAIN) : NULL;
    if (file)
        snapshot_put(snapshot, file);
    else
        snapshot_remove(snapshot, path);
}

typedef struct {
    Workshop *workshop;
    Tree *tree;
    char **argv;
    bool is_busy;
} Preparation;

static bool on_prepared(const JobResult *result, void *data, GError **error)
{
    Preparation *preparation = data;
    preparation->is_busy = false;
    if (result->succeeded)
        return true;
    g_autofree char *why = workshop_describe_failure(preparation->workshop, preparation->argv, result, error);
    preparation->tree->failure = why ? g_strconcat("prepare: ", why, NULL) : NULL;
    return why;
}

static bool prepare(Workshop *workshop, Tree *tree, GError **error)
{
    g_autofree char *folder = tree_folder(workshop, tree, true, error);
    if (!folder)
        return false;
    Preparation preparation = {workshop, tree, (char *[]){"/bin/sh", "-ec", tree->suite->prepare, NULL}, true};
    jobs_add(workshop->jobs, g_strdupv(preparation.argv), folder, on_prepared, &preparation);
    while (preparation.is_busy)
        if (!jobs_step(workshop->jobs, error))
            return false;
    return checkouts_harvest(workshop->checkouts, tree->snapshot, tree->generated, error);
}

static void keep_sources(Tree *tree, GPtrArray *paths, const GPtrArray *exceptions)
{
    for (guint i = paths->len; i-- > 0;) {
        Language language = language_of(paths->pdata[i]);
        if (!language || (exceptions && g_ptr_array_find_with_equal_func((GPtrArray *)exceptions, paths->pdata[i],
                                                                         g_str_equal, NULL)))
            g_ptr_array_remove_index(paths, i);
        tree->has_cxx |= language == LANGUAGE_CXX;
    }
}

GPtrArray *tree_kernel_files(const Snapshot *work_tree, const Suite *suite)
{
    GPtrArray *paths = snapshot_match(work_tree, suite->kernels, NULL);
    for (char **pattern = suite->kernels; *pattern; pattern++) {
        glob_t found = {0};
        if (g_path_is_absolute(*pattern) && glob(*pattern, 0, NULL, &found) == 0)
            for (size_t i = 0; i < found.gl_pathc; i++)
                g_ptr_array_add(paths, g_strdup(found.gl_pathv[i]));
        globfree(&found);
    }
    return paths;
}

/* Each content is looked at once, however many revisions have it. */
static bool check_data(Workshop *workshop, const Tree *tree, GError **error)
{
    for (guint i = 0; i < tree->data->len; i++) {
        TreeFile *file = snapshot_find(tree->snapshot, tree->data->pdata[i]);
        Digest key = digest_of("data", tree_file_id(file), NULL);
        if (workshop_find(workshop, &key))
            continue;
        if (!gaps_check_pointer(file, error))
            return false;
        workshop_keep(workshop, &key, workshop, NULL);
    }
    return true;
}

/* A link in place of the configuration's folder would have commands run outside the tree. */
static void clear_way(Snapshot *snapshot, const char *folder)
{
    g_autofree char *path = g_strdup(folder);
    for (char *end = strchr(path, '\0'); end; end = strrchr(path, '/')) {
        *end = '\0';
        snapshot_remove(snapshot, path);
    }
}

bool tree_list_files(Workshop *workshop, Tree *tree, GError **error)
{
    const Suite *suite = tree->suite;
    tree->kernel_files = tree_kernel_files(workshop->work_tree, suite);
    tree->sources = snapshot_match(tree->snapshot, suite->sources, suite->exclude);
    tree->data = snapshot_match(tree->snapshot, suite->data, NULL);
    keep_sources(tree, tree->kernel_files, NULL);
    keep_sources(tree, tree->sources, tree->kernel_files);
    if (!tree->kernel_files->len && !suite_is_command(suite))
        return error_set(
            error, CONFIG_FILE_NAME ":%d: no C or C++ file in the work tree matches the kernels of suite '%s' (%s)",
            suite->line, suite->name, suite->kernels[0]);
    for (char **pattern = suite->data; *pattern && !tree->failure && !suite->build; pattern++) {
        g_autoptr(GPtrArray) found = snapshot_match(tree->snapshot, (char *[]){*pattern, NULL}, NULL);
        if (!found->len)
            return error_set(error, CONFIG_FILE_NAME ":%d: no file matches the data '%s' of suite '%s'", suite->line,
                             *pattern, suite->name);
    }
    return check_data(workshop, tree, error);
}

static Digest tree_name(const Workshop *workshop, const Suite *suite, const Point *point)
{
    GChecksum *sum = digest_start();
    digest_add(sum, "tree");
    digest_add(sum, suite->name);
    digest_add(sum, point->revision ? point->revision : workshop->nonce.hex);
    digest_add_number(sum, point->has_own_kernels);
    g_autofree const char **paths = point->edits ? text_sorted_keys(point->edits) : NULL;
    for (const char **path = paths; path && *path; path++) {
        GBytes *content = g_hash_table_lookup(point->edits, *path);
        digest_add(sum, *path);
        digest_add_number(sum, content != NULL);
        if (content && g_bytes_get_size(content))
            digest_add_bytes(sum, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    }
    return digest_end(sum);
}

static void tree_free(Tree *tree)
{
    if (!tree->is_in_place)
        g_clear_pointer(&tree->snapshot, snapshot_free);
    g_clear_pointer(&tree->copy, snapshot_free);
    g_clear_pointer(&tree->kernel_files, g_ptr_array_unref);
    g_clear_pointer(&tree->sources, g_ptr_array_unref);
    g_clear_pointer(&tree->data, g_ptr_array_unref);
    g_hash_table_unref(tree->borrowed);
    g_hash_table_unref(tree->generated);
    g_strfreev(tree->libraries);
    g_clear_pointer(&tree->library_needs, g_hash_table_unref);
    g_free(tree->compiler);
    g_free(tree->failure);
    g_free(tree);
}

static Tree *tree_new(Workshop *workshop, const Suite *suite, const Digest *name)
{
    Tree *tree = workshop_keep(workshop, name, g_new(Tree, 1), (GDestroyNotify)tree_free);
    *tree = (Tree){.suite = suite, .name = *name, .borrowed = text_set_new(), .generated = text_set_new()};
    return tree;
}

static void put_file(gpointer path G_GNUC_UNUSED, gpointer file, gpointer snapshot)
{
    snapshot_put(snapshot, file);
}

Tree *tree_derive(Workshop *workshop, const Tree *plain, const Digest *name)
{
    Tree *tree = tree_new(workshop, plain->suite, name);
    tree->snapshot = snapshot_new();
    g_hash_table_foreach(plain->snapshot->files, put_file, tree->snapshot);
    for (guint i = 0; i < plain->snapshot->missing_submodules->len; i++)
        g_ptr_array_add(tree->snapshot->missing_submodules, g_strdup(plain->snapshot->missing_submodules->pdata[i]));
    text_set_add_all(tree->borrowed, plain->borrowed);
    text_set_add_all(tree->generated, plain->generated);
    return tree;
}

/* With no repository or perfhunt.yaml, a build takes the current folder for its project. */
static bool list_folder(Workshop *workshop, GError **error)
{
    enum { MOST_COPIED_MB = 1024 };
    snapshot_free(workshop->work_tree);
    workshop->work_tree = snapshot_of_folder(workshop->project->root);
    workshop->is_listed = true;
    return is_small(workshop->work_tree, MOST_COPIED_MB) ||
           error_set(error, "a build runs in a copy of %s, which holds over %d MB; start in the project's own folder",
                     workshop->project->root, MOST_COPIED_MB);
}

Tree *tree_get(Workshop *workshop, const Suite *suite, const Point *point, GError **error)
{
    Digest name = tree_name(workshop, suite, point);
    Tree *tree = workshop_find(workshop, &name);
    if (tree)
        return tree;
    if (suite->build && !workshop->is_listed && !list_folder(workshop, error))
        return NULL;
    tree = tree_new(workshop, suite, &name);
    tree->is_in_place = !point->revision && stays_in_place(workshop, suite);
    tree->snapshot = point->revision     ? snapshot_of_commit(workshop->project->repo, point->revision, error)
                     : tree->is_in_place ? workshop->work_tree
                                         : copy_work_tree(workshop, suite);
    if (tree->snapshot && point->revision)
        clear_way(tree->snapshot, workshop->project->folder);
    if (tree->snapshot && point->edits)
        g_hash_table_foreach(point->edits, apply_edit, tree->snapshot);
    bool ok = tree->snapshot &&
              borrow(workshop, tree, suite->kernels, suite->has_own_kernels || point->has_own_kernels, error) &&
              borrow(workshop, tree, suite->overlay, false, error) &&
              borrow(workshop, tree, suite->data, true, error) && (!suite->prepare || prepare(workshop, tree, error)) &&
              tree_list_files(workshop, tree, error);
    return ok ? tree : NULL;
}

const char *tree_top(Workshop *workshop, Tree *tree, bool is_to_run_in, GError **error)
{
    if (tree->is_in_place && (!is_to_run_in || !workshop->is_listed))
        return workshop->project->root;
    if (tree->is_in_place && !tree->copy)
        tree->copy = copy_work_tree(workshop, tree->suite);
    return checkouts_hold(workshop->checkouts, tree->copy ? tree->copy : tree->snapshot, is_to_run_in, error);
}

char *tree_folder(Workshop *workshop, Tree *tree, bool is_to_run_in, GError **error)
{
    const char *top = tree_top(workshop, tree, is_to_run_in, error);
    char *folder = top ? g_canonicalize_filename(workshop->project->folder, top) : NULL;
    /* An old revision may lack it. */
    if (folder)
        g_mkdir_with_parents(folder, 0700);
    return folder;
}

bool tree_differs_from_head(Workshop *workshop, const Tree *tree, GHashTable *paths)
{
    GHashTableIter each;
    gpointer path;
    for (g_hash_table_iter_init(&each, paths); g_hash_table_iter_next(&each, &path, NULL);) {
        TreeFile *file = snapshot_find(tree->snapshot, path), *committed = snapshot_find(head_snapshot(workshop), path);
        if (!file || g_hash_table_contains(tree->generated, path))
            continue;
        if (committed ? !g_str_equal(tree_file_id(file), committed->id) : !g_hash_table_contains(tree->borrowed, path))
            return true;
    }
    return false;
}
