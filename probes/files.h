/* Noticing that files have changed without reading them, and removing folders. */
#pragma once

#include "probes/digest.h"

/* Adds what tells one version of a file or folder from the next, or that it is missing. */
void files_stamp(GChecksum *sum, const char *path);

/* Changes when a name is added or removed anywhere under `folder`. */
void files_stamp_names(GChecksum *sum, const char *folder);

/* The time by which files are stamped. */
int64_t files_now_ns(void);
bool files_changed_since(const char *path, int64_t time_ns);

/* Removes a file, or a folder with all that is in it. Links are not followed. */
void files_remove(const char *path);
