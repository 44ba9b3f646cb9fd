#include "core/lab/round.h"

#include "core/config/error.h"
#include "core/lab/gauge.h"
#include "probes/host.h"

#include <math.h>

G_STATIC_ASSERT((int)LAB_CYCLE == (int)LAYOUT_OFFSETS && (int)LAB_AS_LINKED == (int)LAYOUT_AS_LINKED);

/* A batch is short enough to fall between interruptions, and long enough to dwarf the clock. Threads take longer than
 * that to wake. */
static const double BATCH_NS = 250e3, THREADED_BATCH_NS = 2e6, LONG_CALL_NS = 100e6;
static const double LINKING_BUDGET_S = 2;
enum { LEAST_TURNS = 2, MOST_TURNS = 100, MOST_ALIVE = 32 };

typedef struct {
    Entry *entry;
    Runner *runner;
    const Artifact *executable;
    Kernel *kernel;
    uint64_t calls;
    unsigned turns;
    double sums_ns[2]; /* of the calm batches, and of all */
    unsigned counts[2];
} Player;

static Runner *runner_of(const Entry *entry)
{
    return ((Handle *)entry->handle)->runner;
}

/* The first call, which is all that the trial saw, pays for page faults and lazy binding. */
static bool calibrate(LocalLab *local, Entry *entry, GError **error)
{
    Runner *runner = runner_of(entry);
    if (runner->is_calibrated || runner->call_ns > LONG_CALL_NS)
        return true;
    g_autoptr(Kernel) kernel = runner_start_plain(local, runner, KERNEL_TIME, error);
    for (uint64_t calls = 1; kernel && !runner->is_calibrated; calls *= 8) {
        if (!kernel_run(kernel, calls, 3, error))
            return false;
        if (runner_take_failure(entry, kernel))
            return true;
        double least_ns = INFINITY;
        for (guint i = 0; i < kernel->batches->len; i++)
            least_ns = MIN(least_ns, g_array_index(kernel->batches, Batch, i).wall_ns);
        runner->call_ns = least_ns / (double)calls;
        runner->is_calibrated = least_ns > BATCH_NS / 16;
    }
    return kernel && kernel_finish(kernel, error);
}

static void shuffle(GRand *random, Player **players, size_t count)
{
    for (size_t i = count; i > 1; i--) {
        size_t j = g_rand_int_range(random, 0, i);
        Player *swapped = players[i - 1];
        players[i - 1] = players[j];
        players[j] = swapped;
    }
}

static int cpus_needed(Player *const *players, size_t count)
{
    int most = 1;
    for (size_t i = 0; i < count; i++) {
        int asked = players[i]->runner->program->link.tree->suite->cpus;
        bool needs_all = asked == SUITE_CPUS_ALL || (asked == SUITE_CPUS_DETECT && players[i]->runner->is_threaded);
        most = MAX(most, needs_all ? CPU_SETSIZE : asked);
    }
    return most;
}

/* Players of about the same speed make the same calls, since caches and predictors go on warming up as they run.
 * The turns go on for a third as long as the set-ups took: beyond that, new processes tell more than more turns. */
static void plan_calls(Player *const *players, size_t count, int cpus)
{
    double setup_ns = 0, turn_ns = 0, fastest_ns = INFINITY, batch_ns = cpus > 1 ? THREADED_BATCH_NS : BATCH_NS;
    for (size_t i = 0; i < count; i++) {
        double own_ns = players[i]->runner->call_ns, pace_ns = own_ns;
        for (size_t j = 0; j < count; j++)
            if (players[j]->runner->call_ns <= 3 * own_ns)
                pace_ns = MAX(pace_ns, players[j]->runner->call_ns);
        players[i]->calls = (uint64_t)MAX(1, batch_ns / pace_ns);
        setup_ns += players[i]->runner->setup_s * 1e9;
        turn_ns += 3 * (double)players[i]->calls * own_ns;
        fastest_ns = MIN(fastest_ns, own_ns);
    }
    for (size_t i = 0; i < count; i++) {
        double own_ns = players[i]->runner->call_ns;
        bool is_long = own_ns > LONG_CALL_NS && (fastest_ns > LONG_CALL_NS || own_ns > 3 * fastest_ns);
        players[i]->turns = is_long ? 0 : (unsigned)CLAMP(setup_ns / turn_ns / 3, LEAST_TURNS, MOST_TURNS);
    }
}

