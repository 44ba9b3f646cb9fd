#include "core/remote/sender.h"

#include "core/config/error.h"
#include "core/config/glob.h"
#include "core/remote/mirror.h"
#include "probes/text.h"

#include <sys/stat.h>

enum { PIECE_BYTES = 1 << 20, MOST_HELD_BYTES = 64 << 20 };

struct Sender {
    Peer *peer;
    const Project *project;
    Snapshot *last;
    GHashTable *offered; /* id to TreeFile */
    GHashTable *listed;  /* revisions */
    bool has_work_tree;
    Snapshot *work_tree, *head; /* until they are listed */
    char *head_id;
    gsize held_bytes;
};

Sender *sender_new(const Project *project)
{
    Sender *sender = g_new(Sender, 1);
    *sender = (Sender){.project = project,
                       .last = snapshot_new(),
                       .offered = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)tree_file_unref),
                       .listed = text_set_new()};
    return sender;
}

void sender_free(Sender *sender)
{
    snapshot_free(sender->last);
    g_hash_table_unref(sender->offered);
    g_hash_table_unref(sender->listed);
    g_clear_pointer(&sender->work_tree, snapshot_free);
    g_clear_pointer(&sender->head, snapshot_free);
    g_free(sender->head_id);
    g_free(sender);
}

/* Takes `snapshot`. */
static bool list(Sender *sender, const char *name, Snapshot *snapshot, bool is_built, GError **error)
{
    g_auto(GVariantBuilder) changed = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayys)"));
    g_auto(GVariantBuilder) removed = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_BYTESTRING_ARRAY);
    GHashTableIter each;
    gpointer path, value;
    for (g_hash_table_iter_init(&each, snapshot->files); g_hash_table_iter_next(&each, &path, &value);) {
        TreeFile *file = value, *before = snapshot_find(sender->last, path);
        if (before && before->kind == file->kind && g_str_equal(before->id, file->id))
            continue;
        g_variant_builder_add(&changed, "(^ayys)", path, file->kind, file->id);
        /* A commit's copy is preferred, since the user may go on editing the work tree's. */
        if (file->repo || !g_hash_table_contains(sender->offered, file->id))
            g_hash_table_replace(sender->offered, file->id, tree_file_ref(file));
    }
    for (g_hash_table_iter_init(&each, sender->last->files); g_hash_table_iter_next(&each, &path, NULL);)
        if (!snapshot_find(snapshot, path))
            g_variant_builder_add(&removed, "^ay", path);
    snapshot_free(sender->last);
    sender->last = snapshot;
    const GPtrArray *missing = snapshot->missing_submodules;
    return wire_send(sender->peer, "listing",
                     g_variant_new("(sba(ayys)aay@aay)", name, is_built, &changed, &removed,
                                   g_variant_new_bytestring_array((const char **)missing->pdata, missing->len)),
                     error);
}

static bool is_borrowed(const Project *project, const GPtrArray *suites, const TreeFile *file)
{
    for (guint i = 0; i < suites->len; i++) {
        const Suite *suite = suites->pdata[i];
        if (glob_any_matches(suite->kernels, file->path) || glob_any_matches(suite->overlay, file->path) ||
            glob_any_matches(suite->data, file->path))
            return true;
    }
    return !g_strcmp0(file->disk_path, project->config_path);
}

/* What git ignores stays here, but for the sources and headers that a kernel suite could read. */
static bool is_source(const Project *project, const GPtrArray *suites, const Snapshot *head, const char *path)
{
    for (guint i = 0; i < suites->len; i++) {
        const Suite *suite = suites->pdata[i];
        bool is_in_place = !suite_is_command(suite) && !suite->build && !suite->prepare;
        if (glob_any_matches(suite->sources, path) ||
            ((is_in_place || glob_any_matches(suite->include, path)) && text_matches("\\.(h|hh|hpp|inc)$", path)))
            return true;
    }
    return snapshot_find(head, path) || !project_ignores(project, path);
}

/* The user may go on editing while a job is queued, so the content is HEAD's or is held, as far as there is room. */
static TreeFile *settle(Sender *sender, TreeFile *file, GBytes *content)
{
    TreeFile *committed = snapshot_find(sender->head, file->path);
    if (committed && committed->kind == file->kind && g_str_equal(committed->id, file->id))
        return tree_file_ref(committed);
    gsize size;
    const void *bytes = g_bytes_get_data(content, &size);
    if (size > PIECE_BYTES || sender->held_bytes > MOST_HELD_BYTES)
        return tree_file_ref(file);
    sender->held_bytes += size;
    g_autoptr(GBytes) copy = g_bytes_new(bytes, size);
    TreeFile *held = tree_file_in_memory(file->path, copy, file->kind);
    tree_file_id(held);
    return held;
}

