#include "core/repo/snapshot.h"

#include "core/config/glob.h"
#include "core/repo/git.h"
#include "probes/text.h"

#include <fts.h>
#include <sys/stat.h>

enum { DEEPEST_TREE = 256, MOST_ENTRIES = 5000000, ENTRIES_UNCOUNTED = 50000 };

FileKind file_kind(unsigned mode)
{
    return S_ISLNK(mode) ? FILE_LINK : mode & S_IXUSR ? FILE_EXECUTABLE : FILE_PLAIN;
}

static TreeFile *tree_file_new(const char *path, FileKind kind)
{
    TreeFile *file = g_rc_box_new0(TreeFile);
    file->path = g_strdup(path);
    file->kind = kind;
    return file;
}

TreeFile *tree_file_on_disk(const char *path, const char *disk_path, FileKind kind)
{
    TreeFile *file = tree_file_new(path, kind);
    file->disk_path = g_strdup(disk_path);
    return file;
}

TreeFile *tree_file_in_memory(const char *path, GBytes *content, FileKind kind)
{
    TreeFile *file = tree_file_new(path, kind);
    file->content = g_bytes_ref(content);
    return file;
}

TreeFile *tree_file_in_repo(const char *path, Repo *repo, const char *id, FileKind kind)
{
    TreeFile *file = tree_file_new(path, kind);
    file->repo = repo;
    g_strlcpy(file->id, id, sizeof file->id);
    return file;
}

TreeFile *tree_file_ref(TreeFile *file)
{
    return g_rc_box_acquire(file);
}

static void tree_file_clear(TreeFile *file)
{
    g_free(file->path);
    g_free(file->disk_path);
    g_clear_pointer(&file->content, g_bytes_unref);
}

void tree_file_unref(TreeFile *file)
{
    g_rc_box_release_full(file, (GDestroyNotify)tree_file_clear);
}

static GBytes *read_disk(const char *path, FileKind kind, GError **error)
{
    if (kind == FILE_LINK) {
        char *target = g_file_read_link(path, error);
        return target ? g_bytes_new_take(target, strlen(target)) : NULL;
    }
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, error);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

/* Where Git LFS keeps the content that `blob` stands for, if it is such a pointer. */
static char *large_file_path(const Repo *repo, const git_blob *blob)
{
    g_autofree char *start = g_strndup(git_blob_rawcontent(blob), MIN(git_blob_rawsize(blob), 200));
    g_autofree char *id = g_str_has_prefix(start, "version ")
                              ? text_capture("^version \\S*git-lfs\\S*\noid sha256:(\\w{64})\n", start)
                              : NULL;
    return id ? g_strdup_printf("%slfs/objects/%.2s/%.2s/%s", git_repository_commondir(repo->git), id, id + 2, id)
              : NULL;
}

static GBytes *read_blob(const TreeFile *file, GError **error)
{
    if (file->repo->stand_in) {
        g_autofree char *path = file->repo->stand_in->content_path(file->repo->stand_in_data, file->id);
        return read_disk(path, FILE_PLAIN, error);
    }
    git_oid id;
    g_autoptr(git_blob) blob = NULL;
    git_oid_fromstr(&id, file->id);
    if (!git_succeeded(git_blob_lookup(&blob, file->repo->git, &id), file->path, error))
        return NULL;
    g_autofree char *large = large_file_path(file->repo, blob);
    if (large && g_file_test(large, G_FILE_TEST_EXISTS))
        return read_disk(large, FILE_PLAIN, error);
    git_blob *owned = g_steal_pointer(&blob);
    return g_bytes_new_with_free_func(git_blob_rawcontent(owned), git_blob_rawsize(owned),
                                      (GDestroyNotify)git_blob_free, owned);
}

GBytes *tree_file_read(TreeFile *file, GError **error)
{
    if (file->repo)
        return read_blob(file, error);
    g_autoptr(GBytes) content =
        file->content ? g_bytes_ref(file->content) : read_disk(file->disk_path, file->kind, error);
    if (!content)
        return NULL;
    git_oid id;
    gsize size;
    const void *bytes = g_bytes_get_data(content, &size);
    git_odb_hash(&id, size ? bytes : "", size, GIT_OBJECT_BLOB);
    if (*file->id && git_oid_streq(&id, file->id) != 0) {
        error_set(error, "%s changed while perfhunt was using it; run the command again", file->path);
        return NULL;
    }
    git_oid_tostr(file->id, sizeof file->id, &id);
    return g_steal_pointer(&content);
}

char *tree_file_text(TreeFile *file, GError **error)
{
    g_autoptr(GBytes) content = tree_file_read(file, error);
    if (!content)
        return NULL;
    gsize size;
    const char *bytes = g_bytes_get_data(content, &size);
    return g_strndup(size ? bytes : "", size);
}

const char *tree_file_id(TreeFile *file)
{
    GBytes *content = *file->id ? NULL : tree_file_read(file, NULL);
    if (content)
        g_bytes_unref(content);
    return file->id;
}

