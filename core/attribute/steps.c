#include "core/attribute/steps.h"

#include "core/measure/estimate.h"

#include <math.h>

enum {
    NEAR = 16, /* values on each side that propose and place a cut */
    FAR = 60,  /* values on each side that judge it */
    BRIEF = 4, /* so many outliers in a row may pass for a level */
};

#define PROPOSING_SCORE 4.5 /* in standard errors */
#define SPIKE_SCORE 3.2     /* in standard deviations */
#define LEAST_SCORE 3.0     /* the smallest step that is looked for, in standard deviations */
#define LEAST_EVIDENCE 8.0  /* the logarithm of the odds of a step against none */
#define SOME_EVIDENCE 3.0   /* enough to keep a cut out of what is learned about the wandering */
#define MOST_UNDERSTATED 6  /* the noise of paired values, over their stated error */
#define MACHINE_DRIFT 0.92  /* a factor of 2.5, which is more than a busy machine's speed changes by itself */

/* The variance of the level's change from one value to the next, over that of the noise. */
static const double WANDERS[] = {0.001, 0.006, 0.025, 0.1, 0.4, 2};

typedef struct {
    guint at;
    double size, evidence;
} Cut;

/* Indexes are into `levels`, which leaves out the spikes. */
typedef struct {
    const Observation *observations;
    guint observation_count;
    const JumpRules *rules;
    double noise, freedom; /* the standard deviation of a value, and the degrees of freedom of that */
    double usual_error;    /* a value that states more than this weighs less */
    double wander_costs[G_N_ELEMENTS(WANDERS)]; /* how badly each suits the series as a whole */
    guint count;
    guint *origins; /* of each level, in `observations` */
    double *levels, *sums;
    GArray *spikes; /* double: how far each lay from its neighbours */
    GArray *cuts;   /* Cut, in order; the first is at 0 and the last at `count` */
} Series;

static void series_clear(Series *series)
{
    g_free(series->origins);
    g_free(series->levels);
    g_free(series->sums);
    g_array_unref(series->spikes);
    g_array_unref(series->cuts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, series_clear)

static Cut *cut_of(const Series *series, guint i)
{
    return &g_array_index(series->cuts, Cut, i);
}

/* Of at most 101 values spread over the series: enough to start from. */
static double rough_quantile(const double *values, guint count, double share)
{
    double some[101];
    guint taken = MIN(count, G_N_ELEMENTS(some));
    for (guint i = 0; i < taken; i++)
        some[i] = values[(size_t)i * count / taken];
    sort_values(some, taken);
    return some[(guint)(share * taken)];
}

/* The root mean square of the gaps that are neither steps nor outliers, and how many those are. */
static double clipped_noise(const double *gaps, guint count, double noise, guint *kept)
{
    for (int pass = 0; pass < 4; pass++) {
        double sum = 0;
        *kept = 0;
        for (guint i = 0; i < count; i++)
            if (gaps[i] <= 3 * noise) {
                sum += gaps[i] * gaps[i];
                ++*kept;
            }
        noise = MAX(*kept ? sqrt(sum / *kept) : noise, 0.001);
    }
    return noise;
}

/* The differences between neighbours tell the noise. Where they are few, the stated errors help. */
static void estimate_noise(Series *series)
{
    guint count = series->observation_count - 1, kept;
    g_autofree double *gaps = g_new(double, count);
    g_autofree double *errors = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        gaps[i] = fabs(series->observations[i + 1].level - series->observations[i].level) / G_SQRT2;
        errors[i] = MAX(series->observations[i + 1].error, series->observations[i].error);
    }
    double error = rough_quantile(errors, count, 0.5), stated = MAX(error, series->rules->is_paired ? 0.005 : 0.02);
    double start = count < 4    ? 0
                   : count < 10 ? rough_quantile(gaps, count, 0.3) / 0.385
                                : rough_quantile(gaps, count, 0.5) / 0.674;
    /* A paired value's own interval is not wrong by much, so a short series may be nothing but steps. */
    if (series->rules->is_paired && count < 10)
        start = MIN(start, MOST_UNDERSTATED * stated);
    double seen = clipped_noise(gaps, count, MAX(start, count < 10 ? stated : 0), &kept);
    double weight = MAX(0, (series->rules->is_paired ? 8 : 4) - kept / 4.0);
    series->noise = exp((weight * log(stated) + kept * log(seen)) / (weight + kept));
    series->freedom = MIN(weight + kept / 2.0, 20);
    series->usual_error = MAX(series->noise, 2 * error);
}

