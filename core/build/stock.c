#include "core/build/stock.h"

#include "core/config/error.h"
#include "probes/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum { DEFAULT_BOUND_MB = 2048, MOST_BOUND_MB = 1 << 30, LEDGER_DIGITS = 20 };
#define LEDGER "ledger"

char *stock_root(void)
{
    return g_build_filename(g_get_user_cache_dir(), "perfhunt", NULL);
}

bool stock_parse_size(const char *name, const char *text, int64_t *bytes, GError **error)
{
    guint64 megabytes;
    if (!g_ascii_string_to_unsigned(text, 10, 0, MOST_BOUND_MB, &megabytes, NULL))
        return error_set(error, "%s takes a whole number of megabytes, such as 4096, not '%s'", name, text);
    *bytes = (int64_t)megabytes << 20;
    return true;
}

bool stock_bound(int64_t *bytes, GError **error)
{
    const char *chosen = g_getenv("PERFHUNT_CACHE_MB");
    *bytes = (int64_t)DEFAULT_BOUND_MB << 20;
    return !chosen || !*chosen || stock_parse_size("PERFHUNT_CACHE_MB", chosen, bytes, error);
}

/* Locks are on plain files that are open for writing, which is what NFS needs to share them between machines. */
static StockLock lock_ledger(const char *items_folder, int how)
{
    g_autofree char *path = g_build_filename(items_folder, LEDGER, NULL);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        TEMP_FAILURE_RETRY(flock(fd, how));
    return fd;
}

StockLock stock_lock(const char *items_folder)
{
    return lock_ledger(items_folder, LOCK_SH);
}

void stock_unlock(StockLock lock)
{
    close(lock);
}

/* -1 if it is new or damaged. */
static int64_t ledger_read(StockLock ledger)
{
    char text[LEDGER_DIGITS + 1] = "";
    guint64 bytes;
    bool is_whole = pread(ledger, text, LEDGER_DIGITS, 0) == LEDGER_DIGITS &&
                    g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT64 / 2, &bytes, NULL);
    return is_whole ? (int64_t)bytes : -1;
}

/* If it fails the ledger is empty, and the next run counts again. */
static void ledger_write(StockLock ledger, int64_t bytes)
{
    if (ftruncate(ledger, 0) == 0)
        dprintf(ledger, "%0*" G_GINT64_FORMAT, LEDGER_DIGITS, bytes);
}

static GPtrArray *paths_in(const char *root, const char *name)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_build_filename(root, name, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *inner; listing && (inner = g_dir_read_name(listing));)
        if (!g_str_equal(inner, LEDGER))
            g_ptr_array_add(paths, g_build_filename(folder, inner, NULL));
    return paths;
}

static bool is_alive(const char *mark)
{
    int fd = open(mark, O_RDWR | O_CLOEXEC);
    bool is_locked = fd >= 0 ? flock(fd, LOCK_EX | LOCK_NB) < 0 : errno != ENOENT && errno != ENOTDIR;
    if (fd >= 0)
        close(fd);
    return is_locked;
}

typedef struct {
    int alive, dead;
    int64_t oldest_start_ns;
} Runs;

/* Removes the folders of those that are dead. */
static Runs sweep_runs(const char *root)
{
    Runs runs = {.oldest_start_ns = G_MAXINT64};
    g_autoptr(GPtrArray) folders = paths_in(root, STOCK_SCRATCH);
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *mark = g_build_filename(folders->pdata[i], STOCK_ALIVE, NULL);
        if (is_alive(mark)) {
            runs.alive++;
            int64_t start_ns = files_changed_ns(mark);
            runs.oldest_start_ns = MIN(runs.oldest_start_ns, start_ns);
        } else {
            runs.dead++;
            files_remove(folders->pdata[i]);
        }
    }
    return runs;
}

typedef struct {
    char *path;
    int64_t bytes, used_ns;
    bool is_held;
} Item;

static void item_clear(Item *item)
{
    g_free(item->path);
}

static int oldest_first(const void *a, const void *b)
{
    const Item *x = a, *y = b;
    return (x->used_ns > y->used_ns) - (x->used_ns < y->used_ns);
}

