/* How to build and time one case with nothing of perfhunt's but the text of two small files. */
#pragma once

#include "core/lab/runner.h"

/* The answer to QUESTION_RECIPE, for an entry with STATUS_OK. */
char **recipe_of(LocalLab *local, const Entry *entry);
