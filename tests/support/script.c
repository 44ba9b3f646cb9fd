#include "tests/support/script.h"

#include <math.h>
#include <stddef.h>

static const double READING_S = 0.0025, BUILD_S = 0.3, BURST_S = 0.1, TIME_OUT_S = 1, BASE_NS = 1000;

typedef struct {
    guint step;
    guint64 code;
    double level;
} Program;

static Script *script_of(const Space *space)
{
    return (Script *)((const char *)space - offsetof(Script, space));
}

/* SplitMix64. */
static guint64 mix(guint64 x)
{
    x += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

/* Uniform, with a mean of 0 and a standard deviation of 1. */
static double scatter(guint64 code, int number)
{
    return (ldexp((double)mix(code + (guint64)number), -64) - 0.5) * sqrt(12);
}

/* Bailey's polar method, scaled to a standard deviation of 1. */
static double student(GRand *random)
{
    double x, square;
    do {
        x = g_rand_double_range(random, -1, 1);
        square = x * x + pow(g_rand_double_range(random, -1, 1), 2);
    } while (square > 1 || !square);
    return x * sqrt((pow(square, -2.0 / 3) - 1) / square);
}

static Program program_of(const Script *script, guint step, bool is_probe)
{
    Program program = {step, mix(script->seed), 0};
    g_autofree guint8 *ancestors = space_ancestors(&script->space, step);
    for (guint i = 0; i <= step; i++) {
        const Step *own = &script->steps[i];
        if (ancestors[i] && (own->is_edit || own->change) && !(is_probe && own->is_hidden)) {
            program.code = mix(program.code + i);
            program.level += own->change;
        }
    }
    return program;
}

double script_level(const Script *script, guint step)
{
    return program_of(script, step, false).level;
}

static Entry *build(Script *script, const Order *order)
{
    Program program = program_of(script, (guint)g_ascii_strtoull(order->point->revision, NULL, 10), order->is_probe);
    Entry *entry = entry_new(order->point, "kernel");
    g_ptr_array_add(script->entries, entry);
    entry->handle = g_memdup2(&program, sizeof program);
    entry->cc_version = entry->target_meaning = "";
    entry->run_s = READING_S;
    Status status = script->steps[program.step].status;
    if (status != STATUS_BUILD_FAILED)
        g_snprintf(entry->identity.hex, sizeof entry->identity.hex, "%" G_GINT64_MODIFIER "x", program.code);
    if (status != STATUS_OK)
        entry_fail(entry, status, "as scripted");
    else if (program.level > script->time_out_level) {
        entry_fail(entry, STATUS_TIMED_OUT, "as scripted");
        script->lab.timing_s += entry->run_s = TIME_OUT_S;
    }
    script->lab.builds += g_hash_table_add(script->programs, g_memdup2(&program.code, sizeof program.code));
    return entry;
}

static bool prepare(Lab *lab, const Order *orders, size_t count, GError **error G_GNUC_UNUSED)
{
    int before = lab->builds;
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(orders[i].entries, build((Script *)lab, &orders[i]));
    lab->building_s += BUILD_S * ceil((double)(lab->builds - before) / lab->width);
    return true;
}

static double layout_effect(const Script *script, const Program *program, int layout)
{
    double effect = scatter(program->code, layout % LAB_CYCLE) + scatter(program->code, LAB_CYCLE + layout) / 4;
    for (int offset = 0; offset < LAB_CYCLE; offset++)
        effect -= scatter(program->code, offset) / LAB_CYCLE;
    return script->noise.layouts * effect;
}

static double machine_effect(Script *script)
{
    const Noise *noise = &script->noise;
    double now_s = script->lab.building_s + script->lab.timing_s;
    while (noise->bursts_per_s && now_s >= script->burst_until_s) {
        script->burst_from_s = script->burst_until_s - log1p(-g_rand_double(script->random)) / noise->bursts_per_s;
        script->burst_until_s = script->burst_from_s - log1p(-g_rand_double(script->random)) * BURST_S;
    }
    bool is_burst = noise->bursts_per_s && now_s >= script->burst_from_s;
    return noise->spread * student(script->random) + (is_burst ? log1p(g_rand_double(script->random) / 2) : 0) +
           (noise->drift_s ? G_LN2 / 2 * sin(2 * G_PI * now_s / noise->drift_s + script->seed) : 0);
}

static Reading read_entry(Script *script, Entry *entry, int layout, double offset)
{
    const Program *program = entry->handle;
    script->lab.timing_s += READING_S;
    if (script->steps[program->step].crashes_late)
        entry_fail(entry, STATUS_CRASHED, "as scripted");
    double level = program->level + offset + layout_effect(script, program, layout) + machine_effect(script);
    return (Reading){entry->status == STATUS_OK ? BASE_NS * exp(level) : NAN, 1, layout};
}

static bool play(Lab *lab, Entry *const *entries, size_t count, const int *layouts, size_t rounds, Reading *readings,
                 GError **error G_GNUC_UNUSED)
{
    Script *script = (Script *)lab;
    bool is_bad = script->last_player != entries[count - 1] && ++script->contests == script->noise.bad_contest;
    script->last_player = entries[count - 1];
    for (size_t round = 0; round < rounds; round++) {
        size_t first = (size_t)g_rand_int_range(script->random, 0, (gint32)count);
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (first + turn) % count;
            readings[round * count + i] =
                read_entry(script, entries[i], layouts[round], is_bad && i == count - 1 ? script->noise.bad_size : 0);
        }
    }
    script->rounds += (int)rounds;
    return true;
}

