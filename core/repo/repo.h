/* A git repository, only ever read. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Repo Repo;
