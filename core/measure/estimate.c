#include "core/measure/estimate.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void sort_values(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
}

double median_of(double *values, size_t count)
{
    sort_values(values, count);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Yuen's: the error of a trimmed mean comes from the values with their tails pulled in. Sorts them. */
static Estimate trimmed(double *values, size_t count)
{
    size_t cut = count / 5, kept = count - 2 * cut;
    sort_values(values, count);
    double low = values[cut], high = values[count - 1 - cut], sum = 0, squares = 0;
    for (size_t i = cut; i < count - cut; i++)
        sum += values[i];
    double pulled_mean = (sum + (double)cut * (low + high)) / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += pow(CLAMP(values[i], low, high) - pulled_mean, 2);
    double error = kept > 1 ? sqrt(squares / (double)(kept * (kept - 1))) : INFINITY;
    return (Estimate){sum / (double)kept, error, (double)kept - 1, error * sqrt((double)count)};
}

Estimate estimate_of(const double *values, size_t count, size_t cycle)
{
    size_t offsets = count < 2 * cycle ? 1 : cycle, each = count / offsets;
    g_autofree double *own = g_new(double, each);
    double sum = 0, squares = 0, variance = 0, weights = 0, spread = 0;
    for (size_t offset = 0; offset < offsets; offset++) {
        for (size_t i = 0; i < each; i++)
            own[i] = values[i * offsets + offset];
        Estimate part = trimmed(own, each);
        sum += part.mean;
        squares += part.mean * part.mean;
        variance += pow(part.error, 2);
        weights += pow(part.error, 4) / part.freedom;
        spread += pow(part.spread, 2);
    }
    double n = (double)offsets, mean = sum / n, between = MAX(squares / n - mean * mean, 0);
    /* Welch and Satterthwaite's degrees of freedom. */
    return (Estimate){mean, sqrt(variance) / n, weights > 0 && isfinite(weights) ? variance * variance / weights : 1,
                      sqrt(spread / n + between)};
}

/* P(|t| < sqrt(freedom) * tan(angle)): Abramowitz and Stegun, 26.7.3 and 26.7.4. */
static double student_within(double angle, int freedom)
{
    double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = freedom > 1 ? term : 0;
    for (int k = 2 + freedom % 2; k < freedom; k += 2)
        sum += term *= cosine * cosine * (k - 1) / k;
    return freedom % 2 ? (angle + sin(angle) * sum) * 2 / G_PI : sin(angle) * sum;
}

double estimate_margin(const Estimate *estimate, double alpha)
{
    /* Rounding down, and stopping at 100, can only widen the interval. */
    int freedom = (int)CLAMP(estimate->freedom + 1e-9, 1, 100);
    double low = 0, high = G_PI / 2;
    for (int i = 0; i < 32; i++) {
        double middle = (low + high) / 2;
        *(student_within(middle, freedom) < 1 - alpha ? &low : &high) = middle;
    }
    return estimate->error * sqrt(freedom) * tan(high);
}

size_t look_after(size_t cycles)
{
    size_t next = 1;
    while (next <= cycles)
        next += next < 4 ? 1 : next % 3 ? next / 2 : next / 3;
    return next;
}

double look_share(size_t cycles)
{
    /* 1/(k+6) - 1/(k+7) telescopes. The count starts at two cycles, as one never gives a verdict. */
    double look = 0;
    for (size_t at = 2; at < cycles; at = look_after(at))
        look++;
    return 6 / ((look + 6) * (look + 7));
}
