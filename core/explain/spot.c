#include "core/explain/spot.h"

#include "core/explain/sums.h"

#include <stdlib.h>

enum { SKID = 2, NEAR = 16, SMALL = 48, REGISTERS = 64 };
static const double LEAST_HELPER_SHARE = 0.01;

Spot *spot_new(const Flow *flow, int loop)
{
    Spot *spot = g_new(Spot, 1);
    *spot = (Spot){.flow = flow,
                   .loop = loop,
                   .helpers = g_ptr_array_new(),
                   .steps = g_array_new(FALSE, FALSE, sizeof(Step)),
                   .heats = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                   .owners = sums_new()};
    spot_add(spot, flow, 0, 0);
    return spot;
}

void spot_free(Spot *spot)
{
    g_ptr_array_unref(spot->helpers);
    g_array_unref(spot->steps);
    g_hash_table_unref(spot->heats);
    g_hash_table_unref(spot->owners);
    g_free(spot);
}

void spot_add(Spot *spot, const Flow *flow, int index, double ns)
{
    double *heats = g_hash_table_lookup(spot->heats, flow);
    if (!heats)
        g_hash_table_insert(spot->heats, (gpointer)flow, heats = g_new0(double, flow->count));
    if (flow != spot->flow && !g_ptr_array_find(spot->helpers, flow, NULL))
        g_ptr_array_add(spot->helpers, (gpointer)flow);
    heats[index] += ns;
    spot->ns += ns;
}

void spot_credit(Spot *spot, const char *function, double ns)
{
    sums_add(spot->owners, function, ns);
}

static bool is_near_sample(const GArray *steps, int index)
{
    for (int i = MAX(index - NEAR, 0); i <= index + NEAR && i < (int)steps->len; i++)
        if (g_array_index(steps, Step, i).share > 0)
            return true;
    return false;
}

/* False, with none added, if they have next to no time. */
static bool add_steps(Spot *spot, const Flow *flow, int loop)
{
    const double *heats = g_hash_table_lookup(spot->heats, flow);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Step));
    double share = 0;
    for (int i = 0; i < flow->count; i++) {
        Step step = {flow, i, listing_at(flow->listing, i), flow->nodes[i].traits, heats[i] / spot->ns};
        share += step.share;
        if (flow->nodes[i].loop == loop && (step.share > 0 || !traits_have(step.traits, TRAIT_PADDING)))
            g_array_append_val(all, step);
    }
    if (flow != spot->flow && share < LEAST_HELPER_SHARE)
        return false;
    for (guint i = 0; i < all->len; i++)
        if (all->len <= SMALL || is_near_sample(all, (int)i))
            g_array_append_val(spot->steps, g_array_index(all, Step, i));
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(flow_name(*(Flow *const *)a), flow_name(*(Flow *const *)b));
}

void spot_finish(Spot *spot)
{
    spot->function = sums_top(spot->owners);
    add_steps(spot, spot->flow, spot->loop);
    g_ptr_array_sort(spot->helpers, by_name);
    for (guint i = 0; i < spot->helpers->len; i++)
        if (!add_steps(spot, spot->helpers->pdata[i], FLOW_NONE))
            g_ptr_array_remove_index(spot->helpers, i--);
    for (guint i = 0; i < spot->steps->len; i++) {
        const Step *step = spot_step(spot, i);
        for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
            spot->counts[trait] += traits_have(step->traits, trait);
        if (traits_have(step->traits, TRAIT_VECTOR))
            spot->vector_bytes =
                MAX(spot->vector_bytes, isa_vector_bytes(step->instruction->text, step->flow->listing->is_arm));
    }
}

const Step *spot_step(const Spot *spot, guint index)
{
    return &g_array_index(spot->steps, Step, index);
}

const Step *spot_find(const Spot *spot, Trait trait)
{
    const Step *best = NULL;
    double most = -1;
    for (guint i = 0; i < spot->steps->len; i++) {
        double share = 0;
        for (guint j = i; j <= i + SKID && j < spot->steps->len; j++)
            share += spot_step(spot, j)->share;
        if (traits_have(spot_step(spot, i)->traits, trait) && share > most) {
            most = share;
            best = spot_step(spot, i);
        }
    }
    return best;
}

double spot_heat(const Spot *spot, Trait trait)
{
    double share = 0;
    for (guint i = 0, end = 0; i < spot->steps->len; i++) {
        end = traits_have(spot_step(spot, i)->traits, trait) ? i + SKID + 1 : end;
        share += i < end ? spot_step(spot, i)->share : 0;
    }
    return share;
}

int spot_decisions(const Spot *spot)
{
    return MAX(spot->counts[TRAIT_BRANCH] - spot->counts[TRAIT_CHECK] - (spot->loop != FLOW_NONE), 0);
}

