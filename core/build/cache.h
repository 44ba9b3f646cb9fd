/* The folder of build products, each named by a digest of all that went into it, and this process's scratch folder.
 * An item is a file or a folder. It appears whole or not at all, is sealed against damage, and must not be changed.
 * What a run has touched or adopted stays until that run ends; stock.h evicts the rest. */
#pragma once

#include "probes/digest.h"

typedef struct {
    char *root;
    char *scratch; /* removed on closing */

    /* Private. */
    int alive_fd;
    guint serial;
    int64_t bound_bytes;
    int64_t added_bytes; /* that the ledger does not have yet */
} Cache;

Cache *cache_open(GError **error);

void cache_close(Cache *cache);

/* Fails if the disk is so nearly full that a program may have failed, or written too little, for that reason alone.
 * Adopting and writing check this, so neither such a product nor the log of such a failure is ever kept. */
bool cache_check_room(const Cache *cache, GError **error);

/* Fails if a failed program's output says that it ran out of room: the disk's, a quota's or `ulimit -f`'s. */
bool cache_check_complaint(const Cache *cache, const char *output, GError **error);

/* These three return a path for the caller to free. */
char *cache_path(const Cache *cache, const Digest *key, const char *suffix);
char *cache_scratch_path(Cache *cache, const char *suffix);

/* A file that is called `name`, alone in its folder, and holds `text`. */
char *cache_named_file(Cache *cache, const char *name, const char *text, GError **error);

/* Notes that `path` is in use. False if it is not there, or is not as it was adopted. */
bool cache_touch(const char *path);

/* Moves a finished file or folder in from the scratch folder. If another run has put a folder there, that one stays. */
bool cache_adopt(Cache *cache, const char *scratch_path, const char *path, GError **error);

/* Lines of text under a key. Reading gives NULL if they are missing or damaged. */
char **cache_read_lines(const Cache *cache, const Digest *key);
bool cache_write_lines(Cache *cache, const Digest *key, char *const *lines, GError **error);

bool cache_write(Cache *cache, const char *path, const char *text, GError **error);