/* A turn opens with a batch that is not counted, to win the caches back. A long call is made once, cold. */
static bool take_turn(Player *player, unsigned turn, double pace_ns, GError **error)
{
    if (turn >= MAX(player->turns, 1))
        return true;
    bool is_short = pace_ns < 8 * BATCH_NS;
    unsigned warm_ups = player->turns && (is_short || turn == 0), counted = player->turns && is_short ? 2 : 1;
    if (!kernel_run(player->kernel, player->calls, warm_ups + counted, error))
        return false;
    for (guint i = warm_ups; i < player->kernel->batches->len; i++) {
        const Batch *batch = &g_array_index(player->kernel->batches, Batch, i);
        for (int kind = batch->is_disturbed; kind < 2; kind++) {
            player->sums_ns[kind] += batch->timed_ns;
            player->counts[kind]++;
        }
    }
    return true;
}

/* Whichever process was set up last still has its data in the shared cache. One more is set up after them all and
 * thrown away, so that none has. Smaller data stays cached for all, and larger for none. */
static bool level_caches(LocalLab *local, Player *const *players, size_t count, GError **error)
{
    const double LEAST_BYTES = 8e6, MOST_BYTES = 1e9;
    const Player *largest = players[0];
    for (size_t i = 1; i < count; i++)
        if (players[i]->runner->trial->resident_bytes > largest->runner->trial->resident_bytes)
            largest = players[i];
    double bytes = largest->runner->trial->resident_bytes;
    if (count < 2 || bytes < LEAST_BYTES || bytes > MOST_BYTES)
        return true;
    g_autoptr(Kernel) ballast = runner_start(local, largest->runner, largest->executable->path, KERNEL_TIME, error);
    return ballast && kernel_finish(ballast, error);
}

static bool play_turns(LocalLab *local, Player **players, size_t count, GError **error)
{
    unsigned turns = 1;
    double fastest_ns = INFINITY;
    shuffle(local->random, players, count);
    for (size_t i = 0; i < count; i++) {
        turns = MAX(turns, players[i]->turns);
        fastest_ns = MIN(fastest_ns, players[i]->runner->call_ns);
        players[i]->kernel = runner_start(local, players[i]->runner, players[i]->executable->path, KERNEL_TIME, error);
        if (!players[i]->kernel)
            return false;
    }
    if (!level_caches(local, players, count, error))
        return false;
    for (unsigned turn = 0; turn < turns; turn++) {
        shuffle(local->random, players, count);
        for (size_t i = 0; i < count; i++) {
            double own_ns = players[i]->runner->call_ns;
            if (!take_turn(players[i], turn, own_ns > 3 * fastest_ns ? own_ns : fastest_ns, error))
                return false;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (!kernel_finish(players[i]->kernel, error))
            return false;
    return true;
}

/* Plays again if a kernel turns out to need CPUs that it was not given. */
static bool play_group(LocalLab *local, Player **players, size_t count, GError **error)
{
    int cpus = cpus_needed(players, count);
    plan_calls(players, count, cpus);
    Pin pin = host_pin(cpus);
    bool ok = play_turns(local, players, count, error);
    host_unpin(&pin);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Kernel) kernel = g_steal_pointer(&players[i]->kernel);
        if (ok && !runner_take_failure(players[i]->entry, kernel))
            players[i]->runner->is_threaded |= kernel->is_threaded;
    }
    checkouts_release(local->workshop->checkouts);
    if (!ok || cpus_needed(players, count) == cpus)
        return ok;
    for (size_t i = 0; i < count; i++)
        *players[i] =
            (Player){.entry = players[i]->entry, .runner = players[i]->runner, .executable = players[i]->executable};
    return play_group(local, players, count, error);
}