/* A search holds many snapshots of many files, so the index is kept small: lists, and digests only where asked for. */
struct NameIndex {
    GHashTable *lists;   /* name to a GSList of TreeFile */
    GHashTable *digests; /* name to text */
};

static void name_index_free(NameIndex *index)
{
    g_hash_table_unref(index->lists);
    g_hash_table_unref(index->digests);
    g_free(index);
}

Snapshot *snapshot_new(void)
{
    Snapshot *snapshot = g_new0(Snapshot, 1);
    snapshot->files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)tree_file_unref);
    snapshot->missing_submodules = g_ptr_array_new_with_free_func(g_free);
    return snapshot;
}

void snapshot_free(Snapshot *snapshot)
{
    g_hash_table_unref(snapshot->files);
    g_ptr_array_unref(snapshot->missing_submodules);
    g_clear_pointer(&snapshot->by_name, name_index_free);
    g_free(snapshot);
}

TreeFile *snapshot_find(const Snapshot *snapshot, const char *path)
{
    return g_hash_table_lookup(snapshot->files, path);
}

void snapshot_put(Snapshot *snapshot, TreeFile *file)
{
    g_clear_pointer(&snapshot->by_name, name_index_free);
    g_hash_table_replace(snapshot->files, file->path, tree_file_ref(file));
}

void snapshot_remove(Snapshot *snapshot, const char *path)
{
    g_clear_pointer(&snapshot->by_name, name_index_free);
    g_hash_table_remove(snapshot->files, path);
}

typedef struct {
    Snapshot *snapshot;
    Repo *repo;
    const git_tree *top; /* of `repo` */
    size_t top_length;   /* of the path to it */
    GString *path;
    size_t entries; /* met so far */
} Walk;

/* A few small trees that name each other many times can stand for billions of files. Stops once past the limit. */
static size_t count_entries(Repo *repo, const git_oid *id, int depth, GHashTable *counts)
{
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, git_oid_tostr_s(id)));
    g_autoptr(git_tree) tree = NULL;
    if (count || depth > DEEPEST_TREE || git_tree_lookup(&tree, repo->git, id) < 0)
        return count;
    for (size_t i = 0; i < git_tree_entrycount(tree) && count <= MOST_ENTRIES; i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        bool is_folder = git_tree_entry_type(entry) == GIT_OBJECT_TREE;
        count += 1 + (is_folder ? count_entries(repo, git_tree_entry_id(entry), depth + 1, counts) : 0);
    }
    g_hash_table_insert(counts, g_strdup(git_oid_tostr_s(id)), GSIZE_TO_POINTER(count));
    return count;
}

static bool check_size(Walk *walk, GError **error)
{
    if (++walk->entries != ENTRIES_UNCOUNTED)
        return true;
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return count_entries(walk->repo, git_tree_id(walk->top), 0, counts) <= MOST_ENTRIES ||
           error_set(error, "a commit has over %d files and folders", MOST_ENTRIES);
}

static bool add_tree(Walk *walk, const git_tree *tree, int depth, GError **error);

static bool add_commit(Walk *outer, Repo *repo, const git_commit *commit, int depth, GError **error)
{
    g_autoptr(git_tree) tree = NULL;
    return git_succeeded(git_commit_tree(&tree, commit), "a commit's files", error) &&
           add_tree(&(Walk){outer->snapshot, repo, tree, outer->path->len, outer->path, 0}, tree, depth, error);
}

static bool add_submodule(Walk *walk, const git_oid *id, int depth, GError **error)
{
    Repo *inner = repo_submodule(walk->repo, walk->top, walk->path->str + walk->top_length);
    g_autoptr(git_commit) commit = NULL;
    if (!inner || git_commit_lookup(&commit, inner->git, id) < 0) {
        g_ptr_array_add(walk->snapshot->missing_submodules, g_strdup(walk->path->str));
        return true;
    }
    g_string_append_c(walk->path, '/');
    return add_commit(walk, inner, commit, depth + 1, error);
}

static TreeFile *file_shared(Repo *repo, const char *path, const char *id, FileKind kind)
{
    if (!repo->last_files)
        repo->last_files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)tree_file_unref);
    TreeFile *file = g_hash_table_lookup(repo->last_files, path);
    if (!file || file->kind != kind || !g_str_equal(file->id, id)) {
        file = tree_file_in_repo(path, repo, id, kind);
        g_hash_table_replace(repo->last_files, file->path, file);
    }
    return file;
}

static bool add_entry(Walk *walk, const git_tree_entry *entry, int depth, GError **error)
{
    git_filemode_t mode = git_tree_entry_filemode(entry);
    if (mode == GIT_FILEMODE_COMMIT)
        return add_submodule(walk, git_tree_entry_id(entry), depth, error);
    if (mode == GIT_FILEMODE_TREE) {
        g_autoptr(git_tree) tree = NULL;
        g_string_append_c(walk->path, '/');
        return git_succeeded(git_tree_lookup(&tree, walk->repo->git, git_tree_entry_id(entry)), walk->path->str,
                             error) &&
               add_tree(walk, tree, depth + 1, error);
    }
    snapshot_put(walk->snapshot,
                 file_shared(walk->repo, walk->path->str, git_oid_tostr_s(git_tree_entry_id(entry)), file_kind(mode)));
    return true;
}