/* A link to a file that is borrowed is read through, as it is locally: its target may be on this machine alone. */
static bool add_file(Sender *sender, TreeFile *file, bool follows_link, GError **error)
{
    struct stat status;
    bool is_through =
        follows_link && file->kind == FILE_LINK && stat(file->disk_path, &status) == 0 && S_ISREG(status.st_mode);
    g_autoptr(TreeFile) own =
        is_through ? tree_file_on_disk(file->path, file->disk_path, file_kind(status.st_mode)) : tree_file_ref(file);
    g_autoptr(GBytes) content = tree_file_read(own, NULL);
    g_autoptr(TreeFile) settled = content ? settle(sender, own, content) : NULL;
    if (settled)
        snapshot_put(sender->work_tree, settled);
    return interrupt_check(error);
}

static bool refuse_outsiders(const GPtrArray *suites, GError **error)
{
    for (guint i = 0; i < suites->len; i++)
        for (char **pattern = ((Suite *)suites->pdata[i])->kernels; *pattern; pattern++)
            if (g_path_is_absolute(*pattern))
                return error_set(error, "%s lies outside the project, and only the project is sent; copy it in",
                                 *pattern);
    return true;
}

bool sender_choose_work_tree(Sender *sender, const Config *config, const GPtrArray *points, GError **error)
{
    g_autoptr(GPtrArray) suites = g_ptr_array_new();
    bool is_whole = false;
    for (guint i = 0; i < points->len; i++) {
        const Point *point = points->pdata[i];
        is_whole |= !point->revision;
        if (!g_ptr_array_find(suites, config_suite(config, point->suite), NULL))
            g_ptr_array_add(suites, config_suite(config, point->suite));
    }
    const Project *project = sender->project;
    const char *id = sender->head_id = is_whole && project->repo ? repo_resolve(project->repo, "HEAD", NULL) : NULL;
    const Snapshot *head = sender->head = id ? snapshot_of_commit(project->repo, id, error) : snapshot_new();
    if (!head || !refuse_outsiders(suites, error))
        return false;
    g_autoptr(Snapshot) all = snapshot_of_folder(project->root);
    sender->work_tree = snapshot_new();
    GHashTableIter each;
    gpointer path, file;
    for (g_hash_table_iter_init(&each, all->files); g_hash_table_iter_next(&each, &path, &file);) {
        bool borrowed = is_borrowed(project, suites, file);
        if ((borrowed || (is_whole && is_source(project, suites, head, path))) &&
            !add_file(sender, file, borrowed, error))
            return false;
    }
    sender->has_work_tree = is_whole;
    return true;
}

bool sender_start(Sender *sender, Peer *peer, GError **error)
{
    sender->peer = peer;
    return list(sender, MIRROR_WORK_TREE, g_steal_pointer(&sender->work_tree), true, error) &&
           (!sender->head_id || list(sender, sender->head_id, g_steal_pointer(&sender->head), false, error));
}

void sender_forget_commits(Sender *sender)
{
    g_hash_table_remove_all(sender->listed);
}

bool sender_list_point(Sender *sender, const Point *point, GError **error)
{
    if (!point->revision)
        return sender->has_work_tree || error_set(error, "it was not sent the work tree");
    if (!g_hash_table_add(sender->listed, g_strdup(point->revision)))
        return true;
    Snapshot *snapshot = snapshot_of_commit(sender->project->repo, point->revision, error);
    return snapshot && list(sender, point->revision, snapshot, true, error);
}

/* Every file ends with a piece that is not full. */
static bool send_file(Sender *sender, TreeFile *file, GError **error)
{
    g_autoptr(GBytes) content = tree_file_read(file, error);
    for (gsize sent = 0, size = PIECE_BYTES; content && size == PIECE_BYTES; sent += size) {
        size = MIN(g_bytes_get_size(content) - sent, PIECE_BYTES);
        g_autoptr(GBytes) piece = g_bytes_new_from_bytes(content, sent, size);
        GVariant *bytes = g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, piece, TRUE);
        if (!wire_send(sender->peer, "piece", g_variant_new("(@ayb)", bytes, size < PIECE_BYTES), error))
            return false;
    }
    return content;
}

bool sender_supply(Sender *sender, GVariant *ids, GError **error)
{
    g_autofree const char **wanted = g_variant_get_strv(ids, NULL);
    for (const char **id = wanted; *id; id++) {
        TreeFile *file = g_hash_table_lookup(sender->offered, *id);
        if (!file)
            return error_set(error, "it asked for a file that it was not offered, %s", *id);
        if (!send_file(sender, file, error))
            return false;
    }
    return true;
}
