/* Files that git has left out on purpose. Timing a program without them would give a confident wrong answer. */
#pragma once

#include "core/config/config.h"
#include "core/repo/project.h"
#include "core/repo/snapshot.h"

/* Fails if a sparse checkout lacks a file that the suites of `points` take from the work tree: kernels and overlay,
 * and where the work tree is itself a point, sources and data too. */
bool gaps_check_sparse(const Project *project, const Config *config, const GPtrArray *points, GError **error);

/* Fails if `file` holds a Git LFS pointer in place of its content. */
bool gaps_check_pointer(TreeFile *file, GError **error);
