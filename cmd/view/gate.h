/* The answer of `compare`: for a terminal, as JSON, or as a pull request's comment. */
#pragma once

#include "core/measure/gate.h"

typedef struct {
    const char *a, *b; /* what to call the two points */
    const char *cure;  /* the command that finds the commit that made something slower; or NULL */
    const Duels *duels;
    const Gate *gate;
    bool is_verbose;
    guint32 seed;
} GateView;

void gate_print(const GateView *view);
void gate_print_json(const GateView *view);

/* Short enough for a comment, however many kernels there are. */
void gate_print_markdown(const GateView *view);
