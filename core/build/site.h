/* Where projects' own builds are made, kept and run.
 *
 * A build knows its absolute path: in rpaths, in scripts, in CMake's cache. So all are made and run at one path, and
 * each is moved there when its turn comes. A perfhunt has a site to itself, and its builds are out of the cache, so
 * none can be evicted. */
#pragma once

#include "core/build/workshop.h"

typedef struct {
    char *folder;
    char *here; /* the one path */

    /* Private. */
    Cache *cache;
    int lock_fd;
    GHashTable *homes; /* to the places in the cache */
    char *mounted;     /* where what is here belongs; NULL if nothing is */
} Site;

/* The workshop's. */
Site *site_get(Workshop *workshop, GError **error);

/* Takes the build under `key` out of the cache, to which it returns with the site's end. Gives its home, where it lies
 * when it is not here, for the caller to free; NULL if there is none. */
char *site_recall(Site *site, const Digest *key);

/* Moves the build from `home` to here, and the one that was here back. With NULL, only the latter. */
bool site_mount(Site *site, const char *home, GError **error);

/* Says that what has been made here, with nothing mounted, is whole. Gives its home likewise. With no key, it is not
 * kept for another run. */
char *site_adopt(Site *site, const Digest *key);

/* Calls `visit` for each plain file under `top`, with its path from there. */
struct stat;
typedef void SiteVisit(const char *path, const char *full_path, const struct stat *status, void *data);
void site_walk(const char *top, SiteVisit *visit, void *data);

/* The files under `top` that have been read since it was told to forget, as a text_set_new(). It is empty on a file
 * system that keeps no times of access. */
void site_forget_reads(const char *top);
GHashTable *site_list_reads(const char *top);

/* Waits until a file's time would be later than that of all written so far, and returns that time. */
int64_t site_next_tick_ns(void);
