/* All that the preprocessing of a source depended on, as a list of strings, so that it need not be done again:
 *
 *     src/a.h         the content of a file in the tree
 *     /usr/include/b  the stamp of a file or folder outside it
 *     //c.h           which files in the tree have this name: a new one may shadow a header or satisfy __has_include
 */
#pragma once

#include "core/build/tree.h"

/* From the files that were read, as the compiler spelled them in the folder of the tree that lies at `top`. */
char **inputs_list(Workshop *workshop, const Tree *tree, const char *top, char *const *spelled);

bool input_is_in_tree(const char *input);

/* Equal for two trees only if every input is the same in both. */
Digest inputs_digest(Workshop *workshop, const Tree *tree, char *const *inputs, const Digest *base);

/* What two such digests would tell, without taking them. */
bool inputs_are_alike(Workshop *workshop, const Tree *one, const Tree *other, char *const *inputs);

/* Fails if a file that compilers read in place has been written since this run began. */
bool inputs_check_unchanged(const Workshop *workshop, const Tree *tree, char *const *inputs, GError **error);
