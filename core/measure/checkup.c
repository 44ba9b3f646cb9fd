#include "core/measure/checkup.h"

#include "core/config/error.h"
#include "core/measure/contest.h"

#include <math.h>

/* A normal estimate falls short of the truth by more than so many standard errors once in ten times. */
static const double ERRORS_FOR_POWER = 1.28;

static bool try_variants(Bench *bench, const GPtrArray *points, const char *kernel, GPtrArray *variants, GError **error)
{
    g_autoptr(GPtrArray) narrowed = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (guint i = 0; i < points->len; i++) {
        Point *point = point_copy(points->pdata[i]);
        point_set(&point->kernel, kernel);
        g_ptr_array_add(narrowed, point);
    }
    progress_say(&bench->progress, 0, "trying %u pairs of a compiler and a target", points->len);
    g_autoptr(GPtrArray) prepared = lab_prepare(bench->lab, narrowed, false, error);
    for (guint i = 0; prepared && i < prepared->len; i++)
        g_ptr_array_extend(variants, prepared->pdata[i], NULL, NULL);
    return prepared;
}

/* The part of a difference that chance cannot explain does not shrink with more rounds. */
static Resolution resolution_of(const Contest *contest, const Pair *pair)
{
    double margin = log(pair->high / pair->ratio), bias = fmax(fabs(pair->estimate.mean) - margin, 0);
    double chance = margin + ERRORS_FOR_POWER * pair->estimate.error;
    return (Resolution){.entry = pair->baseline->entry,
                        .ns = pair->baseline->ns,
                        .rounds = contest->rounds,
                        .spent_s = contest->spent_s,
                        .spread = expm1(pair->estimate.spread),
                        .ratio = pair->ratio,
                        .least = expm1(bias + chance),
                        .least_default = expm1(bias + chance * sqrt(contest->spent_s / DEFAULT_BUDGET_S))};
}

static bool resolve(Bench *bench, Entry *plain, Entry *edited, GArray *resolutions, GError **error)
{
    progress_say(&bench->progress, 0, "timing %s against itself", plain->point->kernel);
    g_autoptr(Contest) contest = contest_new(bench, &(Rules){.agreement = AGREE_NOT, .spares_links = true});
    const Pair *pair = contest_pair(contest, plain, edited, (Aim){0});
    if (!contest_run(contest, error))
        return false;
    const Seat *failed = pair->baseline->status != STATUS_OK ? pair->baseline : pair->candidate;
    if (failed->status != STATUS_OK)
        return error_set(error, "the test kernel '%s' could not be timed: %s: %s", plain->point->kernel,
                         status_name(failed->status), failed->detail);
    Resolution resolution = resolution_of(contest, pair);
    g_array_append_val(resolutions, resolution);
    return true;
}

static GPtrArray *prepare_both(Bench *bench, const Point *variant, GError **error)
{
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    g_autofree char *edited = g_strconcat(variant->flags, " -DEDITED", NULL);
    for (int side = 0; side < 2; side++) {
        Point *point = point_copy(variant);
        point_set(&point->kernel, NULL);
        point_set(&point->flags, side ? edited : variant->flags);
        g_ptr_array_add(points, point);
    }
    return lab_prepare(bench->lab, points, false, error);
}

static bool resolve_all(Bench *bench, const Point *variant, const cpu_set_t *cpus, Checkup *checkup, GError **error)
{
    g_autoptr(GPtrArray) prepared = prepare_both(bench, variant, error);
    if (!prepared)
        return false;
    const GPtrArray *plain = prepared->pdata[0], *edited = prepared->pdata[1];
    NoiseClocks before = noise_read_clocks("/", cpus);
    for (guint i = 0; i < MIN(plain->len, edited->len); i++)
        if (!resolve(bench, plain->pdata[i], edited->pdata[i], checkup->resolutions, error))
            return false;
    NoiseClocks after = noise_read_clocks("/", cpus);
    double busy_s = after.busy_s - before.busy_s, stolen_s = after.stolen_s - before.stolen_s;
    checkup->stolen_share = stolen_s / (busy_s + stolen_s);
    checkup->others_cpus =
        fmax(busy_s - (after.own_s - before.own_s), 0) / (after.all_s - before.all_s) * checkup->cpus;
    return true;
}

bool checkup_run(Bench *bench, const GPtrArray *points, const char *first_kernel, Checkup *checkup, GError **error)
{
    cpu_set_t cpus = {0};
    sched_getaffinity(0, sizeof cpus, &cpus);
    *checkup = (Checkup){.variants = g_ptr_array_new(),
                         .resolutions = g_array_new(FALSE, FALSE, sizeof(Resolution)),
                         .cpus = CPU_COUNT(&cpus),
                         .stolen_share = NAN,
                         .others_cpus = NAN};
    noise_read_sources("/", &cpus, &checkup->sources);
    if (!try_variants(bench, points, first_kernel, checkup->variants, error))
        return false;
    for (guint i = 0; i < checkup->variants->len; i++) {
        const Entry *entry = checkup->variants->pdata[i];
        if (entry->status == STATUS_OK)
            return resolve_all(bench, entry->point, &cpus, checkup, error);
    }
    return true;
}

void checkup_clear(Checkup *checkup)
{
    g_clear_pointer(&checkup->variants, g_ptr_array_unref);
    g_clear_pointer(&checkup->resolutions, g_array_unref);
    noise_sources_clear(&checkup->sources);
}
