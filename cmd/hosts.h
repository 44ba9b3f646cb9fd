/* What the commands do where crew_is_needed(). */
#pragma once

#include "cmd/crew.h"
#include "core/measure/fill.h"
#include "core/measure/grid.h"

/* Asks the same of each host, and prints every answer under its host's name. An answer outranks the failure of another
 * host. */
ExitStatus hosts_ask_each(Job *job, const char *command, const GPtrArray *points, bool is_markdown, GError **error);

/* `compare`: one table, or each host's comment. Only a slowdown outranks the failure of another host. */
ExitStatus hosts_compare(Job *job, const GPtrArray *pairs, bool is_markdown, GError **error);

/* `matrix`: splits the grid, and prints it with a column for each host. */
bool hosts_matrix(Job *job, const GPtrArray *points, GError **error);

/* A row's "cells" and "surprises", as `matrix --json` has them. */
typedef json_t *RowDescribe(const Job *job, const Row *row);

/* The worker's side, after job_start(): times the rows that no other node has taken, and no unfinished run has done. */
bool hosts_matrix_work(Job *job, const GPtrArray *points, RowDescribe *describe, GError **error);

/* The same two for a range, which is split by commit. */
bool hosts_fill(Job *job, const char *span, const FillOrder *order, GError **error);
bool hosts_fill_work(Job *job, const FillOrder *order, GError **error);
