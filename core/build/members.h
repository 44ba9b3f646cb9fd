/* Which sources a program is made of, at each Depth. For program.c. */
#pragma once

#include "core/build/program.h"

/* Whether every kernel of the program has been built before in this run. */
bool members_are_remembered(const Program *program);
void members_remember(const Program *program);

/* The paths to preprocess at the program's depth. They belong to its tree. */
GPtrArray *members_candidates(const Program *program);

/* Adds the kernel file, and the `candidates` that must be compiled whatever the kernels call, to `members`. */
void members_start(Program *program, Unit *kernel_unit, const GPtrArray *candidates);

/* With every member compiled, sets `reaches` and `link.units`. False if it had to add members or go deeper. */
bool members_settle(Program *program, const GPtrArray *candidates);

/* Whether a kernel of a settled program reaches into `unit`. */
bool members_is_needed(const Program *program, guint kernel, const Unit *unit);
