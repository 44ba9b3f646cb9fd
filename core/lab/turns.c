/* The rounds of command suites: one whole run of each entry, in shuffled order. */
#include "core/lab/task.h"

#include "core/build/shifted.h"
#include "probes/text.h"

#include <math.h>

typedef struct {
    Entry *entry;
    Task *task;
    const char *homes[LAB_CYCLE]; /* of each offset; NULL if it is not drawn */
} Player;

static Result *best_of(const Entry *entry)
{
    return results_find(((Task *)entry->handle)->results, entry->point->kernel);
}

static bool is_laid_out_alike(const Entry *a, const Entry *b)
{
    return entry_is_alike(a, b) ||
           (*a->code.hex && digest_equal(&a->code, &b->code) && digest_equal(&a->placement, &b->placement));
}

/* Drawing costs links. An edit within a function moves its loops, though every function may start where it did. */
static bool is_worth_drawing(const Entry *entry, const Entry *other)
{
    if (entry->status != STATUS_OK || other->status != STATUS_OK || !*entry->placement.hex || !*other->placement.hex ||
        is_laid_out_alike(entry, other))
        return false;
    return fabs(log(best_of(entry)->ns / best_of(other)->ns)) < log(LAB_PLACEMENT_RATIO);
}

static bool draw_layouts(LocalLab *local, Player *players, size_t count, const int *layouts, size_t rounds,
                         GError **error)
{
    g_autoptr(HostLock) lock = local_lock(local, HOST_WORKING, error);
    gint64 started_us = g_get_monotonic_time();
    bool ok = lock;
    for (size_t i = 0; ok && i < count; i++) {
        const Task *task = players[i].task;
        bool is_drawn = false;
        for (size_t j = 0; j < count && task->tree->suite->build; j++)
            is_drawn |= is_worth_drawing(players[i].entry, players[j].entry);
        for (size_t round = 0; ok && is_drawn && round < rounds; round++) {
            int offset = MAX(layouts[round], 0) % LAB_CYCLE;
            ok = !offset || shifted_get(task->product, task->programs, offset, &players[i].homes[offset], error);
            players[i].entry->is_as_linked |= offset && !players[i].homes[offset];
        }
    }
    local->lab.building_s += (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC;
    return ok;
}

/* A harness that cannot be told to run one kernel runs them all, so its rounds are kept for the contests of the others.
 * Each kernel takes each round once. */
typedef struct {
    GPtrArray *rounds; /* as play_round() gives them */
    GHashTable *taken; /* a kernel to how many of them it has had */
} Stock;

static void outcome_free(Outcome *outcome)
{
    outcome_clear(outcome);
    g_free(outcome);
}

static void stock_free(Stock *stock)
{
    g_ptr_array_unref(stock->rounds);
    g_hash_table_unref(stock->taken);
    g_free(stock);
}

static const char *selection_of(const Player *player)
{
    return player->task->format && format_can_select(player->task->format) ? player->entry->point->kernel : NULL;
}

static const char *home_of(const Player *player, int offset)
{
    return player->homes[offset] ? player->homes[offset] : player->task->product ? player->task->product->home : NULL;
}

/* NULL unless every player's run reports other kernels too. */
static Stock *stock_for(LocalLab *local, const Player *players, size_t count, int offset)
{
    GChecksum *sum = digest_start();
    bool is_shared = true;
    for (size_t i = 0; i < count; i++) {
        const Task *task = players[i].task;
        is_shared &= players[i].entry->status == STATUS_OK && task->results->len > 1 && !selection_of(&players[i]);
        digest_add_number(sum, (int64_t)(intptr_t)task);
        digest_add_number(sum, players[i].homes[offset] ? offset : 0);
    }
    Digest key = digest_end(sum);
    Stock *stock = is_shared ? workshop_find(local->workshop, &key) : NULL;
    if (stock || !is_shared)
        return stock;
    stock = g_memdup2(&(Stock){g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref), text_set_new()},
                      sizeof *stock);
    return workshop_keep(local->workshop, &key, stock, (GDestroyNotify)stock_free);
}

static int cpus_needed(const Player *players, size_t count)
{
    int most = 1;
    for (size_t i = 0; i < count; i++) {
        const Task *task = players[i].task;
        int asked = task->tree->suite->cpus;
        bool is_single = task->usage.is_single && !task->format;
        most = MAX(most, asked > 0 ? asked : asked == SUITE_CPUS_DETECT && is_single ? 1 : CPU_SETSIZE);
    }
    return most;
}

