/* Noticing that files have changed, weighing them, and removing folders. */
#pragma once

#include "probes/digest.h"

/* Adds what tells one version of a file or folder from the next, or that it is missing. */
void files_stamp(GChecksum *sum, const char *path);

/* Changes when a name is added or removed anywhere under `folder`. */
void files_stamp_names(GChecksum *sum, const char *folder);

/* The time by which files are stamped. */
int64_t files_now_ns(void);
bool files_changed_since(const char *path, int64_t time_ns);

/* When its content, name or dates last changed; 0 if it is missing. */
int64_t files_changed_ns(const char *path);

/* Each of the next three takes a file, or a folder with all that is in it. Links are not followed. */

/* A quick check against accidents: of a file's bytes, or of the names, sizes and dates of the files in a folder. */
uint64_t files_checksum(const char *path);

/* The room that it takes on the disk. */
int64_t files_bytes(const char *path);

/* Whether it is gone. */
bool files_remove(const char *path);

/* Whether this user can still put `bytes`, and some new files, on the disk that holds `path`. */
bool files_have_room(const char *path, int64_t bytes);
