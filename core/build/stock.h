/* What the cache holds, and keeping that within its bound while any number of perfhunts use it.
 *
 *     files/KEY.SUFFIX    an item: a file or a folder. Its ctime is when it was last used.
 *     files/ledger        the bytes in all items, which saves adding them up; and the lock on all of this
 *     scratch/NAME/       a run's own folder
 *     scratch/NAME/alive  made when the run starts, and locked for as long as it lives
 *     sites/N/builds/KEY  an item too: a project's own build, as site.h keeps it. A run that has sites/N locked holds
 * all. runtime/            a few small files that must keep their names and dates
 *
 * A run touches each item before it uses it, so an item last used before the oldest live run began is nobody's. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define STOCK_ITEMS "files"
#define STOCK_SCRATCH "scratch"
#define STOCK_SITES "sites"
#define STOCK_NAMED "runtime"
#define STOCK_ALIVE "alive"

typedef struct {
    int64_t bytes; /* on disk, in items */
    int64_t items;
    int64_t held_bytes;    /* of `bytes`: what live runs may be using */
    int64_t scratch_bytes; /* in the folders of live runs */
    int64_t freed_bytes;
    int runs; /* that are alive */
} Stock;

/* $XDG_CACHE_HOME/perfhunt. The caller frees it. */
char *stock_root(void);

/* Reads a number of MiB. `name` is the option or variable that it came from. */
bool stock_parse_size(const char *name, const char *text, int64_t *bytes, GError **error);

/* $PERFHUNT_CACHE_MB, or the default. */
bool stock_bound(int64_t *bytes, GError **error);

/* Keeps eviction out while it is held. `items_folder` is ROOT/files. */
typedef int StockLock;
StockLock stock_lock(const char *items_folder);
void stock_unlock(StockLock lock);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(StockLock, stock_unlock, -1)

/* Removes what killed runs have left, then items, least recently used first, until at most `most_bytes` are left or
 * the rest are held. Needs no room on the disk. */
bool stock_trim(const char *root, int64_t most_bytes, Stock *stock, GError **error);

/* Notes that items of `added_bytes` have come in, and trims if that passes the bound or a run has been killed. */
void stock_add(const char *root, int64_t added_bytes, int64_t bound_bytes);
