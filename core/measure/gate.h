/* What a comparison means for a change: whether it may pass, and which kernels it adds, removes or breaks.
 *
 * Both ends are normally built from the work tree's kernel files, so that they have the same kernels. Which of those
 * are new is told by the kernel files that the revisions themselves hold. */
#pragma once

#include "core/config/config.h"
#include "core/measure/duels.h"
#include "core/repo/project.h"

typedef enum {
    GATE_PASSES,
    GATE_FAILS,     /* a kernel is slower, or newly broken */
    GATE_UNDECIDED, /* none is, but one may be */
    GATE_EMPTY,     /* nothing could be compared, and nothing runs at B */
} GateVerdict;

typedef struct {
    const Entry *entry;
    Status status;
    const char *detail;
} Breakage;

/* It points into the duels. The lists are empty unless the two points differ in their revision. */
typedef struct {
    GateVerdict verdict;
    char **added, **removed; /* kernels or cases */
    GArray *broken;          /* of Breakage: what fails at B, and either worked at A or is new */
    char **notes;
} Gate;

typedef struct {
    const Project *project;
    const Config *config;
    const GRegex *filter; /* may be NULL */
    const GPtrArray *pairs;
} GateQuestion;

/* Takes out of `duels` those that only show that a kernel is new or gone. */
bool gate_judge(const GateQuestion *question, Duels *duels, Gate *gate, GError **error);
void gate_clear(Gate *gate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gate, gate_clear)