/* The earlier player whose run reports this one's kernel too, or itself. */
static size_t runner_of(const Player *players, size_t index)
{
    size_t first = 0;
    while (first < index && (players[first].task != players[index].task || selection_of(&players[index]) ||
                             players[first].entry->status != STATUS_OK))
        first++;
    return first;
}

/* An Outcome for each player, which is empty if it did not run. */
static GPtrArray *play_round(LocalLab *local, const Player *players, size_t count, int offset, GError **error)
{
    g_autoptr(GPtrArray) outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free);
    g_autofree size_t *order = g_new0(size_t, count);
    for (size_t i = 0; i < count; i++) {
        size_t j = g_rand_int_range(local->random, 0, (gint32)i + 1);
        order[i] = order[j];
        order[j] = i;
        g_ptr_array_add(outcomes, g_new0(Outcome, 1));
    }
    g_autoptr(HostLock) lock = local_lock(local, HOST_TIMING, error);
    g_auto(Pin) pin G_GNUC_UNUSED = host_pin(cpus_needed(players, count));
    gint64 started_us = g_get_monotonic_time();
    bool ok = lock;
    for (size_t i = 0; ok && i < count; i++) {
        const Player *player = &players[order[i]];
        if (player->entry->status == STATUS_OK && runner_of(players, order[i]) == order[i])
            ok = task_measure(local, player->task, selection_of(player), home_of(player, offset),
                              outcomes->pdata[order[i]], error);
    }
    local->lab.timing_s += (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC;
    return ok ? g_steal_pointer(&outcomes) : NULL;
}

static GPtrArray *take_round(LocalLab *local, const Player *players, size_t count, int offset, GError **error)
{
    Stock *stock = stock_for(local, players, count, offset);
    if (!stock)
        return play_round(local, players, count, offset, error);
    const char *kernel = players[0].entry->point->kernel;
    guint taken = GPOINTER_TO_UINT(g_hash_table_lookup(stock->taken, kernel));
    GPtrArray *round =
        taken < stock->rounds->len ? stock->rounds->pdata[taken] : play_round(local, players, count, offset, error);
    if (round && taken == stock->rounds->len)
        g_ptr_array_add(stock->rounds, round);
    g_hash_table_insert(stock->taken, g_strdup(kernel), GUINT_TO_POINTER(taken + 1));
    return round ? g_ptr_array_ref(round) : NULL;
}

static double take_value(Entry *entry, const Outcome *outcome)
{
    const Result *result = results_find(outcome->results, entry->point->kernel);
    if (outcome->status != STATUS_OK) {
        entry_fail(entry, outcome->status, outcome->detail);
        entry->run_s = outcome->usage.wall_ns / 1e9;
    } else if (!result || result->failure)
        entry_fail(entry, STATUS_CRASHED, result ? result->failure : "a later run did not report it");
    else
        best_of(entry)->ns = MIN(best_of(entry)->ns, result->ns);
    if (entry->status == STATUS_OK && !isnan(entry->figures.cpu_ns))
        entry->figures.cpu_ns = MIN(entry->figures.cpu_ns, outcome->usage.cpu_ns);
    return entry->status == STATUS_OK && result ? result->ns : NAN;
}

bool command_play(LocalLab *local, Entry *const *entries, size_t count, const int *layouts, size_t rounds,
                  Reading *readings, GError **error)
{
    g_autofree Player *players = g_new(Player, count);
    g_autofree size_t *runners = g_new(size_t, count);
    for (size_t i = 0; i < count; i++)
        players[i] = (Player){.entry = entries[i], .task = entries[i]->handle};
    if (!draw_layouts(local, players, count, layouts, rounds, error))
        return false;
    for (size_t round = 0; round < rounds; round++) {
        int offset = MAX(layouts[round], 0) % LAB_CYCLE;
        g_autoptr(GPtrArray) outcomes = take_round(local, players, count, offset, error);
        if (!outcomes)
            return false;
        for (size_t i = 0; i < count; i++)
            runners[i] = runner_of(players, i);
        for (size_t i = 0; i < count; i++)
            readings[round * count + i] =
                (Reading){entries[i]->status == STATUS_OK ? take_value(entries[i], outcomes->pdata[runners[i]]) : NAN,
                          1, players[i].homes[offset] ? offset : LAB_AS_LINKED};
    }
    return true;
}
