/* Finding the repository, or saying why it cannot be read and what cures that. For this folder alone. */
#pragma once

#include "core/repo/git.h"

/* Opens the repository that holds the current folder, else the one that GIT_DIR names. With neither, succeeds and
 * leaves `*git` NULL. */
bool discover_repository(git_repository **git, GError **error);
