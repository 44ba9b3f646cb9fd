/* A range that has been filled in, as the store now has it, in text or JSON. */
#pragma once

#include "cmd/job.h"
#include "core/measure/fill.h"

/* Fails, after printing, if no cell has a time. */
bool fill_print(const Job *job, const char *span, const FillOrder *order, const Fill *fill, GError **error);

/* For --dry-run. */
bool fill_print_plan(const Job *job, const char *span, const FillOrder *order, GError **error);