static double median_of_three(double a, double b, double c)
{
    return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

/* The median of up to five values around one, which a step does not blur. */
static double local_median(const Series *series, guint i)
{
    const Observation *at = &series->observations[i];
    guint reach = MIN(i, series->observation_count - 1 - i);
    if (reach < 2)
        return reach ? median_of_three(at[-1].level, at->level, at[1].level) : at->level;
    double a = at[-2].level, b = at[-1].level, c = at[1].level, d = at[2].level;
    return median_of_three(at->level, MAX(MIN(a, b), MIN(c, d)), MIN(MAX(a, b), MAX(c, d)));
}

static void drop_spikes(Series *series)
{
    series->sums[0] = 0;
    for (guint i = 0; i < series->observation_count; i++) {
        const Observation *observation = &series->observations[i];
        double distance = fabs(observation->level - local_median(series, i));
        if (distance > SPIKE_SCORE * series->noise && !observation->is_firm) {
            g_array_append_val(series->spikes, distance);
            continue;
        }
        series->origins[series->count] = i;
        series->levels[series->count] = observation->level;
        series->sums[series->count + 1] = series->sums[series->count] + observation->level;
        series->count++;
    }
}

static double mean_between(const Series *series, guint from, guint to)
{
    return (series->sums[to] - series->sums[from]) / (to - from);
}

/* Where up to `width` values before `at` start, without passing `from`. */
static guint back_from(guint at, guint width, guint from)
{
    return at - MIN(width, at - from);
}

/* The square of the difference across `at`, in standard errors, at the width where that is largest. */
static double contrast(const Series *series, guint from, guint at, guint to)
{
    double best = 0;
    for (guint width = 1; width <= NEAR; width *= 4) {
        guint left = MIN(width, at - from), right = MIN(width, to - at);
        double size = mean_between(series, at, at + right) - mean_between(series, at - left, at);
        if (fabs(size) > 0.7 * series->rules->least)
            best = MAX(best, size * size * left * right / (left + right));
    }
    return best / (series->noise * series->noise);
}

/* Cuts at the sharpest place near the first that stands out, then looks again on both sides of that. */
static void propose_cuts(Series *series)
{
    guint next = 1;
    for (guint at = 1; at < series->count; at++) {
        guint from = cut_of(series, next - 1)->at, to = cut_of(series, next)->at, best = at;
        next += at == to;
        double most = at == to ? 0 : contrast(series, from, at, to);
        if (most < PROPOSING_SCORE * PROPOSING_SCORE)
            continue;
        for (guint other = at + 1; other < MIN(best + NEAR, to); other++) {
            double score = contrast(series, from, other, to);
            best = score > most ? other : best;
            most = MAX(most, score);
        }
        g_array_insert_vals(series->cuts, next, &(Cut){.at = best}, 1);
        at = back_from(at, NEAR, from);
    }
}

/* Sums of products of a Kalman filter's errors of prediction, for the values (y) and for a unit step (x). */
typedef struct {
    double yy, xy, xx, log_variance;
} Fit;

static Fit fit_window(const Series *series, guint from, guint at, guint to, double wander)
{
    Fit fit = {0};
    double y = 0, x = 0, doubt = 0, product = 1;
    for (guint i = from; i < to; i++) {
        double excess = series->observations[series->origins[i]].error / series->usual_error;
        double own = CLAMP(excess * excess, 1, 1000), variance = doubt + wander + own;
        double weight = i == from ? 0 : 1 / variance, gain = 1 - own * weight;
        double y_miss = series->levels[i] / series->noise - y, x_miss = (i >= at) - x;
        fit.yy += y_miss * y_miss * weight;
        fit.xy += x_miss * y_miss * weight;
        fit.xx += x_miss * x_miss * weight;
        product *= i == from ? 1 : variance / own;
        y += gain * y_miss;
        x += gain * x_miss;
        doubt = gain * own;
    }
    fit.log_variance = log(product);
    return fit;
}

/* Weighs a step at the cut against none, each with the wandering that suits it best. */
static void judge_cut(const Series *series, guint i)
{
    Cut *cut = cut_of(series, i);
    guint from = back_from(cut->at, FAR, cut[-1].at), to = MIN(cut->at + FAR, cut[1].at);
    double power = (to - from - 1 + series->freedom) / 2, without = -INFINITY, with = -INFINITY;
    for (size_t w = 0; w < G_N_ELEMENTS(WANDERS); w++) {
        Fit fit = fit_window(series, from, cut->at, to, WANDERS[w]);
        double score = MAX(fabs(fit.xy / fit.xx), LEAST_SCORE);
        double rest = MAX(fit.yy - 2 * score * fabs(fit.xy) + score * score * fit.xx, 0);
        double prior = -fit.log_variance / 2 - series->wander_costs[w],
               likelihood = prior - power * log(series->freedom + rest);
        without = MAX(without, prior - power * log(series->freedom + fit.yy));
        cut->size = likelihood > with ? fit.xy / fit.xx * series->noise : cut->size;
        with = MAX(with, likelihood);
    }
    cut->evidence = with - without;
}

/* How badly a value fits a level. It is bounded, so that an outlier fits both sides of a step equally badly; but
 * the larger the step, the less likely an outlier is to land just on its other side. */
static double misfit(const Series *series, const Cut *cut, double value, double level)
{
    double score = (value - level) / series->noise;
    return fmin(score * score / 2, 6 + 2 * log(MAX(1, fabs(cut->size) / series->noise / LEAST_SCORE)));
}

/* Where among the observations cut `i` lies. */
static Jump locate(const Series *series, guint i)
{
    const Cut *cut = cut_of(series, i);
    guint from = back_from(cut->at, NEAR, cut[-1].at), to = MIN(cut->at + NEAR, cut[1].at);
    double before = mean_between(series, from, cut->at), after = mean_between(series, cut->at, to);
    guint first = series->origins[from], count = series->origins[to - 1] - first, best = 1;
    g_autofree double *costs = g_new0(double, count + 1);
    for (guint k = 1; k <= count; k++) {
        double level = series->observations[first + k - 1].level;
        costs[k] = costs[k - 1] + misfit(series, cut, level, before) - misfit(series, cut, level, after);
        best = costs[k] < costs[best] ? k : best;
    }
    Jump jump = {first + best, first + best, first + best, before, cut->size, series->noise};
    for (guint k = 1; k <= count; k++)
        if (costs[k] < costs[best] + 5) {
            jump.earliest = MIN(jump.earliest, first + k);
            jump.latest = MAX(jump.latest, first + k);
        }
    return jump;
}

static void rejudge(const Series *series, guint i)
{
    if (i == 0 || i + 1 >= series->cuts->len)
        return;
    Cut *cut = cut_of(series, i);
    guint origin = locate(series, i).at;
    while (series->origins[cut->at] < origin)
        cut->at++;
    while (series->origins[cut->at - 1] >= origin)
        cut->at--;
    judge_cut(series, i);
}

/* Whether the values from cut `i` to the next are enough to be a level, and not outliers in a row. */
static bool is_level(const Series *series, guint i, double size)
{
    const Cut *cut = cut_of(series, i);
    guint length = cut[1].at - cut->at, like = 0;
    bool is_end = i == 0 || i + 2 == series->cuts->len;
    if (length > BRIEF)
        return true;
    for (guint k = cut->at; k < cut[1].at; k++)
        if (series->observations[series->origins[k]].is_firm)
            return true;
    if (!series->rules->is_paired && length < 3 && fabs(size) < MACHINE_DRIFT)
        return false;
    for (guint k = 0; k < series->spikes->len; k++)
        like += g_array_index(series->spikes, double, k) > fabs(size) / 5;
    /* The newest value may be all that there is yet of a level; the oldest has no such excuse. */
    if (length == 1 && (fabs(size) < 8 * series->noise || (i == 0 && series->count > 2 * BRIEF)))
        return false;
    return pow((double)like / series->observation_count, length) * (is_end ? 2 : series->count) < 0.0003;
}

static bool stands(const Series *series, guint i, double evidence)
{
    const Cut *cut = cut_of(series, i);
    return cut->evidence >= evidence && is_level(series, i - 1, cut->size) && is_level(series, i, cut->size);
}

/* Of neighbours that fail, the weaker goes first: the other may then stand on the longer stretch. */
static void prune_cuts(Series *series, double evidence)
{
    for (guint i = 1; i + 1 < series->cuts->len; i++)
        rejudge(series, i);
    for (guint i = 1; i + 1 < series->cuts->len;) {
        if (stands(series, i, evidence)) {
            i++;
            continue;
        }
        while (i + 2 < series->cuts->len && cut_of(series, i + 1)->evidence < cut_of(series, i)->evidence &&
               !stands(series, i + 1, evidence))
            i++;
        g_array_remove_index(series->cuts, i);
        rejudge(series, i - 1);
        rejudge(series, i);
        i = back_from(i, 2, 1);
    }
}

/* The stretches between the cuts tell how much the level wanders. */
static void learn_wander(Series *series)
{
    double *costs = series->wander_costs, least = INFINITY;
    for (size_t w = 0; w < G_N_ELEMENTS(WANDERS); w++) {
        double squares = 0, log_variance = 0, count = 0;
        for (const Cut *cut = cut_of(series, 0); cut->at < series->count; cut++)
            for (guint from = cut->at; from < cut[1].at && count < 8 * FAR; from += FAR) {
                guint to = MIN(from + FAR, cut[1].at);
                Fit fit = fit_window(series, from, to, to, WANDERS[w]);
                squares += fit.yy;
                log_variance += fit.log_variance;
                count += to - from - 1;
            }
        costs[w] = (log_variance + (count + series->freedom) * log(series->freedom + squares)) / 2;
        least = MIN(least, costs[w]);
    }
    for (size_t w = 0; w < G_N_ELEMENTS(WANDERS); w++)
        costs[w] = MIN((costs[w] - least) * 2, 9);
}

static bool changes_program(const Observation *observations, guint at)
{
    return !observations[at].program || observations[at].program != observations[at - 1].program;
}

/* Moves a jump to the nearest place, of those where it could be, at which the program changes. */
static bool move_to_change(const Observation *observations, Jump *jump)
{
    for (guint distance = 0; distance <= jump->latest - jump->earliest; distance++) {
        bool is_later = jump->at + distance <= jump->latest && changes_program(observations, jump->at + distance);
        if (is_later || (jump->earliest + distance <= jump->at && changes_program(observations, jump->at - distance))) {
            jump->at = is_later ? jump->at + distance : jump->at - distance;
            return true;
        }
    }
    return false;
}

/* A jump within one program is the machine's doing, and so may be any other that is not much larger. */
static GArray *list_jumps(const Series *series)
{
    GArray *jumps = g_array_new(FALSE, FALSE, sizeof(Jump));
    double least = series->rules->least;
    for (guint i = 1; i + 1 < series->cuts->len; i++) {
        Jump jump = locate(series, i);
        if (move_to_change(series->observations, &jump))
            g_array_append_val(jumps, jump);
        else if (!series->rules->is_paired)
            least = MAX(least, 1.25 * fabs(jump.size));
    }
    for (guint i = jumps->len; i-- > 0;)
        if (fabs(g_array_index(jumps, Jump, i).size) < least)
            g_array_remove_index(jumps, i);
    return jumps;
}

GArray *steps_find(const Observation *observations, guint count, const JumpRules *rules)
{
    if (count < 2)
        return g_array_new(FALSE, FALSE, sizeof(Jump));
    g_auto(Series) series = {
        .observations = observations,
        .observation_count = count,
        .rules = rules,
        .origins = g_new(guint, count),
        .levels = g_new(double, count),
        .sums = g_new(double, count + 1),
        .spikes = g_array_new(FALSE, FALSE, sizeof(double)),
        .cuts = g_array_new(FALSE, FALSE, sizeof(Cut)),
    };
    estimate_noise(&series);
    drop_spikes(&series);
    g_array_append_vals(series.cuts, (Cut[]){{.at = 0}, {.at = series.count}}, 2);
    propose_cuts(&series);
    prune_cuts(&series, SOME_EVIDENCE);
    if (series.cuts->len > 2)
        learn_wander(&series);
    prune_cuts(&series, LEAST_EVIDENCE);
    return list_jumps(&series);
}
