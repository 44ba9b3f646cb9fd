/* Timing a grid of points: one contest for each kernel case, and the surprises in it. */
#pragma once

#include "core/measure/contest.h"

/* A case at every point of its suite. */
typedef struct {
    Contest *contest;     /* its seats are the grid's; those of the bench's anchor hang on them */
    const Seat *best;     /* NULL if none was timed */
    GPtrArray *surprises; /* of Pair: a target or a level that is slower than a lesser one */
} Row;

/* Called as each row is finished, so that an interrupt loses none. */
typedef void RowDone(const Row *row, void *data);

bool grid_run(Bench *bench, const GPtrArray *points, RowDone *done, void *data, GError **error);
