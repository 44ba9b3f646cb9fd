#include "core/repo/patch.h"

#include "core/repo/git.h"
#include "probes/text.h"

/* Offsets in bytes. */
typedef struct {
    size_t old_start, old_end, new_start, new_end;
} Hunk;

typedef struct {
    char *path;
    GBytes *before, *after; /* NULL where there is no file */
    GArray *hunks;
    guint first; /* the number of its first hunk in the patch */
} File;

struct Patch {
    GPtrArray *files;
    GPtrArray *names; /* NULL-terminated once complete */
};

static void file_free(File *file)
{
    g_free(file->path);
    g_bytes_unref(file->before);
    g_bytes_unref(file->after);
    g_array_unref(file->hunks);
    g_free(file);
}

void patch_free(Patch *patch)
{
    g_ptr_array_unref(patch->files);
    g_ptr_array_unref(patch->names);
    g_free(patch);
}

static size_t size_of(GBytes *bytes)
{
    return bytes ? g_bytes_get_size(bytes) : 0;
}

/* libgit2 takes NULL for no file, so an empty one must not be. */
static const char *data_of(GBytes *bytes)
{
    return !bytes ? NULL : size_of(bytes) ? g_bytes_get_data(bytes, NULL) : "";
}

static git_patch *compare(const char *path, GBytes *before, GBytes *after, unsigned context)
{
    git_diff_options options;
    git_patch *patch = NULL;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.context_lines = context;
    git_patch_from_buffers(&patch, data_of(before), size_of(before), path, data_of(after), size_of(after), path,
                           &options);
    return patch;
}

/* Where the line after the first `count` starts. */
static size_t offset_of_line(GBytes *text, int count)
{
    size_t offset = 0, size = size_of(text);
    for (const char *bytes = data_of(text); count > 0 && offset < size; offset++)
        count -= bytes[offset] == '\n';
    return offset;
}

static void add_hunks(Patch *patch, File *file)
{
    g_autoptr(git_patch) lines = file->before && file->after ? compare(file->path, file->before, file->after, 0) : NULL;
    for (size_t i = 0; lines && i < git_patch_num_hunks(lines); i++) {
        const git_diff_hunk *hunk;
        git_patch_get_hunk(&hunk, NULL, lines, i);
        /* A side with no lines names the line before it. */
        int old_line = hunk->old_start - (hunk->old_lines > 0), new_line = hunk->new_start - (hunk->new_lines > 0);
        g_array_append_vals(
            file->hunks,
            &(Hunk){offset_of_line(file->before, old_line), offset_of_line(file->before, old_line + hunk->old_lines),
                    offset_of_line(file->after, new_line), offset_of_line(file->after, new_line + hunk->new_lines)},
            1);
        g_ptr_array_add(patch->names, g_strdup_printf("%s:%d", file->path, new_line + 1));
    }
    if (!file->hunks->len) {
        g_array_append_vals(file->hunks, &(Hunk){0, size_of(file->before), 0, size_of(file->after)}, 1);
        g_ptr_array_add(patch->names, g_strdup(file->path));
    }
}

static bool add_file(Patch *patch, const char *path, TreeFile *before, TreeFile *after, GError **error)
{
    if (before == after || (before && after && g_str_equal(tree_file_id(before), tree_file_id(after))))
        return true;
    File *file = g_new(File, 1);
    *file =
        (File){.path = g_strdup(path), .hunks = g_array_new(FALSE, FALSE, sizeof(Hunk)), .first = patch->names->len};
    g_ptr_array_add(patch->files, file);
    file->before = before ? tree_file_read(before, error) : NULL;
    file->after = after && (!before || file->before) ? tree_file_read(after, error) : NULL;
    if ((before && !file->before) || (after && !file->after))
        return false;
    add_hunks(patch, file);
    return true;
}

static void add_key(gpointer path, gpointer value G_GNUC_UNUSED, gpointer paths)
{
    g_hash_table_add(paths, path);
}

Patch *patch_between(const Snapshot *before, const Snapshot *after, GHashTable *only, GError **error)
{
    g_autoptr(Patch) patch = g_new(Patch, 1);
    *patch = (Patch){g_ptr_array_new_with_free_func((GDestroyNotify)file_free), g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) all = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_foreach(before->files, add_key, all);
    g_hash_table_foreach(after->files, add_key, all);
    g_autofree const char **paths = text_sorted_keys(only ? only : all);
    for (const char **path = paths; *path; path++)
        if (!add_file(patch, *path, snapshot_find(before, *path), snapshot_find(after, *path), error))
            return NULL;
    g_ptr_array_add(patch->names, NULL);
    return g_steal_pointer(&patch);
}

char *const *patch_names(const Patch *patch)
{
    return (char *const *)patch->names->pdata;
}

char **patch_paths(const Patch *patch)
{
    char **paths = g_new0(char *, patch->files->len + 1);
    for (guint i = 0; i < patch->files->len; i++)
        paths[i] = g_strdup(((File *)patch->files->pdata[i])->path);
    return paths;
}

guint patch_file_of(const Patch *patch, guint hunk)
{
    guint file = patch->files->len - 1;
    while (((File *)patch->files->pdata[file])->first > hunk)
        file--;
    return file;
}

static bool is_touched(const File *file, const guint8 *chosen)
{
    return memchr(chosen + file->first, 1, file->hunks->len);
}

static GBytes *apply(const File *file, const guint8 *chosen)
{
    if (!file->before || !file->after)
        return file->after ? g_bytes_ref(file->after) : NULL;
    GString *text = g_string_new(NULL);
    size_t copied = 0;
    for (guint i = 0; i < file->hunks->len; i++) {
        const Hunk *hunk = &g_array_index(file->hunks, Hunk, i);
        if (!chosen[file->first + i])
            continue;
        g_string_append_len(text, data_of(file->before) + copied, hunk->old_start - copied);
        g_string_append_len(text, data_of(file->after) + hunk->new_start, hunk->new_end - hunk->new_start);
        copied = hunk->old_end;
    }
    return g_string_free_to_bytes(
        g_string_append_len(text, data_of(file->before) + copied, size_of(file->before) - copied));
}

GHashTable *patch_apply(const Patch *patch, const guint8 *chosen)
{
    GHashTable *edits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < patch->files->len; i++) {
        const File *file = patch->files->pdata[i];
        if (is_touched(file, chosen))
            g_hash_table_insert(edits, g_strdup(file->path), apply(file, chosen));
    }
    return edits;
}

char *patch_text(const Patch *patch, const guint8 *chosen)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < patch->files->len; i++) {
        const File *file = patch->files->pdata[i];
        if (!is_touched(file, chosen))
            continue;
        g_autoptr(GBytes) edited = apply(file, chosen);
        g_autoptr(git_patch) lines = compare(file->path, file->before, edited, 3);
        git_buf printed = {0};
        if (lines && git_patch_to_buf(&printed, lines) == 0)
            g_string_append_len(text, printed.ptr, printed.size);
        git_buf_dispose(&printed);
    }
    return g_string_free(text, FALSE);
}
