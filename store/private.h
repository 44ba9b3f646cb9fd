/* The inside of a Store, for the files of store/ that add to it. */
#pragma once

#include "store/database.h"
#include "store/store.h"

struct Store {
    Database *database;
    int64_t run_id; /* 0 before store_run_begin() */
};

struct Archive {
    Database *database;
};
