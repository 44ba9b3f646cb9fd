/* A series while its timings come in. For this folder alone. */
#pragma once

#include "core/attribute/history.h"

typedef struct {
    HistorySeries *series;
    GArray *traces, *duels;
    guint latest_place; /* 1 more than that of `series->latest`; 0 if it has none */
    bool is_asked_for;  /* it is more than something that a search tried */
    bool has_worked;
} Intake;

/* The series stays the caller's. */
Intake *intake_new(HistorySeries *series);
void intake_free(Intake *intake);

/* Makes `timing` the series' `latest`, unless that has a better claim. */
void intake_note_latest(Intake *intake, const ArchiveTiming *timing, guint place);

/* What fails before its cases are known is stored under the kernel's name, or a command suite's as `run` or `build`.
 * Gives such failures to the cases that other commits have, in place of a series that would fail for ever. */
void intakes_share_failures(const GPtrArray *intakes);