static void add_items(GArray *items, const char *parent, const char *name, int64_t held_from_ns)
{
    g_autoptr(GPtrArray) paths = paths_in(parent, name);
    for (guint i = 0; i < paths->len; i++) {
        Item item = {g_strdup(paths->pdata[i]), files_bytes(paths->pdata[i]), files_changed_ns(paths->pdata[i]), false};
        item.is_held = item.used_ns >= held_from_ns;
        g_array_append_val(items, item);
    }
}

static void close_at(int *fd)
{
    close(*fd);
}

/* Returns the locks of the sites that nobody has, which keep it so until the array is freed. */
static GArray *add_sites(GArray *items, const char *root)
{
    GArray *locks = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(locks, (GDestroyNotify)close_at);
    g_autoptr(GPtrArray) sites = paths_in(root, STOCK_SITES);
    for (guint i = 0; i < sites->len; i++) {
        int fd = open(sites->pdata[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd < 0)
            continue;
        g_array_append_val(locks, fd);
        bool is_free = flock(fd, LOCK_EX | LOCK_NB) == 0;
        g_autofree char *abandoned = g_build_filename(sites->pdata[i], "here", NULL);
        if (is_free)
            files_remove(abandoned);
        add_items(items, sites->pdata[i], "builds", is_free ? G_MAXINT64 : 0);
    }
    return locks;
}

/* A folder is first moved to where the next sweep would find it, so that half of one is never taken for the whole. */
static bool discard(const char *root, const char *path)
{
    g_autofree char *bin = g_build_filename(root, STOCK_SCRATCH, "evicted", NULL);
    return unlink(path) == 0 || files_remove(rename(path, bin) == 0 ? bin : path);
}

/* Brings a cache that is over `bound_bytes` down to `goal_bytes`. */
static Stock evict(const char *root, int64_t held_from_ns, int64_t bound_bytes, int64_t goal_bytes)
{
    Stock stock = {0};
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(items, (GDestroyNotify)item_clear);
    add_items(items, root, STOCK_ITEMS, held_from_ns);
    g_autoptr(GArray) locks G_GNUC_UNUSED = add_sites(items, root);
    g_array_sort(items, oldest_first);
    for (guint i = 0; i < items->len; i++)
        stock.bytes += g_array_index(items, Item, i).bytes;
    bool is_over = stock.bytes > bound_bytes;
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        bool must_go = !bound_bytes || (is_over && stock.bytes > goal_bytes);
        if (must_go && !item->is_held && discard(root, item->path)) {
            stock.bytes -= item->bytes;
            stock.freed_bytes += item->bytes;
        } else {
            stock.items++;
            stock.held_bytes += item->is_held ? item->bytes : 0;
        }
    }
    return stock;
}

bool stock_trim(const char *root, int64_t most_bytes, Stock *stock, GError **error)
{
    g_autofree char *items = g_build_filename(root, STOCK_ITEMS, NULL);
    g_autofree char *scratch = g_build_filename(root, STOCK_SCRATCH, NULL);
    g_auto(StockLock) ledger = lock_ledger(items, LOCK_EX);
    if (ledger < 0 && errno != ENOENT && errno != ENOSPC && errno != EDQUOT)
        return error_set(error, "cannot use the build cache: %s: %s; XDG_CACHE_HOME chooses where it is", root,
                         g_strerror(errno));
    Runs runs = sweep_runs(root);
    *stock = evict(root, runs.oldest_start_ns, most_bytes, most_bytes);
    ledger_write(ledger, stock->bytes);
    stock->runs = runs.alive;
    stock->scratch_bytes = runs.alive ? files_bytes(scratch) : 0;
    g_autofree char *named = g_build_filename(root, STOCK_NAMED, NULL);
    if (!most_bytes && !runs.alive)
        files_remove(named);
    return true;
}

void stock_add(const char *root, int64_t added_bytes, int64_t bound_bytes)
{
    g_autofree char *items = g_build_filename(root, STOCK_ITEMS, NULL);
    g_auto(StockLock) ledger = lock_ledger(items, LOCK_EX);
    Runs runs = sweep_runs(root);
    int64_t known_bytes = ledger_read(ledger);
    /* A killed run did not say what it added. Trimming leaves room, so that the next runs need not. */
    if (known_bytes < 0 || runs.dead || known_bytes + added_bytes > bound_bytes)
        ledger_write(ledger, evict(root, runs.oldest_start_ns, bound_bytes, bound_bytes / 4 * 3).bytes);
    else if (added_bytes)
        ledger_write(ledger, known_bytes + added_bytes);
}
