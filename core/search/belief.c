#include "core/search/hunt.h"

#include <math.h>

/* Weighing reads a commit's files, so on a long history it waits until the readings have narrowed the field. */
enum { MOST_WEIGHED_AT_ONCE = 5000, MOST_BROKEN_TRIED = 24, MOST_REPEATS = 2, MOST_PROBES_AT_ONCE = 7 };
static const double WEIGHT_UNKNOWN = 0.1, WEIGHT_WIDE = 0.05, LEAST_BITS = 0.02;

double hunt_explained(const Hunt *hunt, guint step)
{
    double level = 0;
    for (guint i = 0; i < hunt->trail->shifts->len; i++) {
        const Shift *shift = hunt->trail->shifts->pdata[i];
        level += shift->affected[step] * shift->size;
    }
    return level;
}

double hunt_unexplained(const Hunt *hunt, guint step)
{
    return hunt->nodes[step].level - hunt_explained(hunt, step);
}

bool hunt_is_broken(const Hunt *hunt, guint step)
{
    const Node *node = &hunt->nodes[step];
    return node->is_broken || (!node->entry && hunt->nodes[node->like].is_broken);
}

static guint read_at(const Hunt *hunt, guint index)
{
    return g_array_index(hunt->read, guint, index);
}

static double height(const Hunt *hunt, guint step)
{
    return hunt->sign * hunt_unexplained(hunt, step);
}

static bool is_between(const Hunt *hunt, guint step, double low, double high)
{
    double margin = 3.5 * hunt->nodes[step].error + 0.1 * (high - low);
    return height(hunt, step) > low + margin && height(hunt, step) < high - margin - 2 * hunt->nodes[hunt->last].error;
}

guint belief_count_between(const Hunt *hunt)
{
    guint count = 0;
    for (guint i = 0; i < hunt->read->len; i++)
        count += is_between(hunt, read_at(hunt, i), 0, height(hunt, hunt->last));
    return count;
}

void belief_aim(Hunt *hunt)
{
    hunt->sign = copysign(1, hunt_unexplained(hunt, hunt->last));
    double top = height(hunt, hunt->last);
    g_autofree double *heights = g_new0(double, hunt->read->len + 2);
    size_t count = 1;
    for (guint i = 0; i < hunt->read->len; i++) {
        hunt->nodes[read_at(hunt, i)].repeats = 0;
        if (is_between(hunt, read_at(hunt, i), 0, top))
            heights[count++] = height(hunt, read_at(hunt, i));
    }
    heights[count++] = top;
    sort_values(heights, count);
    hunt->low = hunt->high = 0;
    for (size_t i = 1; i < count; i++)
        if (heights[i] - heights[i - 1] > hunt->high - hunt->low) {
            hunt->low = heights[i - 1];
            hunt->high = heights[i];
        }
}

static void narrow(Hunt *hunt)
{
    for (guint i = 0; i < hunt->read->len; i++) {
        double middle = height(hunt, read_at(hunt, i));
        if (is_between(hunt, read_at(hunt, i), hunt->low, hunt->high))
            *(middle - hunt->low > hunt->high - middle ? &hunt->high : &hunt->low) = middle;
    }
}

/* The log of how much likelier a reading is if the hunted step is among its ancestors. Student's tails, and a least
 * error, bound what one reading can say, so that a bad one is outvoted. */
static double evidence_of(const Hunt *hunt, guint step)
{
    double scale = MAX(hunt->nodes[step].error, (hunt->high - hunt->low) / 10);
    double at = CLAMP(height(hunt, step), hunt->low, hunt->high);
    return 3 * (log1p(pow((at - hunt->low) / scale, 2) / 5) - log1p(pow((at - hunt->high) / scale, 2) / 5));
}

static void set_likelihoods(const Hunt *hunt)
{
    double *values = hunt->chances, most = -INFINITY;
    memset(values, 0, hunt->space->count * sizeof *values);
    for (guint i = 0; i < hunt->read->len; i++) {
        guint step = read_at(hunt, i);
        double evidence = evidence_of(hunt, step);
        for (guint j = 1; j <= step; j++)
            values[j] += hunt->nodes[step].ancestors[j] * evidence;
    }
    for (guint i = 1; i <= hunt->last; i++)
        most = MAX(most, values[i]);
    for (guint i = 1; i <= hunt->last; i++)
        values[i] = exp(values[i] - most);
}

static bool is_worth_weighing(const Hunt *hunt, guint step, bool is_all)
{
    return !hunt->nodes[step].is_weighed && (is_all || hunt->chances[step] > 0.01);
}

static bool weigh(Hunt *hunt, GError **error)
{
    /* Weighing takes about this long a step, which may be less than the builds that it saves. */
    const double WEIGHING_S = 50e-6;
    bool is_all = hunt->last <= MOST_WEIGHED_AT_ONCE || hunt->last * WEIGHING_S < hunt->build_s;
    guint count = 0;
    for (guint i = 1; i <= hunt->last; i++)
        count += is_worth_weighing(hunt, i, is_all);
    for (guint i = 1; i <= hunt->last && (is_all || count <= MOST_WEIGHED_AT_ONCE); i++) {
        Node *node = &hunt->nodes[i];
        if (!is_worth_weighing(hunt, i, is_all))
            continue;
        node->is_weighed = true;
        node->weight = 1;
        if (hunt->space->ops->weigh && !hunt->space->ops->weigh(hunt->space, i, &node->weight, error))
            return false;
        guint parent_count;
        const guint *parents = hunt->space->ops->parents(hunt->space, i, &parent_count);
        if (parent_count == 1 && node->weight <= WEIGHT_UNTOUCHED)
            node->like = hunt->nodes[parents[0]].like;
    }
    return true;
}

