/* The duels of a comparison, or of a bisect's ends. */
#pragma once

#include "core/measure/duels.h"

#include <jansson.h>

/* A table, then the sentences of duels_notes(). */
void duels_print(const Duels *duels, bool is_verbose);

/* A duel's row of that table: kernel, variant, A, B, ratio, interval and verdict. The caller frees them. */
char **duel_cells(const Duels *duels, const Duel *duel);

json_t *json_of_duels(const Duels *duels, bool is_verbose);

/* What failed, moved, was optimised away or is on one side only. The caller frees them. */
char **duels_notes(const Duels *duels);
