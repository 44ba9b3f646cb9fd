/* A History for a terminal, and as JSON. */
#pragma once

#include "core/attribute/history.h"

#include <jansson.h>

void history_print(const History *history);
void history_print_json(const History *history);

/* Each returns a new reference. */
json_t *json_of_step(const History *history, const HistoryStep *step);
json_t *json_of_switch(const History *history, const HistorySwitch *change);

/* The series' longest line of commits in at most `width` blocks, and a bar before each switch. The caller frees it. */
char *sparkline_of(const HistorySeries *series, guint width);