bool belief_update(Hunt *hunt, GError **error)
{
    narrow(hunt);
    set_likelihoods(hunt);
    if (!weigh(hunt, error))
        return false;
    double total = G_MINDOUBLE;
    for (guint i = 1; i <= hunt->last; i++) {
        const Node *node = &hunt->nodes[i];
        double weight =
            node->is_weighed ? MAX(node->weight, hunt->is_wide ? WEIGHT_WIDE : WEIGHT_UNTOUCHED) : WEIGHT_UNKNOWN;
        total += hunt->chances[i] *= weight * node->doubt;
    }
    for (guint i = 1; i <= hunt->last; i++)
        hunt->chances[i] /= total;
    return true;
}

guint belief_favourite(const Hunt *hunt)
{
    guint best = hunt->last;
    for (guint i = 1; i < hunt->last; i++)
        if (hunt->chances[i] > hunt->chances[best])
            best = i;
    return best;
}

static double bits(double chance)
{
    return chance > 0 ? -chance * log2(chance) : 0;
}

guint belief_candidates(const Hunt *hunt)
{
    double entropy = 0;
    for (guint i = 1; i <= hunt->last; i++)
        entropy += bits(hunt->chances[i]);
    return (guint)lround(exp2(entropy));
}

/* The chance that each step reads high. Exact along the main line; within a branch that merges it, an upper bound. */
static double *chances_of_high(const Hunt *hunt)
{
    double *high = g_new0(double, hunt->space->count), so_far = 0;
    for (guint i = 1; i <= hunt->last; i++) {
        guint count;
        const guint *parents = hunt->space->ops->parents(hunt->space, i, &count);
        so_far += high[i] = hunt->chances[i];
        for (guint j = 0; j < count; j++)
            high[i] += high[parents[j]];
        high[i] = MIN(high[i], so_far);
    }
    return high;
}

/* Breakage comes in runs, so the risk fades with the distance from a step that is known to be broken. */
double *belief_chances_of_working(const Hunt *hunt)
{
    double *working = g_new(double, hunt->space->count);
    g_autofree double *from_left = g_new(double, hunt->space->count);
    double distance = INFINITY;
    for (guint i = 0; i <= hunt->last; i++) {
        const Node *node = &hunt->nodes[i];
        from_left[i] = distance = node->is_broken ? 0 : node->has_level ? INFINITY : distance + (node->like == i);
    }
    for (guint i = hunt->last + 1; i-- > 0;) {
        const Node *node = &hunt->nodes[i];
        distance = node->is_broken ? 0 : node->has_level ? INFINITY : distance + (node->like == i);
        bool is_enclosed = isfinite(distance) && isfinite(from_left[i]);
        working[i] = hunt_is_broken(hunt, i) ? 0
                     : is_enclosed           ? (hunt->broken_count < MOST_BROKEN_TRIED) * 0.1
                                             : 1 - 0.7 / (1 + MIN(distance, from_left[i]) / 4);
    }
    return working;
}

/* What a reading would tell besides those already chosen, whose chances of reading high are `cuts`. */
static double bits_gained(double high, const GArray *cuts)
{
    double below = 0, above = 1;
    for (guint i = 0; i < cuts->len; i++) {
        double cut = g_array_index(cuts, double, i);
        if (cut <= high)
            below = MAX(below, cut);
        else
            above = MIN(above, cut);
    }
    return bits(high - below) + bits(above - high) - bits(above - below);
}

static bool is_built(const Node *node)
{
    return node->entry || node->was_built;
}

/* Bits a second. A step that has been read is read again only where the readings leave it in real doubt. */
static double worth(const Hunt *hunt, guint step, const double *high, const GArray *cuts)
{
    const Node *node = &hunt->nodes[step];
    double gained = bits_gained(high[step], cuts);
    bool adds_nothing = node->like != step && high[step] - high[node->like] < 0.05;
    if (node->has_level ? node->repeats >= MOST_REPEATS || gained < 0.3 : adds_nothing || gained < LEAST_BITS)
        return 0;
    return gained / (hunt->measure_s + (is_built(node) ? 0 : hunt->build_s));
}

GArray *belief_choose_probes(const Hunt *hunt)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree double *high = chances_of_high(hunt), *working = belief_chances_of_working(hunt);
    /* CPUs that one build would leave idle can build other probes for nothing. */
    long wanted = hunt->build_s > hunt->measure_s ? lround(hunt->bench->lab->width / hunt->build_width) : 1;
    while (steps->len < CLAMP(wanted, 1, MOST_PROBES_AT_ONCE)) {
        guint best = 0;
        double most = 0;
        for (guint i = 1; i < hunt->last; i++) {
            double own =
                working[i] && high[i] > 1e-4 && high[i] < 1 - 1e-4 ? working[i] * worth(hunt, i, high, cuts) : 0;
            if (own > most) {
                most = own;
                best = i;
            }
        }
        if (!best)
            break;
        g_array_append_val(steps, best);
        g_array_append_val(cuts, high[best]);
        if (is_built(&hunt->nodes[best]))
            break;
    }
    return steps;
}
