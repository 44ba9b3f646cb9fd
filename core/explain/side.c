#include "core/explain/side.h"

#include "core/explain/sums.h"
#include "probes/text.h"

/* Starting a process, and handing it its orders, is a little waiting. */
static const double LEAST_WAITING = 0.15;
static const double LEAST_SPOT_SHARE = 0.01, HOLDING_SHARE = 0.8;
enum { LONGEST_INSTRUCTION = 15, MOST_HELPERS = 3 };

/* An instruction of a listing. */
typedef struct {
    const Flow *flow;
    int index;
} Place;

static Place find_place(const Side *side, const Location *location)
{
    Place best = {0};
    uint64_t least = LONGEST_INSTRUCTION;
    for (guint i = 0; i < side->flows->len; i++) {
        const Flow *flow = side->flows->pdata[i];
        bool is_possible = listing_at(flow->listing, 0)->location->module == location->module &&
                           flow_name(flow) == location_frame(location, 0)->function;
        int index = is_possible ? listing_find(flow->listing, location->address) : -1;
        if (index >= 0 && location->address - listing_at(flow->listing, index)->address < least) {
            least = location->address - listing_at(flow->listing, index)->address;
            best = (Place){flow, index};
        }
    }
    return best;
}

static Place place_of(const Side *side, const Location *location)
{
    Place *place = g_hash_table_lookup(side->places, location);
    if (!place) {
        place = g_memdup2((Place[]){find_place(side, location)}, sizeof(Place));
        g_hash_table_insert(side->places, (gpointer)location, place);
    }
    return *place;
}

static Spot *spot_at(Side *side, Place place)
{
    int loop = place.flow->nodes[place.index].loop;
    for (guint i = 0; i < side->spots->len; i++) {
        Spot *spot = side->spots->pdata[i];
        if (spot->flow == place.flow && spot->loop == loop)
            return spot;
    }
    g_ptr_array_add(side->spots, spot_new(place.flow, loop));
    return side->spots->pdata[side->spots->len - 1];
}

/* The nearest loop around a sample; but a function that calls itself is its own loop. NULL if nothing is listed. */
static Spot *find_spot(Side *side, const Stack *stack, Place *leaf)
{
    *leaf = (Place){0};
    int depth = 0;
    for (guint i = stack->locations->len; i > 0 && depth <= MOST_HELPERS; i--) {
        Place place = place_of(side, stack->locations->pdata[i - 1]);
        if (place.flow && place.flow == leaf->flow)
            break;
        *leaf = leaf->flow ? *leaf : place;
        depth += leaf->flow != NULL;
        if (place.flow && place.flow->nodes[place.index].loop != FLOW_NONE)
            return spot_at(side, place);
    }
    return leaf->flow ? spot_at(side, *leaf) : NULL;
}

static int hottest_first(const void *a, const void *b)
{
    double x = (*(Spot *const *)a)->ns, y = (*(Spot *const *)b)->ns;
    return (x < y) - (x > y);
}