static bool add_tree(Walk *walk, const git_tree *tree, int depth, GError **error)
{
    if (depth > DEEPEST_TREE)
        return error_set(error, "a commit has folders more than %d deep", DEEPEST_TREE);
    size_t length = walk->path->len;
    for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        const char *name = git_tree_entry_name(entry);
        g_string_append(g_string_truncate(walk->path, length), name);
        if (!*name || strchr(name, '/') || g_str_equal(name, ".") || g_str_equal(name, "..") ||
            !g_ascii_strcasecmp(name, ".git"))
            return error_set(error, "a commit holds the path '%s', which is not safe to write; `git fsck` names it",
                             walk->path->str);
        if (!check_size(walk, error) || !add_entry(walk, entry, depth, error))
            return false;
    }
    return true;
}

Snapshot *snapshot_of_commit(Repo *repo, const char *id, GError **error)
{
    if (repo->stand_in)
        return repo->stand_in->snapshot(repo->stand_in_data, id, error);
    g_autoptr(git_commit) commit = repo_commit(repo, id, error);
    g_autoptr(Snapshot) snapshot = snapshot_new();
    g_autoptr(GString) path = g_string_new(NULL);
    bool ok = commit && add_commit(&(Walk){.snapshot = snapshot, .path = path}, repo, commit, 0, error);
    return ok ? g_steal_pointer(&snapshot) : NULL;
}

Snapshot *snapshot_of_folder(const char *folder)
{
    Snapshot *snapshot = snapshot_new();
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    size_t skip = strlen(folder) + !g_str_has_suffix(folder, "/");
    for (FTSENT *entry; walk && (entry = fts_read(walk));)
        if (g_str_equal(entry->fts_name, ".git"))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL) {
            g_autoptr(TreeFile) file =
                tree_file_on_disk(entry->fts_path + skip, entry->fts_path, file_kind(entry->fts_statp->st_mode));
            snapshot_put(snapshot, file);
        }
    if (walk)
        fts_close(walk);
    return snapshot;
}

GPtrArray *snapshot_match(const Snapshot *snapshot, char *const *patterns, char *const *exceptions)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    gpointer path;
    for (g_hash_table_iter_init(&each, snapshot->files); *patterns && g_hash_table_iter_next(&each, &path, NULL);)
        if (glob_any_matches(patterns, path) && !(exceptions && glob_any_matches(exceptions, path)))
            g_ptr_array_add(paths, g_strdup(path));
    g_ptr_array_sort(paths, text_compare);
    return paths;
}

static void index_under(NameIndex *index, const char *name, TreeFile *file)
{
    GSList *list = g_hash_table_lookup(index->lists, name);
    if (list)
        list->next = g_slist_prepend(list->next, file);
    else
        g_hash_table_insert(index->lists, (char *)name, g_slist_prepend(NULL, file));
}

static void index_file(gpointer path, gpointer file, gpointer index)
{
    index_under(index, basename(path), file);
    if (((TreeFile *)file)->kind == FILE_LINK)
        index_under(index, SNAPSHOT_LINKS, file);
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const TreeFile *)a)->path, ((const TreeFile *)b)->path);
}

static char *digest_namesakes(const Snapshot *snapshot, const char *name)
{
    GList *files = g_str_equal(name, SNAPSHOT_ANY_NAME) ? g_hash_table_get_values(snapshot->files) : NULL;
    for (const GSList *each = g_hash_table_lookup(snapshot->by_name->lists, name); each; each = each->next)
        files = g_list_prepend(files, each->data);
    if (!files)
        return g_strdup("");
    GChecksum *sum = digest_start();
    for (files = g_list_sort(files, compare_files); files; files = g_list_delete_link(files, files)) {
        TreeFile *file = files->data;
        digest_add(sum, file->path);
        digest_add(sum, file->kind == FILE_LINK ? tree_file_id(file) : "");
    }
    return g_strdup(digest_end(sum).hex);
}

const char *snapshot_namesakes(Snapshot *snapshot, const char *name)
{
    if (!snapshot->by_name) {
        snapshot->by_name = g_new(NameIndex, 1);
        *snapshot->by_name =
            (NameIndex){g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_slist_free),
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
        g_hash_table_foreach(snapshot->files, index_file, snapshot->by_name);
    }
    char *digest = g_hash_table_lookup(snapshot->by_name->digests, name);
    if (!digest)
        g_hash_table_insert(snapshot->by_name->digests, g_strdup(name), digest = digest_namesakes(snapshot, name));
    return digest;
}