/* As many are alive at once as fit in half of the memory. */
static bool play_round(LocalLab *local, Player *all, size_t count, GError **error)
{
    g_autofree Player **players = g_new(Player *, count);
    size_t playing = 0;
    for (size_t i = 0; i < count; i++)
        if (all[i].entry->status == STATUS_OK)
            players[playing++] = &all[i];
    shuffle(local->random, players, playing);
    g_autoptr(HostLock) lock = local_lock(local, HOST_TIMING, error);
    gint64 started_us = g_get_monotonic_time();
    bool ok = lock;
    for (size_t start = 0, end = 0; ok && start < playing; start = end) {
        for (double bytes = 0; end < playing && end - start < MOST_ALIVE; end++)
            if ((bytes += players[end]->runner->trial->resident_bytes) > host_memory_bytes() / 2 && end > start)
                break;
        ok = play_group(local, players + start, end - start, error);
    }
    local->lab.timing_s += (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC;
    return ok;
}

/* Where a link is slow, fewer families take turns. */
static int affordable(const LocalLab *local, int layout)
{
    double families = LINKING_BUDGET_S * local->lab.width / (LAYOUT_OFFSETS * MAX(local->slowest_link_s, 1e-3));
    return layout < 0 ? layout : layout % (LAYOUT_OFFSETS * (int)CLAMP(families, 1, LAYOUT_FAMILIES));
}

static bool link_all(LocalLab *local, Player *players, const Reading *readings, size_t total, GError **error)
{
    g_autoptr(HostLock) lock = local_lock(local, HOST_WORKING, error);
    gint64 started_us = g_get_monotonic_time();
    bool ok = lock;
    for (size_t i = 0; ok && i < total; i++)
        ok = (players[i].executable = program_ask_executable(
                  readings[i].layout < 0 ? ((Handle *)players[i].entry->handle)->program : players[i].runner->program,
                  readings[i].layout, error));
    ok = ok && jobs_finish(local->workshop->jobs, error);
    checkouts_release(local->workshop->checkouts);
    local->lab.building_s += (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC;
    for (size_t i = 0; ok && i < total; i++) {
        local->slowest_link_s = MAX(local->slowest_link_s, players[i].executable->elapsed_s);
        if (players[i].executable->failure)
            entry_fail(players[i].entry, STATUS_BUILD_FAILED, players[i].executable->failure);
    }
    for (size_t i = 0; ok && i < total; i++)
        ok = players[i].entry->status != STATUS_OK || calibrate(local, players[i].entry, error);
    return ok;
}

/* The mean, not the median: a cost that only some calls pay is still a cost. */
static void take_reading(const Player *player, Reading *reading)
{
    int kind = !player->counts[0];
    reading->calls = player->calls * player->counts[kind];
    reading->ns = player->entry->status == STATUS_OK ? player->sums_ns[kind] / (double)reading->calls : NAN;
}

bool round_play(Lab *lab, Entry *const *entries, size_t count, const int *layouts, size_t rounds, Reading *readings,
                GError **error)
{
    LocalLab *local = (LocalLab *)lab;
    if (local->settings.metric != METRIC_TIME)
        return gauge_play(local, entries, count, rounds, readings, error);
    g_autofree Player *players = g_new(Player, rounds * count);
    for (size_t i = 0; i < rounds * count; i++) {
        players[i] = (Player){.entry = entries[i % count], .runner = runner_of(entries[i % count])};
        readings[i].layout = affordable(local, layouts[i / count]);
    }
    if (!link_all(local, players, readings, rounds * count, error))
        return false;
    g_autofree Player **firsts = g_new(Player *, rounds);
    for (size_t i = 0; i < rounds; i++)
        firsts[i] = &players[i * count];
    shuffle(local->random, firsts, rounds);
    for (size_t i = 0; i < rounds; i++)
        if (!play_round(local, firsts[i], count, error))
            return false;
    for (size_t i = 0; i < rounds * count; i++)
        take_reading(&players[i], &readings[i]);
    return true;
}
