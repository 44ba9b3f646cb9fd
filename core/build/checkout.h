/* Scratch folders that hold snapshots. A folder is reused by writing only the files that differ. */
#pragma once

#include "core/build/cache.h"
#include "core/repo/snapshot.h"

typedef struct Checkouts Checkouts;

Checkouts *checkouts_new(Cache *cache);
void checkouts_free(Checkouts *checkouts);

/* The folder that holds `snapshot` until checkouts_release(). `will_write` says that something is about to run there
 * that may leave files behind. */
const char *checkouts_hold(Checkouts *checkouts, const Snapshot *snapshot, bool will_write, GError **error);
void checkouts_release(Checkouts *checkouts);

/* Makes what a command has done to the held folder part of `snapshot`, and adds the paths it wrote to `written`. */
bool checkouts_harvest(Checkouts *checkouts, Snapshot *snapshot, GHashTable *written, GError **error);

/* For any other folder: writes one file in place of whatever is there; removes one, and the folders left empty. */
bool checkout_write(const char *top, TreeFile *file, GError **error);
void checkout_remove(const char *top, const char *path);
