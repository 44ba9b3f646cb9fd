/* What a search needs to know of a lab's machine, apart from any point. Lists are the caller's to free. */
#pragma once

#include "core/lab/lab.h"

/* A NULL `lab` is this machine. */

/* The path of the compiler that the user calls `cc`, as toolchain_locate() gives it. */
char *machine_locate(Lab *lab, const char *cc, GError **error);

/* As compiler_installed() and compiler_builds_in(). */
char **machine_compilers(Lab *lab, GError **error);
char **machine_builds_in(Lab *lab, const char *folder, const char *name, GError **error);

/* As target_options(), for its architecture. */
char **machine_target_options(Lab *lab, const char *target, GError **error);

/* This machine's answer to what one of those has passed to `Lab.ask_machine`. */
char **machine_answer(char *const *words, GError **error);
