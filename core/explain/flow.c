#include "core/explain/flow.h"

enum { LONGEST_WAY_TO_TRAP = 24 };

/* Numbers in a depth-first walk: a node lies under another if its own are between that one's. */
typedef struct {
    int entered, left;
    GArray *sources; /* of the edges to it */
    int loop_size;   /* of the smallest loop found around it */
    int mark;
} Visit;

typedef struct {
    Flow *flow;
    Visit *visits;
    GArray *cases; /* the nodes that only a table of jumps leads to */
    int clock;
} Walk;

static bool has(const Flow *flow, int index, Trait trait)
{
    return traits_have(flow->nodes[index].traits, trait);
}

static bool falls_through(const Flow *flow, int index)
{
    return index + 1 < flow->count && !has(flow, index, TRAIT_JUMP) && !has(flow, index, TRAIT_RETURN) &&
           !has(flow, index, TRAIT_TRAP) && !strstr(listing_at(flow->listing, index)->text, "__stack_chk_fail");
}

static void read_nodes(Flow *flow)
{
    const Listing *listing = flow->listing;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < flow->count; i++)
        g_hash_table_insert(places, (gpointer)listing_at(listing, i)->address, GINT_TO_POINTER(i + 1));
    for (int i = 0; i < flow->count; i++) {
        const Instruction *one = listing_at(listing, i);
        const char *callee = isa_callee(one->text, listing->is_arm);
        FlowNode *node = &flow->nodes[i];
        *node = (FlowNode){isa_traits(one->text, listing->is_arm), FLOW_NONE, FLOW_NONE, FLOW_NONE};
        if (one->target && !has(flow, i, TRAIT_CALL))
            node->target = GPOINTER_TO_INT(g_hash_table_lookup(places, (gpointer)one->target)) - 1;
        /* Nothing follows a call that the compiler knows not to return. */
        if (i + 1 == flow->count && callee && has(flow, i, TRAIT_CALL) && !strstr(callee, "__stack_chk_fail") &&
            !strstr(callee, "_Unwind_Resume"))
            node->traits |= 1U << TRAIT_TRAP;
        flow->is_leaf &= has(flow, i, TRAIT_TRAP) || (!callee && !has(flow, i, TRAIT_CALL));
        if (has(flow, i, TRAIT_TRAP) || !g_strcmp0(callee, "ph_batch"))
            node->traits &= ~(1U << TRAIT_CALL);
        flow->is_harness |= !g_strcmp0(callee, "ph_batch");
    }
}

/* The trap that `index` leads to with no choice on the way, or FLOW_NONE. */
static int find_trap(const Flow *flow, int index)
{
    for (int steps = 0; index != FLOW_NONE && index < flow->count && steps < LONGEST_WAY_TO_TRAP; steps++) {
        if (has(flow, index, TRAIT_TRAP))
            return index;
        if (has(flow, index, TRAIT_BRANCH))
            break;
        index = falls_through(flow, index) ? index + 1 : flow->nodes[index].target;
    }
    return FLOW_NONE;
}

static bool follows_comparison(const Flow *flow, int branch)
{
    int index = branch;
    while (index > 0 && !has(flow, index, TRAIT_FLAGS) && falls_through(flow, index - 1))
        index--;
    return has(flow, index, TRAIT_COMPARE) && !strchr(listing_at(flow->listing, branch)->text, ' ');
}

static void mark_checks(Flow *flow)
{
    for (int i = 0; i < flow->count; i++) {
        if (!has(flow, i, TRAIT_BRANCH))
            continue;
        flow->nodes[i].trap = MAX(find_trap(flow, flow->nodes[i].target), find_trap(flow, i + 1));
        if (flow->nodes[i].trap != FLOW_NONE)
            flow->nodes[i].traits |= 1U << TRAIT_CHECK | (unsigned)follows_comparison(flow, i) << TRAIT_BOUND;
    }
}

static GArray *find_cases(const Flow *flow)
{
    g_autofree bool *is_target = g_new0(bool, flow->count);
    for (int i = 0; i < flow->count; i++)
        if (flow->nodes[i].target != FLOW_NONE)
            is_target[flow->nodes[i].target] = true;
    GArray *cases = g_array_new(FALSE, FALSE, sizeof(int));
    bool is_reached = true;
    for (int i = 0; i < flow->count; i++) {
        is_reached |= is_target[i];
        if (!is_reached && has(flow, i, TRAIT_PADDING))
            continue;
        if (!is_reached)
            g_array_append_val(cases, i);
        is_reached = falls_through(flow, i);
    }
    return cases;
}

static void visit(Walk *walk, int from, int index)
{
    const Flow *flow = walk->flow;
    Visit *own = &walk->visits[index];
    if (from != FLOW_NONE)
        g_array_append_val(own->sources, from);
    if (own->entered)
        return;
    own->entered = ++walk->clock;
    if (falls_through(flow, index))
        visit(walk, index, index + 1);
    if (flow->nodes[index].target != FLOW_NONE)
        visit(walk, index, flow->nodes[index].target);
    bool is_switch = has(flow, index, TRAIT_JUMP) && !listing_at(flow->listing, index)->target;
    for (guint i = 0; is_switch && i < walk->cases->len; i++)
        visit(walk, index, g_array_index(walk->cases, int, i));
    own->left = ++walk->clock;
}

/* A loop is its head, and all that lies under the head and leads back to it. */
static void find_loop(Walk *walk, int head)
{
    const Visit *top = &walk->visits[head];
    g_autoptr(GArray) body = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_val(body, head);
    walk->visits[head].mark = head;
    for (guint done = 0; done < body->len; done++) {
        const GArray *sources = walk->visits[g_array_index(body, int, done)].sources;
        for (guint i = 0; i < sources->len; i++) {
            Visit *source = &walk->visits[g_array_index(sources, int, i)];
            if (source->mark != head && source->entered > top->entered && source->left < top->left) {
                source->mark = head;
                g_array_append_val(body, g_array_index(sources, int, i));
            }
        }
    }
    for (guint i = 0; body->len > 1 && i < body->len; i++) {
        int member = g_array_index(body, int, i);
        if ((int)body->len < walk->visits[member].loop_size) {
            walk->visits[member].loop_size = (int)body->len;
            walk->flow->nodes[member].loop = head;
        }
    }
    walk->flow->has_loop |= body->len > 1;
}

static void find_loops(Flow *flow)
{
    g_autofree Visit *visits = g_new0(Visit, flow->count);
    g_autoptr(GArray) cases = find_cases(flow);
    Walk walk = {flow, visits, cases, 0};
    for (int i = 0; i < flow->count; i++)
        visits[i] = (Visit){0, 0, g_array_new(FALSE, FALSE, sizeof(int)), G_MAXINT, FLOW_NONE};
    visit(&walk, FLOW_NONE, 0);
    for (int i = 0; i < flow->count; i++)
        find_loop(&walk, i);
    for (int i = 0; i < flow->count; i++)
        g_array_unref(visits[i].sources);
}

Flow *flow_new(const Listing *listing)
{
    Flow *flow = g_new(Flow, 1);
    *flow =
        (Flow){listing, (int)listing->instructions->len, g_new(FlowNode, listing->instructions->len), .is_leaf = true};
    read_nodes(flow);
    mark_checks(flow);
    find_loops(flow);
    return flow;
}

void flow_free(Flow *flow)
{
    g_free(flow->nodes);
    g_free(flow);
}

const char *flow_name(const Flow *flow)
{
    return location_frame(listing_at(flow->listing, 0)->location, 0)->function;
}
