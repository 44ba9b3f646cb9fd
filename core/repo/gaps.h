/* Files that git has left out on purpose. Timing a program without them would give a confident wrong answer. */
#pragma once

#include "core/config/config.h"
#include "core/repo/project.h"
#include "core/repo/snapshot.h"

/* Fails if a sparse checkout lacks a file that `suite` takes from the work tree: its kernels and overlay, and with
 * `is_timed`, when the work tree is itself a point, its sources and data too. */
bool gaps_check_sparse(const Project *project, const Suite *suite, bool is_timed, GError **error);

/* Fails if `file` holds a Git LFS pointer in place of its content. */
bool gaps_check_pointer(TreeFile *file, GError **error);