Side *side_new(Profile *profile, double ns)
{
    double waiting = profile->waiting < LEAST_WAITING ? 0 : profile->waiting, running_ns = ns * (1 - waiting);
    Side *side = g_new(Side, 1);
    *side = (Side){profile,
                   ns,
                   running_ns * (1 - profile->system) / MAX(profile_sample_count(profile), 1),
                   sums_new(),
                   sums_new(),
                   sums_new(),
                   g_ptr_array_new_with_free_func((GDestroyNotify)spot_free),
                   g_ptr_array_new_with_free_func((GDestroyNotify)flow_free),
                   g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    if (waiting)
        sums_add(side->functions, SIDE_WAITING, ns * waiting);
    if (profile->system)
        sums_add(side->functions, SIDE_SYSTEM, running_ns * profile->system);
    for (guint i = 0; i < profile->listings->len; i++)
        g_ptr_array_add(side->flows, flow_new(profile->listings->pdata[i]));
    for (guint i = 0; i < profile->stacks->len; i++) {
        const Stack *stack = profile->stacks->pdata[i];
        Place leaf;
        Spot *spot = find_spot(side, stack, &leaf);
        if (spot)
            spot_add(spot, leaf.flow, leaf.index, stack->count * side->sample_ns);
    }
    g_ptr_array_sort(side->spots, hottest_first);
    return side;
}

void side_free(Side *side)
{
    GHashTable *tables[] = {side->functions, side->libraries, side->compiled, side->places};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_ptr_array_unref(side->spots);
    g_ptr_array_unref(side->flows);
    profile_free(side->profile);
    g_free(side);
}

/* An inlined function holds a loop if nearly all of the loop's instructions are its own. */
static void name_holders(const Spot *spot, GHashTable *counted)
{
    g_autoptr(GHashTable) sizes = sums_new();
    int size = 0;
    for (int i = 0; i < spot->flow->count; i++) {
        const Location *location = listing_at(spot->flow->listing, i)->location;
        if (spot->flow->nodes[i].loop != spot->loop || !location_own_frame(location)->line)
            continue;
        size++;
        for (guint j = 1; j < location->frames->len; j++)
            sums_add(sizes, location_frame(location, j)->function, 1);
    }
    g_autofree const char **names = text_sorted_keys(sizes);
    for (const char **name = names; *name; name++)
        if (sums_get(sizes, *name) >= HOLDING_SHARE * size)
            g_hash_table_add(counted, g_strdup(*name));
}

static void name_functions(const Side *side, GHashTable *counted, GHashTable *own)
{
    for (guint i = 0; i < side->profile->locations->len; i++) {
        const Frame *frame = location_frame(side->profile->locations->pdata[i], 0);
        g_hash_table_add(counted, g_strdup(frame->function));
        if (!frame->is_library)
            g_hash_table_add(own, g_strdup(frame->function));
    }
    for (guint i = 0; i < side->spots->len; i++)
        if (((Spot *)side->spots->pdata[i])->ns >= LEAST_SPOT_SHARE * side->ns)
            name_holders(side->spots->pdata[i], counted);
}

static const char *owner_of(const Location *location, GHashTable *counted)
{
    for (guint i = location->frames->len; i > 0; i--)
        if (!location_frame(location, i - 1)->is_library &&
            g_hash_table_contains(counted, location_frame(location, i - 1)->function))
            return location_frame(location, i - 1)->function;
    return location_own_frame(location)->function;
}

/* A library's own names for memcpy() and the like are mostly stripped, but the call has one; unless that is of one of
 * the user's `own` functions, which ended in a jump. */
static const char *callee_of(const Side *side, const Location *caller, const Location *callee, GHashTable *own)
{
    const char *name = location_frame(callee, 0)->function;
    Place place = place_of(side, caller);
    const char *called =
        place.flow ? isa_callee(listing_at(place.flow->listing, place.index)->text, place.flow->listing->is_arm) : NULL;
    return called && *name == '[' && !g_hash_table_contains(own, called) ? called : name;
}

static void attribute(Side *side, const Stack *stack, GHashTable *counted, GHashTable *own)
{
    double ns = stack->count * side->sample_ns;
    guint depth = stack_own_depth(stack);
    const Location *location = stack->locations->pdata[depth - 1];
    const char *owner = owner_of(location, counted);
    sums_add(side->functions, owner, ns);
    g_autofree char *call =
        depth < stack->locations->len
            ? g_strconcat(owner, "\n", callee_of(side, location, stack->locations->pdata[depth], own), NULL)
            : NULL;
    if (call)
        sums_add(side->libraries, call, ns);
    Place leaf;
    Spot *spot = find_spot(side, stack, &leaf);
    if (spot)
        spot_credit(spot, owner, ns);
}

static void attribute_all(Side *side, GHashTable *counted, GHashTable *own)
{
    const GPtrArray *stacks = side->profile->stacks;
    for (guint i = 0; i < stacks->len; i++) {
        const Stack *stack = stacks->pdata[i];
        sums_add(side->compiled, location_frame(stack->locations->pdata[stack->locations->len - 1], 0)->function,
                 stack->count * side->sample_ns);
    }
    for (guint i = 0; i < stacks->len; i++)
        attribute(side, stacks->pdata[i], counted, own);
    for (guint i = side->spots->len; i > 0; i--)
        if (((Spot *)side->spots->pdata[i - 1])->ns < LEAST_SPOT_SHARE * side->ns)
            g_ptr_array_remove_index(side->spots, i - 1);
        else
            spot_finish(side->spots->pdata[i - 1]);
}

void sides_attribute(Side *a, Side *b)
{
    g_autoptr(GHashTable) counted = text_set_new(), own = text_set_new();
    name_functions(a, counted, own);
    name_functions(b, counted, own);
    attribute_all(a, counted, own);
    attribute_all(b, counted, own);
}

static void change_clear(Change *change)
{
    g_free(change->name);
    g_free(change->detail);
}

static int most_added_first(const void *a, const void *b)
{
    const Change *x = a, *y = b;
    return (x->b_ns - x->a_ns < y->b_ns - y->a_ns) - (x->b_ns - x->a_ns > y->b_ns - y->a_ns);
}

GArray *changes_new(GHashTable *a, GHashTable *b)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    g_array_set_clear_func(changes, (GDestroyNotify)change_clear);
    for (int is_b = 0; is_b < 2; is_b++) {
        g_autofree const char **names = text_sorted_keys(is_b ? b : a);
        for (const char **name = names; *name; name++) {
            const char *end = strrchr(*name, '\n');
            if (is_b && g_hash_table_contains(a, *name))
                continue;
            Change change = {end ? g_strndup(*name, end - *name) : g_strdup(*name), end ? g_strdup(end + 1) : NULL,
                             sums_get(a, *name), sums_get(b, *name)};
            g_array_append_val(changes, change);
        }
    }
    g_array_sort(changes, most_added_first);
    return changes;
}
