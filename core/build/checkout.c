#include "core/build/checkout.h"

#include "core/config/error.h"
#include "probes/files.h"
#include "probes/process.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every file is written with this time, so that any other shows a change, and __TIMESTAMP__ is constant. */
enum { WRITTEN_AT = 946684800 };

typedef struct {
    TreeFile *file;
    ino_t inode;
    bool is_seen;
} Written;

typedef struct {
    char *folder;
    GHashTable *written; /* path to Written */
    const Snapshot *snapshot;
    bool is_held, is_tainted;
} Checkout;

struct Checkouts {
    Cache *cache;
    GPtrArray *all; /* least recently held first */
};

static void written_free(Written *written)
{
    tree_file_unref(written->file);
    g_free(written);
}

static void checkout_free(Checkout *checkout)
{
    g_hash_table_unref(checkout->written);
    g_free(checkout->folder);
    g_free(checkout);
}

Checkouts *checkouts_new(Cache *cache)
{
    Checkouts *checkouts = g_new(Checkouts, 1);
    *checkouts = (Checkouts){cache, g_ptr_array_new_with_free_func((GDestroyNotify)checkout_free)};
    return checkouts;
}

void checkouts_free(Checkouts *checkouts)
{
    g_ptr_array_unref(checkouts->all);
    g_free(checkouts);
}

static gboolean is_unseen(gpointer path G_GNUC_UNUSED, gpointer written, gpointer data G_GNUC_UNUSED)
{
    bool was_seen = ((Written *)written)->is_seen;
    ((Written *)written)->is_seen = false;
    return !was_seen;
}

/* Forgets the files that are no longer as they were written. Returns those that are there instead, as TreeFile. */
static GPtrArray *find_strangers(Checkout *checkout)
{
    GPtrArray *strangers = g_ptr_array_new_with_free_func((GDestroyNotify)tree_file_unref);
    FTS *walk = fts_open((char *[]){checkout->folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        const char *path = entry->fts_path + strlen(checkout->folder) + 1;
        if (entry->fts_info == FTS_DP && entry->fts_level)
            rmdir(entry->fts_path);
        if (entry->fts_info != FTS_F && entry->fts_info != FTS_SL)
            continue;
        Written *written = g_hash_table_lookup(checkout->written, path);
        FileKind kind = file_kind(entry->fts_statp->st_mode);
        if (written && written->file->kind == kind && written->inode == entry->fts_statp->st_ino &&
            entry->fts_statp->st_mtime == WRITTEN_AT)
            written->is_seen = true;
        else
            g_ptr_array_add(strangers, tree_file_on_disk(path, entry->fts_path, kind));
    }
    if (walk)
        fts_close(walk);
    g_hash_table_foreach_remove(checkout->written, is_unseen, NULL);
    return strangers;
}

void checkout_remove(const char *top, const char *path)
{
    g_autofree char *full = g_build_filename(top, path, NULL);
    while (strlen(full) > strlen(top) && remove(full) == 0)
        *strrchr(full, '/') = '\0';
}

/* Makes real folders down to `path`: a link or a file in the way is removed, never followed, and taken out of `written`
 * if that is given. */
static bool make_parents(const char *top, const char *path, GHashTable *written)
{
    g_autofree char *full = g_build_filename(top, path, NULL);
    char *inner = full + strlen(top) + 1;
    for (char *slash = strchr(inner, '/'); slash; slash = strchr(slash + 1, '/')) {
        struct stat status;
        *slash = '\0';
        if (lstat(full, &status) < 0 || !S_ISDIR(status.st_mode)) {
            if (written)
                g_hash_table_remove(written, inner);
            unlink(full);
            if (mkdir(full, 0700) < 0)
                return false;
        }
        *slash = '/';
    }
    return true;
}

static bool create(const char *path, FileKind kind, GBytes *content)
{
    gsize size;
    const char *bytes = g_bytes_get_data(content, &size);
    if (kind == FILE_LINK) {
        g_autofree char *target = g_strndup(size ? bytes : "", size);
        return symlink(target, path) == 0;
    }
    FILE *file = fopen(path, "wxe");
    bool ok =
        file && (!size || fwrite(bytes, size, 1, file) == 1) && (kind == FILE_PLAIN || fchmod(fileno(file), 0755) == 0);
    return file && fclose(file) == 0 && ok;
}

bool checkout_write(const char *top, TreeFile *file, GError **error)
{
    g_autofree char *path = g_build_filename(top, file->path, NULL);
    g_autoptr(GBytes) content = tree_file_read(file, error);
    if (!content)
        return false;
    bool has_parents = make_parents(top, file->path, NULL);
    if (has_parents)
        files_remove(path);
    return (has_parents && create(path, file->kind, content)) ||
           error_set(error, "cannot write %s: %s", path, g_strerror(errno));
}

static bool write_file(Checkout *checkout, TreeFile *file, GError **error)
{
    g_autofree char *path = g_build_filename(checkout->folder, file->path, NULL);
    g_autoptr(GBytes) content = tree_file_read(file, error);
    struct timespec times[] = {{.tv_sec = WRITTEN_AT}, {.tv_sec = WRITTEN_AT}};
    struct stat status;
    if (!content)
        return false;
    /* Where a path is both a file and a folder, the folder stays. */
    if (!make_parents(checkout->folder, file->path, checkout->written) || !create(path, file->kind, content) ||
        utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) < 0 || lstat(path, &status) < 0)
        return errno == EEXIST || error_set(error, "cannot write %s: %s", path, g_strerror(errno));
    Written written = {tree_file_ref(file), status.st_ino, false};
    g_hash_table_replace(checkout->written, file->path, g_memdup2(&written, sizeof written));
    return true;
}

