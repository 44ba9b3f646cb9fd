/* Trying flags on B. */
#pragma once

#include "core/explain/explanation.h"

/* Times B with each of `cures` added to its flags. Those that help, and keep its results, become the remedies. */
bool cures_try(Bench *bench, Explanation *explanation, char *const *cures, GError **error);
