/* What a build may have failed for want of. */
#pragma once

#include "core/build/tree.h"

/* `failure`, with the submodule or the file of the work tree that would cure it. The caller frees it. */
char *advice_explain(const Workshop *workshop, const Tree *tree, const char *failure);