static char *step_name(const Space *space G_GNUC_UNUSED, guint step)
{
    return g_strdup_printf("%u", step);
}

static Point *step_point(const Space *space, guint step)
{
    Point *point = point_new();
    for (Axis axis = AXIS_SUITE; axis < AXIS_ENV; axis++)
        point_set(point_axis(point, axis), axis == AXIS_FLAGS || axis == AXIS_TARGET ? "" : axis_name(axis));
    point->revision = step_name(space, step);
    return point;
}

static const guint *step_parents(const Space *space, guint step, guint *count)
{
    *count = script_of(space)->steps[step].parent_count;
    return script_of(space)->steps[step].parents;
}

static bool step_is_outside(const Space *space, guint step)
{
    return script_of(space)->steps[step].is_outside;
}

static bool step_weigh(Space *space, guint step, double *weight, GError **error G_GNUC_UNUSED)
{
    *weight = script_of(space)->steps[step].weight;
    return true;
}

static GArray *step_rivals(Space *space, guint step, GError **error G_GNUC_UNUSED)
{
    GArray *rivals = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = step + 1; i < space->count; i++)
        if (script_of(space)->steps[i].is_rival)
            g_array_append_val(rivals, i);
    return rivals;
}

static void scripted_entry_free(Entry *entry)
{
    g_free(entry->handle);
    entry_free(entry);
}

Script *script_new(guint32 seed, guint count)
{
    static const LabOps LAB = {.prepare = prepare, .play = play};
    static const SpaceOps SPACE = {step_point, step_name, step_parents, step_is_outside, step_weigh, step_rivals};
    Script *script = g_new(Script, 1);
    *script = (Script){
        .lab = {.ops = &LAB, .cpu = "scripted", .width = 1},
        .space = {&SPACE, count, "steps"},
        .bench = {.lab = &script->lab, .threshold = DEFAULT_THRESHOLD},
        .random = g_rand_new_with_seed(seed),
        .steps = g_new(Step, count),
        .time_out_level = INFINITY,
        .seed = seed,
        .entries = g_ptr_array_new_with_free_func((GDestroyNotify)scripted_entry_free),
        .programs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    for (guint i = 0; i < count; i++)
        script->steps[i] = (Step){.parents = {i - 1}, .parent_count = i > 0, .is_edit = true, .weight = 1};
    return script;
}

void script_free(Script *script)
{
    g_clear_pointer(&script->trail, trail_free);
    g_clear_pointer(&script->ends, contest_free);
    g_hash_table_unref(script->programs);
    g_ptr_array_unref(script->entries);
    g_rand_free(script->random);
    g_free(script->steps);
    g_free(script);
}

void script_branch(Script *script, guint fork, guint first, guint merge)
{
    script->steps[first].parents[0] = fork;
    script->steps[merge].parents[0] = first - 1;
    script->steps[merge].parents[1] = merge - 1;
    script->steps[merge].parent_count = 2;
}

Entry *script_entry(Script *script, guint step)
{
    g_autoptr(Point) point = step_point(&script->space, step);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    prepare(&script->lab, &(Order){point, false, entries}, 1, NULL);
    return entries->pdata[0];
}

const Pair *script_bisect(Script *script, Verdict sought)
{
    g_clear_pointer(&script->trail, trail_free);
    g_clear_pointer(&script->ends, contest_free);
    script->ends = contest_new(&script->bench, &(Rules){.purpose = "ends", .agreement = AGREE_NOT});
    Entry *good = script_entry(script, 0), *bad = script_entry(script, script->space.count - 1);
    const Pair *pair = contest_pair(script->ends, good, bad, (Aim){.wants_verdict = true});
    GError *error = NULL;
    if (contest_run(script->ends, &error) && pair->verdict == sought)
        script->trail = ordered_search(&script->bench, &script->space, pair, &(OrderedRules){.sought = sought}, &error);
    g_assert_no_error(error);
    return pair;
}
