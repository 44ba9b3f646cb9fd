#include "core/build/cache.h"

#include "core/config/error.h"
#include "probes/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_BOUND_MB = 2048 };
#define END_MARK "\n."

static bool refuse(const char *path, GError **error)
{
    return error_set(error, "cannot write to the build cache: %s: %s; XDG_CACHE_HOME chooses where it is", path,
                     g_strerror(errno));
}

static bool make_folders(Cache *cache, GError **error)
{
    g_autofree char *files = g_build_filename(cache->root, "files", NULL);
    g_autofree char *scratch = g_build_filename(cache->root, "scratch", NULL);
    if (g_mkdir_with_parents(files, 0700) < 0 || g_mkdir_with_parents(scratch, 0700) < 0)
        return refuse(cache->root, error);
    /* Compilers report paths with links resolved. */
    g_autofree char *spelled = cache->root;
    cache->root = realpath(spelled, NULL);
    cache->root_fd = open(cache->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    TEMP_FAILURE_RETRY(flock(cache->root_fd, LOCK_SH));
    cache->scratch = g_build_filename(cache->root, "scratch", "XXXXXX", NULL);
    return g_mkdtemp(cache->scratch) || refuse(scratch, error);
}

Cache *cache_open(GError **error)
{
    Cache *cache = g_new(Cache, 1);
    *cache = (Cache){.root = g_build_filename(g_get_user_cache_dir(), "perfhunt", NULL), .root_fd = -1};
    if (make_folders(cache, error))
        return cache;
    g_clear_pointer(&cache->scratch, g_free);
    cache_close(cache);
    return NULL;
}

typedef struct {
    char *path;
    int64_t bytes, used_at;
} Item;

static int oldest_first(const void *a, const void *b)
{
    const Item *x = a, *y = b;
    return (x->used_at > y->used_at) - (x->used_at < y->used_at);
}

/* Leaves room below the bound, so that the next runs need not trim. Returns the bytes that are left. */
static int64_t evict(const Cache *cache, int64_t bound_bytes)
{
    g_autofree char *folder = g_build_filename(cache->root, "files", NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Item));
    int64_t total = 0;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        struct stat status = {0};
        char *path = g_build_filename(folder, name, NULL);
        lstat(path, &status);
        g_array_append_vals(items, &(Item){path, status.st_blocks * 512, status.st_mtime}, 1);
        total += status.st_blocks * 512;
    }
    g_array_sort(items, oldest_first);
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        if (total > bound_bytes / 4 * 3 && unlink(item->path) == 0)
            total -= item->bytes;
        g_free(item->path);
    }
    return total;
}

/* The ledger has a line for what each run added, which saves adding up the files at every exit. */
static void keep_within_bound(Cache *cache)
{
    g_autofree char *path = g_build_filename(cache->root, "ledger", NULL);
    FILE *ledger = fopen(path, "a+e");
    if (!ledger)
        return;
    if (cache->added_bytes)
        fprintf(ledger, "%" G_GINT64_FORMAT "\n", cache->added_bytes);
    rewind(ledger);
    int64_t total = 0;
    for (char line[32]; fgets(line, sizeof line, ledger);)
        total += g_ascii_strtoll(line, NULL, 10);
    const char *chosen = g_getenv("PERFHUNT_CACHE_MB");
    int64_t bound_bytes = (chosen && g_ascii_isdigit(*chosen) ? g_ascii_strtoll(chosen, NULL, 10) : DEFAULT_BOUND_MB)
                          << 20;
    if (total > bound_bytes && ftruncate(fileno(ledger), 0) == 0)
        fprintf(ledger, "%" G_GINT64_FORMAT "\n",
                flock(cache->root_fd, LOCK_EX | LOCK_NB) == 0 ? evict(cache, bound_bytes) : total);
    fclose(ledger);
}

/* With nobody else here, any scratch folder is a killed perfhunt's. */
static void sweep(const Cache *cache)
{
    g_autofree char *folder = g_build_filename(cache->root, "scratch", NULL);
    g_autoptr(GDir) listing = flock(cache->root_fd, LOCK_EX | LOCK_NB) == 0 ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        files_remove(path);
    }
}

void cache_close(Cache *cache)
{
    if (cache->scratch) {
        files_remove(cache->scratch);
        keep_within_bound(cache);
        sweep(cache);
    }
    if (cache->root_fd >= 0)
        close(cache->root_fd);
    g_free(cache->scratch);
    g_free(cache->root);
    g_free(cache);
}

char *cache_path(const Cache *cache, const Digest *key, const char *suffix)
{
    return g_strconcat(cache->root, "/files/", key->hex, suffix, NULL);
}

char *cache_scratch_path(Cache *cache, const char *suffix)
{
    return g_strdup_printf("%s/%u%s", cache->scratch, ++cache->serial, suffix);
}

bool cache_touch(const char *path)
{
    return utimensat(AT_FDCWD, path, NULL, 0) == 0;
}

bool cache_adopt(Cache *cache, const char *scratch_path, const char *path, GError **error)
{
    struct stat status;
    if (stat(scratch_path, &status) < 0 || rename(scratch_path, path) < 0)
        return refuse(path, error);
    cache->added_bytes += status.st_blocks * 512;
    return true;
}

bool cache_write(Cache *cache, const char *path, const char *text, GError **error)
{
    g_autofree char *draft = cache_scratch_path(cache, "");
    return g_file_set_contents_full(draft, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error) &&
           cache_adopt(cache, draft, path, error);
}

char *cache_named_file(Cache *cache, const char *name, const char *text, GError **error)
{
    g_autofree char *folder = g_build_filename(cache->root, "runtime", digest_of(name, text, NULL).hex, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL), *present = NULL;
    bool ok =
        (g_file_get_contents(path, &present, NULL, NULL) && g_str_equal(present, text)) ||
        ((g_mkdir_with_parents(folder, 0700) == 0 || refuse(folder, error)) && cache_write(cache, path, text, error));
    return ok ? g_steal_pointer(&path) : NULL;
}

char **cache_read_lines(const Cache *cache, const Digest *key)
{
    g_autofree char *path = cache_path(cache, key, ".txt"), *text = NULL;
    gsize size;
    if (!cache_touch(path) || !g_file_get_contents(path, &text, &size, NULL) || !g_str_has_suffix(text, END_MARK))
        return NULL;
    text[strlen(text) - strlen(END_MARK)] = '\0';
    return g_strsplit(text, "\n", -1);
}

bool cache_write_lines(Cache *cache, const Digest *key, char *const *lines, GError **error)
{
    g_autofree char *path = cache_path(cache, key, ".txt"), *joined = g_strjoinv("\n", (char **)lines);
    g_autofree char *text = g_strconcat(joined, END_MARK, NULL);
    return cache_write(cache, path, text, error);
}
