#include "probes/readers/tally.h"

#include "probes/process.h"

#include <math.h>

enum { MOST_NAMES = 20000, MOST_NAME_BYTES = 4 << 20, MOST_SAMPLES = 128, LONGEST_FAILURE = 300 };

typedef struct {
    double ns, allocations, bytes, cpu_ns, calls;
} Sample;

typedef struct {
    char *name, *scope, *failure;
    int rank;
    GArray *samples; /* every `stride`th of the `seen` readings */
    size_t seen, stride;
} Series;

struct Tally {
    GPtrArray *in_order;
    GHashTable *by_name;
    size_t name_bytes;
};

static guint series_hash(const void *series)
{
    return g_str_hash(((const Series *)series)->name) * 31 + g_str_hash(((const Series *)series)->scope);
}

static gboolean series_equal(const void *left, const void *right)
{
    const Series *a = left, *b = right;
    return g_str_equal(a->name, b->name) && g_str_equal(a->scope, b->scope);
}

static void series_free(void *data)
{
    Series *series = data;
    g_free(series->name);
    g_free(series->scope);
    g_free(series->failure);
    g_array_unref(series->samples);
    g_free(series);
}

Tally *tally_new(void)
{
    Tally *tally = g_new0(Tally, 1);
    tally->in_order = g_ptr_array_new_with_free_func(series_free);
    tally->by_name = g_hash_table_new(series_hash, series_equal);
    return tally;
}

void tally_free(Tally *tally)
{
    g_hash_table_unref(tally->by_name);
    g_ptr_array_unref(tally->in_order);
    g_free(tally);
}

static Series *series_for(Tally *tally, const Reading *reading, GError **error)
{
    Series key = {.name = (char *)reading->name, .scope = (char *)reading->scope};
    Series *series = g_hash_table_lookup(tally->by_name, &key);
    if (series)
        return series;
    tally->name_bytes += strlen(key.name) + strlen(key.scope);
    if (tally->in_order->len == MOST_NAMES || tally->name_bytes > MOST_NAME_BYTES) {
        g_set_error(error, PROBE_ERROR, PROBE_FAILED,
                    "the output has more than %d results, or %d MiB of names; run fewer benchmarks, or give "
                    "repetitions one name",
                    MOST_NAMES, MOST_NAME_BYTES >> 20);
        return NULL;
    }
    series = g_new(Series, 1);
    *series = (Series){.name = g_strdup(key.name),
                       .scope = g_strdup(key.scope),
                       .rank = reading->rank,
                       .samples = g_array_new(FALSE, FALSE, sizeof(Sample)),
                       .stride = 1};
    g_ptr_array_add(tally->in_order, series);
    g_hash_table_add(tally->by_name, series);
    return series;
}

/* When the samples are too many, every other one goes, so that those kept still span the whole run. */
static void series_add(Series *series, Sample sample)
{
    if (series->seen++ % series->stride)
        return;
    if (series->samples->len == MOST_SAMPLES) {
        for (size_t i = 0; i < MOST_SAMPLES / 2; i++)
            g_array_index(series->samples, Sample, i) = g_array_index(series->samples, Sample, 2 * i);
        g_array_set_size(series->samples, MOST_SAMPLES / 2);
        series->stride *= 2;
    }
    g_array_append_val(series->samples, sample);
}

static const char *failure_of(const Reading *reading)
{
    if (reading->failure)
        return reading->failure;
    if (isnan(reading->ns))
        return "the harness printed no number for it";
    return isinf(reading->ns) ? "the harness printed an infinite time, or a rate of zero" : NULL;
}

bool tally_add(Tally *tally, const Reading *reading, GError **error)
{
    Series *series = series_for(tally, reading, error);
    if (!series)
        return false;
    if (reading->rank < series->rank && !reading->failure)
        return true;
    const char *failure = failure_of(reading);
    if (failure) {
        if (!series->failure)
            series->failure = g_utf8_substring(failure, 0, MIN(g_utf8_strlen(failure, -1), LONGEST_FAILURE));
        return true;
    }
    if (reading->rank > series->rank) {
        g_array_set_size(series->samples, 0);
        series->rank = reading->rank;
        series->seen = 0;
        series->stride = 1;
    }
    series_add(series, (Sample){reading->ns, reading->allocations, reading->bytes, reading->cpu_ns, reading->calls});
    return true;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of the member of Sample at `offset`, where the harness gave it. */
static double median(const Series *series, size_t offset)
{
    double values[MOST_SAMPLES];
    size_t count = 0;
    for (guint i = 0; i < series->samples->len; i++) {
        memcpy(&values[count], (char *)&g_array_index(series->samples, Sample, i) + offset, sizeof(double));
        count += isfinite(values[count]) != 0;
    }
    qsort(values, count, sizeof *values, by_value);
    return count ? values[(count - 1) / 2] / 2 + values[count / 2] / 2 : NAN;
}

static Result result_of(const Series *series, char *name)
{
    double ns = median(series, offsetof(Sample, ns));
    if (series->failure || !(ns > 0)) {
        const char *failure = series->failure ? series->failure
                                              : "the harness printed a time of zero or less: the work was optimised "
                                                "away, or is too short for the digits printed";
        return (Result){.name = name, .ns = NAN, .failure = g_strdup(failure), .allocations = NAN, .bytes = NAN};
    }
    return (Result){.name = name,
                    .ns = ns,
                    .allocations = median(series, offsetof(Sample, allocations)),
                    .bytes = median(series, offsetof(Sample, bytes)),
                    .cpu_ns = median(series, offsetof(Sample, cpu_ns)),
                    .calls = median(series, offsetof(Sample, calls))};
}

static void result_clear(void *data)
{
    Result *result = data;
    g_free(result->name);
    g_free(result->failure);
}

/* The names that occur in several scopes. */
static GHashTable *ambiguous_names(const Tally *tally)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *ambiguous = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < tally->in_order->len; i++) {
        const Series *series = tally->in_order->pdata[i];
        if (*series->scope && !g_hash_table_add(seen, series->name))
            g_hash_table_add(ambiguous, series->name);
    }
    return ambiguous;
}

static char *final_name(const Series *series, GHashTable *ambiguous, const char *suffix)
{
    bool is_scoped = *series->scope && g_hash_table_contains(ambiguous, series->name);
    char *name = is_scoped ? g_strconcat(series->scope, "/", series->name, NULL) : g_strdup(series->name);
    if (g_str_has_suffix(name, suffix))
        name[strlen(name) - strlen(suffix)] = '\0';
    return name;
}

GArray *tally_results(Tally *tally, const char *suffix)
{
    GArray *results = g_array_new(FALSE, FALSE, sizeof(Result));
    g_array_set_clear_func(results, result_clear);
    g_autoptr(GHashTable) ambiguous = ambiguous_names(tally);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < tally->in_order->len; i++) {
        const Series *series = tally->in_order->pdata[i];
        Result result = result_of(series, final_name(series, ambiguous, suffix));
        void *place;
        if (!g_hash_table_lookup_extended(places, result.name, NULL, &place)) {
            g_hash_table_insert(places, g_strdup(result.name), GUINT_TO_POINTER(results->len));
            g_array_append_val(results, result);
            continue;
        }
        /* Two spellings of one name, as when a failure is reported without the suffix or the scope. */
        Result *earlier = &g_array_index(results, Result, GPOINTER_TO_UINT(place));
        result_clear(result.failure ? earlier : &result);
        if (result.failure)
            *earlier = result;
    }
    return results;
}
