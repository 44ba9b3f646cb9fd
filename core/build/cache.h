/* The folder of build products, each named by a digest of all that went into it, and this process's scratch folder.
 * Files appear whole or not at all. Nothing is evicted while any perfhunt has the cache open. */
#pragma once

#include "probes/digest.h"

typedef struct {
    char *root;
    char *scratch; /* removed on closing */

    /* Private. */
    int root_fd;
    guint serial;
    int64_t added_bytes;
} Cache;

Cache *cache_open(GError **error);

/* Trims the cache to its bound, least recently used first, if nobody else has it open. */
void cache_close(Cache *cache);

/* These three return a path for the caller to free. */
char *cache_path(const Cache *cache, const Digest *key, const char *suffix);
char *cache_scratch_path(Cache *cache, const char *suffix);

/* A file that is called `name`, alone in its folder, and holds `text`. */
char *cache_named_file(Cache *cache, const char *name, const char *text, GError **error);

/* Notes that `path` is in use. False if it is not there. */
bool cache_touch(const char *path);

/* Moves a finished file in from the scratch folder. */
bool cache_adopt(Cache *cache, const char *scratch_path, const char *path, GError **error);

/* Lines of text under a key. Reading gives NULL if they are missing or cut short. */
char **cache_read_lines(const Cache *cache, const Digest *key);
bool cache_write_lines(Cache *cache, const Digest *key, char *const *lines, GError **error);

bool cache_write(Cache *cache, const char *path, const char *text, GError **error);