static gboolean remove_if_stale(gpointer path, gpointer value, gpointer data)
{
    const Checkout *checkout = data;
    const TreeFile *present = ((Written *)value)->file, *wanted = snapshot_find(checkout->snapshot, path);
    if (wanted && wanted->kind == present->kind && g_str_equal(wanted->id, present->id))
        return FALSE;
    checkout_remove(checkout->folder, path);
    return TRUE;
}

static bool fill(Checkout *checkout, const Snapshot *snapshot, GError **error)
{
    g_autoptr(GPtrArray) strangers = checkout->is_tainted ? find_strangers(checkout) : g_ptr_array_new();
    for (guint i = 0; i < strangers->len; i++)
        checkout_remove(checkout->folder, ((TreeFile *)strangers->pdata[i])->path);
    checkout->is_tainted = false;
    checkout->snapshot = snapshot;
    g_hash_table_foreach_remove(checkout->written, remove_if_stale, checkout);

    GHashTableIter each;
    gpointer path, file;
    for (g_hash_table_iter_init(&each, snapshot->files); g_hash_table_iter_next(&each, &path, &file);)
        if (!g_hash_table_contains(checkout->written, path) &&
            !(interrupt_check(error) && write_file(checkout, file, error))) {
            checkout->snapshot = NULL;
            return false;
        }
    return true;
}

/* The one that has the snapshot, else an idle one, else NULL. */
static Checkout *choose(const Checkouts *checkouts, const Snapshot *snapshot)
{
    Checkout *idle = NULL;
    for (guint i = 0; i < checkouts->all->len; i++) {
        Checkout *checkout = checkouts->all->pdata[i];
        if (checkout->snapshot == snapshot)
            return checkout;
        if (!idle && !checkout->is_held)
            idle = checkout;
    }
    return idle;
}

const char *checkouts_hold(Checkouts *checkouts, const Snapshot *snapshot, bool will_write, GError **error)
{
    Checkout *checkout = choose(checkouts, snapshot);
    guint index;
    if (g_ptr_array_find(checkouts->all, checkout, &index))
        g_ptr_array_steal_index(checkouts->all, index);
    else {
        checkout = g_new0(Checkout, 1);
        checkout->folder = cache_scratch_path(checkouts->cache, "");
        checkout->written = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)written_free);
        mkdir(checkout->folder, 0700);
    }
    g_ptr_array_add(checkouts->all, checkout);
    /* A compiler must not see what a run left behind; the next run may. */
    bool is_ready = checkout->snapshot == snapshot && (will_write || !checkout->is_tainted);
    if (!is_ready && !fill(checkout, snapshot, error))
        return NULL;
    checkout->is_held = true;
    checkout->is_tainted |= will_write;
    return checkout->folder;
}

void checkouts_release(Checkouts *checkouts)
{
    for (guint i = 0; i < checkouts->all->len; i++)
        ((Checkout *)checkouts->all->pdata[i])->is_held = false;
}

bool checkouts_harvest(Checkouts *checkouts, Snapshot *snapshot, GHashTable *written, GError **error)
{
    Checkout *checkout = choose(checkouts, snapshot);
    g_autoptr(GPtrArray) strangers = find_strangers(checkout);
    g_autoptr(GPtrArray) paths = snapshot_match(snapshot, (char *[]){".", NULL}, NULL);
    for (guint i = 0; i < paths->len; i++)
        if (!g_hash_table_contains(checkout->written, paths->pdata[i]))
            snapshot_remove(snapshot, paths->pdata[i]);
    checkout->snapshot = NULL;
    checkout->is_held = false;
    for (guint i = 0; i < strangers->len; i++) {
        const TreeFile *stranger = strangers->pdata[i];
        g_autofree char *kept = cache_scratch_path(checkouts->cache, "");
        if (rename(stranger->disk_path, kept) < 0)
            return error_set(error, "cannot move %s: %s", stranger->disk_path, g_strerror(errno));
        g_autoptr(TreeFile) file = tree_file_on_disk(stranger->path, kept, stranger->kind);
        snapshot_put(snapshot, file);
        g_hash_table_add(written, g_strdup(file->path));
    }
    return true;
}
