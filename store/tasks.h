/* How the processes of one run share out its work, and how a later run finds what an unfinished one got done. */
#pragma once

#include "store/store.h"

/* The run that has begun, for another process to join: what that one adds then belongs to the same run. */
int64_t store_run_id(const Store *store);
void store_run_join(Store *store, int64_t id);

/* `name` says which piece of work it is, and `state` all that its result depends on. Sets `is_taken` if this run has
 * claimed it before. Otherwise claims it, and sets `result` to what another run got for the same state within the last
 * day, for the caller to free; or to NULL. */
bool store_task_claim(Store *store, const char *name, const char *state, bool *is_taken, char **result, GError **error);
bool store_task_finish(Store *store, const char *name, const char *result, GError **error);

/* For a run that has left nothing undone, so that the next one starts afresh. */
bool store_tasks_forget(Store *store, GError **error);