/* Each register counts the most such steps that its value has come through. Only a carried chain keeps growing. */
bool spot_carries(const Spot *spot, Trait trait)
{
    enum { TURNS = 4 };
    int depths[REGISTERS] = {0}, sums[TURNS] = {0};
    for (int turn = 0; spot->loop != FLOW_NONE && turn < TURNS; turn++) {
        for (guint i = 0; i < spot->steps->len && spot_step(spot, i)->flow == spot->flow; i++) {
            const Step *step = spot_step(spot, i);
            Operands operands = isa_operands(step->instruction->text, spot->flow->listing->is_arm);
            int depth = 0;
            for (int number = 0; number < REGISTERS; number++)
                depth = operands.read >> number & 1 ? MAX(depth, depths[number]) : depth;
            if (operands.written >= 0)
                depths[operands.written] = depth + traits_have(step->traits, trait);
        }
        for (int number = 0; number < REGISTERS; number++)
            sums[turn] += depths[number];
    }
    return sums[TURNS - 1] > sums[TURNS - 2];
}

static int stride_of(const Spot *spot, const Address *address)
{
    int stride = 0;
    for (guint i = 0; i < spot->steps->len; i++) {
        int number, step = isa_step(spot_step(spot, i)->instruction->text, spot->flow->listing->is_arm, &number);
        stride += number < 0 ? 0 : step * ((number == address->base) + (number == address->index) * address->scale);
    }
    return stride;
}

static bool is_loaded_astride(const Spot *spot, const Address *stored, int bytes, int stride)
{
    bool is_arm = spot->flow->listing->is_arm;
    for (guint i = 0; i < spot->steps->len; i++) {
        const Step *step = spot_step(spot, i);
        if (!traits_have(step->traits, TRAIT_MEMORY) || traits_have(step->traits, TRAIT_STORE) ||
            isa_vector_bytes(step->instruction->text, is_arm) != bytes)
            continue;
        Address loaded = isa_address(step->instruction->text, is_arm);
        if (loaded.base == stored->base && loaded.index == stored->index &&
            abs(loaded.offset - stored->offset) <= abs(stride))
            return true;
    }
    return false;
}

const Step *spot_find_overlap(const Spot *spot, int *stride)
{
    bool is_arm = spot->flow->listing->is_arm;
    for (guint i = 0; spot->loop != FLOW_NONE && i < spot->steps->len; i++) {
        const Step *step = spot_step(spot, i);
        if (!traits_have(step->traits, TRAIT_STORE))
            continue;
        int bytes = isa_vector_bytes(step->instruction->text, is_arm);
        Address address = isa_address(step->instruction->text, is_arm);
        *stride = stride_of(spot, &address);
        if (*stride && abs(*stride) < bytes && bytes != ISA_SCALABLE &&
            is_loaded_astride(spot, &address, bytes, *stride))
            return step;
    }
    return NULL;
}

static char *operations_of(const Spot *spot)
{
    GString *all = g_string_new(NULL);
    for (int i = 0; i < spot->flow->count; i++) {
        const char *text = listing_at(spot->flow->listing, i)->text;
        const FlowNode *node = &spot->flow->nodes[i];
        if (node->loop == spot->loop && !traits_have(node->traits, TRAIT_PADDING))
            g_string_append_printf(all, "%.*s %d;", (int)strcspn(text, " "), text,
                                   isa_vector_bytes(text, spot->flow->listing->is_arm));
    }
    for (guint i = 0; i < spot->helpers->len; i++)
        g_string_append_printf(all, "%d;", ((Flow *)spot->helpers->pdata[i])->count);
    return g_string_free(all, FALSE);
}

bool spot_is_like(const Spot *a, const Spot *b)
{
    g_autofree char *x = operations_of(a), *y = operations_of(b);
    return g_str_equal(x, y);
}

static const Frame *find_frame(const Step *step, const char *function)
{
    const Location *location = step->instruction->location;
    for (guint i = 0; i < location->frames->len; i++)
        if (g_str_equal(location_frame(location, i)->function, function))
            return location_frame(location, i);
    return NULL;
}

bool spot_has_line(const Spot *spot, const char *function, int line)
{
    for (guint i = 0; i < spot->steps->len; i++) {
        const Frame *frame = find_frame(spot_step(spot, i), function);
        if (frame && (!line || frame->line == line))
            return true;
    }
    return false;
}

bool spot_has_function(const Spot *spot, const char *function)
{
    return spot_has_line(spot, function, 0);
}

Frame spot_place(const Spot *spot)
{
    Frame best = {.function = spot->function};
    double most = -1;
    for (guint i = 0; i < spot->steps->len; i++) {
        const Step *step = spot_step(spot, i);
        const Frame *frame = find_frame(step, spot->function);
        if (frame && frame->line && step->share > most) {
            most = step->share;
            best = *frame;
        }
    }
    return best;
}

const Frame *location_own_frame(const Location *location)
{
    for (guint i = location->frames->len; i > 0; i--)
        if (!location_frame(location, i - 1)->is_library)
            return location_frame(location, i - 1);
    return location_frame(location, location->frames->len - 1);
}

guint stack_own_depth(const Stack *stack)
{
    for (guint i = stack->locations->len; i > 0; i--)
        if (!location_own_frame(stack->locations->pdata[i - 1])->is_library)
            return i;
    return stack->locations->len;
}
