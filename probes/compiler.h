/* What gcc and clang say about themselves. Whatever is returned is the caller's to free. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* "clang 19.1.7" from the output of -v or -###; "unknown" if it is not there. */
char *compiler_version(const char *report);

/* The commands in the output of -###, as arrays of words: first the compiler proper, last the linker. */
GPtrArray *compiler_commands(const char *report);

/* "znver3 tune=znver3 +avx +avx2 ..." from the command of the compiler proper. */
char *compiler_target_meaning(char *const *command);

/* The folders that the output of `-v -E` says are searched for headers, or would be if they were there. */
char **compiler_search_folders(const char *report);

/* From the output of -dM: the instruction sets that the compiler may use unasked, such as "AVX512F". */
char **compiler_instruction_sets(const char *macros);

/* The files that preprocessed text was made from, but for the source itself. */
char **compiler_included_files(const char *preprocessed);

/* The line that best says why a build failed. */
char *compiler_first_error(const char *errors);

/* The C++ driver that goes with `cc`, a path: clang++-19 for clang-19. NULL if there is none. */
char *compiler_for_cxx(const char *cc);

/* The names of the C compilers on the PATH, in order of family and version. */
char **compiler_installed(void);

/* The compilers in a folder of builds, in order of name: its programs, or each subfolder's `name` or bin/`name`. */
char **compiler_builds_in(const char *folder, const char *name);
