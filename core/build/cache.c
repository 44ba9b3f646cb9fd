#include "core/build/cache.h"

#include "core/build/stock.h"
#include "core/config/error.h"
#include "probes/files.h"
#include "probes/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_ROOM_MB = 16 };
#define MAKE_ROOM "`perfhunt cache --clear` empties the cache, and XDG_CACHE_HOME chooses where it is"

static bool refuse(const char *path, GError **error)
{
    return error_set(error, "cannot write to the build cache: %s: %s; %s", path, g_strerror(errno),
                     errno == ENOSPC || errno == EDQUOT ? MAKE_ROOM : "XDG_CACHE_HOME chooses where it is");
}

bool cache_check_room(const Cache *cache, GError **error)
{
    return files_have_room(cache->root, LEAST_ROOM_MB << 20) ||
           error_set(error, "the disk that holds %s is full, or has under %d MiB free; " MAKE_ROOM, cache->root,
                     LEAST_ROOM_MB);
}

bool cache_check_complaint(const Cache *cache, const char *output, GError **error)
{
    g_autofree char *complaint =
        text_capture("(No space left on device|Disk quota exceeded|File size limit exceeded|File too large)", output);
    return !complaint || error_set(error, "a build ran out of room in %s (%s); " MAKE_ROOM, cache->root, complaint);
}

static bool make_folders(Cache *cache, GError **error)
{
    g_autofree char *items = g_build_filename(cache->root, STOCK_ITEMS, NULL);
    g_autofree char *scratch = g_build_filename(cache->root, STOCK_SCRATCH, NULL);
    /* Compilers report paths with links resolved. */
    char *real = g_mkdir_with_parents(items, 0700) == 0 && g_mkdir_with_parents(scratch, 0700) == 0
                     ? realpath(cache->root, NULL)
                     : NULL;
    if (!real)
        return refuse(cache->root, error);
    g_free(cache->root);
    cache->root = real;

    g_auto(StockLock) lock G_GNUC_UNUSED = stock_lock(items);
    g_autofree char *own = g_build_filename(cache->root, STOCK_SCRATCH, "XXXXXX", NULL);
    if (!g_mkdtemp(own))
        return refuse(scratch, error);
    cache->scratch = g_steal_pointer(&own);
    g_autofree char *mark = g_build_filename(cache->scratch, STOCK_ALIVE, NULL);
    cache->alive_fd = open(mark, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (cache->alive_fd < 0)
        return refuse(mark, error);
    flock(cache->alive_fd, LOCK_EX);
    return true;
}

static void settle(Cache *cache)
{
    stock_add(cache->root, cache->added_bytes, cache->bound_bytes);
    cache->added_bytes = 0;
}

Cache *cache_open(GError **error)
{
    Cache *cache = g_new(Cache, 1);
    *cache = (Cache){.root = stock_root(), .alive_fd = -1};
    if (stock_bound(&cache->bound_bytes, error) && make_folders(cache, error)) {
        /* What a killed run has left may be what fills the disk. */
        settle(cache);
        return cache;
    }
    cache_close(cache);
    return NULL;
}

void cache_close(Cache *cache)
{
    if (cache->scratch)
        files_remove(cache->scratch);
    if (cache->alive_fd >= 0) {
        close(cache->alive_fd);
        settle(cache);
    }
    g_free(cache->scratch);
    g_free(cache->root);
    g_free(cache);
}

char *cache_path(const Cache *cache, const Digest *key, const char *suffix)
{
    return g_strconcat(cache->root, "/" STOCK_ITEMS "/", key->hex, suffix, NULL);
}

char *cache_scratch_path(Cache *cache, const char *suffix)
{
    return g_strdup_printf("%s/%u%s", cache->scratch, ++cache->serial, suffix);
}

/* An item's date is a checksum of its name and content. That moves in with it in one step, and any write changes it. */
static time_t seal_of(const char *content_path, const char *path)
{
    return (time_t)((files_checksum(content_path) ^ g_str_hash(basename(path))) % G_MAXINT32 / 2);
}

static bool is_sealed(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_mtime == seal_of(path, path);
}

static bool note_use(const char *path)
{
    g_autofree char *items = g_path_get_dirname(path);
    g_auto(StockLock) lock G_GNUC_UNUSED = stock_lock(items);
    return utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}}, 0) == 0;
}

bool cache_touch(const char *path)
{
    return access(path, F_OK) == 0 && note_use(path) && is_sealed(path);
}

/* A file takes the place of another in one step. A folder can only take that of a damaged one. */
static bool move_in(Cache *cache, const char *scratch_path, const char *path)
{
    if (rename(scratch_path, path) == 0)
        return true;
    if (errno != ENOTEMPTY && errno != EEXIST && errno != EISDIR && errno != ENOTDIR)
        return false;
    if (cache_touch(path))
        return files_remove(scratch_path);
    g_autofree char *damaged = cache_scratch_path(cache, "");
    rename(path, damaged);
    return rename(scratch_path, path) == 0 || cache_touch(path);
}

static void cache_count(Cache *cache, int64_t bytes)
{
    cache->added_bytes += bytes;
    if (cache->added_bytes > MAX(cache->bound_bytes / 16, 1 << 20))
        settle(cache);
}

bool cache_adopt(Cache *cache, const char *scratch_path, const char *path, GError **error)
{
    if (!cache_check_room(cache, error))
        return false;
    struct timespec times[] = {{.tv_nsec = UTIME_NOW}, {.tv_sec = seal_of(scratch_path, path)}};
    int64_t bytes = files_bytes(scratch_path);
    if (utimensat(AT_FDCWD, scratch_path, times, 0) < 0 || !move_in(cache, scratch_path, path))
        return refuse(path, error);
    cache_count(cache, bytes);
    return true;
}

bool cache_write(Cache *cache, const char *path, const char *text, GError **error)
{
    g_autofree char *draft = cache_scratch_path(cache, "");
    return cache_check_room(cache, error) &&
           g_file_set_contents_full(draft, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error) &&
           cache_adopt(cache, draft, path, error);
}

char *cache_named_file(Cache *cache, const char *name, const char *text, GError **error)
{
    g_autofree char *folder = g_build_filename(cache->root, STOCK_NAMED, digest_of(name, text, NULL).hex, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL), *present = NULL;
    bool ok =
        (g_file_get_contents(path, &present, NULL, NULL) && g_str_equal(present, text)) ||
        ((g_mkdir_with_parents(folder, 0700) == 0 || refuse(folder, error)) && cache_write(cache, path, text, error));
    return ok ? g_steal_pointer(&path) : NULL;
}

char **cache_read_lines(const Cache *cache, const Digest *key)
{
    g_autofree char *path = cache_path(cache, key, ".txt"), *text = NULL;
    return cache_touch(path) && g_file_get_contents(path, &text, NULL, NULL) ? g_strsplit(text, "\n", -1) : NULL;
}

bool cache_write_lines(Cache *cache, const Digest *key, char *const *lines, GError **error)
{
    g_autofree char *path = cache_path(cache, key, ".txt"), *text = g_strjoinv("\n", (char **)lines);
    return cache_write(cache, path, text, error);
}
