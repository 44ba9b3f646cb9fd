/* The control flow of one function: its loops, and the branches that are checks. */
#pragma once

#include "core/explain/isa.h"
#include "probes/profile/profile.h"

enum { FLOW_NONE = -1 };

typedef struct {
    unsigned traits;
    int target; /* the index that it jumps to, or FLOW_NONE */
    int loop;   /* the index of the head of the innermost loop around it, or FLOW_NONE */
    int trap;   /* the index of the trap that a check leads to */
} FlowNode;

typedef struct {
    const Listing *listing;
    int count;
    FlowNode *nodes; /* one for each instruction */
    bool has_loop;
    bool is_leaf;    /* it calls nothing that returns */
    bool is_harness; /* PH_LOOP is in it */
} Flow;

/* The listing must outlive it. */
Flow *flow_new(const Listing *listing);
void flow_free(Flow *flow);

/* The function's name. */
const char *flow_name(const Flow *flow);
