#include "core/attribute/intake.h"

#include "core/attribute/strands.h"

Intake *intake_new(HistorySeries *series)
{
    Intake *intake = g_new(Intake, 1);
    *intake = (Intake){.series = series,
                       .traces = g_array_new(FALSE, FALSE, sizeof(Trace)),
                       .duels = g_array_new(FALSE, FALSE, sizeof(ArchiveDuel))};
    return intake;
}

void intake_free(Intake *intake)
{
    g_clear_pointer(&intake->traces, g_array_unref);
    g_array_unref(intake->duels);
    g_free(intake);
}

void intake_note_latest(Intake *intake, const ArchiveTiming *timing, guint place)
{
    ArchiveTiming *latest = &intake->series->latest;
    bool is_matrix = timing->purpose == PURPOSE_MATRIX, was_matrix = latest->purpose == PURPOSE_MATRIX;
    if (latest->id && (is_matrix != was_matrix             ? was_matrix
                       : place + 1 != intake->latest_place ? place + 1 < intake->latest_place
                                                           : timing->id < latest->id))
        return;
    *latest = *timing;
    latest->failure = timing->failure ? g_intern_string(timing->failure) : NULL;
    intake->latest_place = place + 1;
}

static char *key_of(const Intake *intake, const char *kernel)
{
    const ArchiveSeries *names = intake->series->names;
    return g_strjoin("\n", kernel, names->suite, names->metric, names->cc, names->flags, names->target, names->env,
                     names->host, names->cpu, NULL);
}

static void inherit(Intake *heir, GHashTable *failing, const char *kernel)
{
    g_autofree char *key = key_of(heir, kernel);
    Intake *whole = g_hash_table_lookup(failing, key);
    if (!whole)
        return;
    g_array_append_vals(heir->traces, whole->traces->data, whole->traces->len);
    if (whole->series->latest.id)
        intake_note_latest(heir, &whole->series->latest, whole->latest_place - 1);
    whole->is_asked_for = false;
}

void intakes_share_failures(const GPtrArray *intakes)
{
    g_autoptr(GHashTable) failing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < intakes->len; i++) {
        Intake *intake = intakes->pdata[i];
        if (!intake->has_worked)
            g_hash_table_insert(failing, key_of(intake, intake->series->names->kernel), intake);
    }
    for (guint i = 0; i < intakes->len && g_hash_table_size(failing); i++) {
        Intake *intake = intakes->pdata[i];
        const char *name = intake->series->names->kernel;
        g_autofree char *kernel = g_strndup(name, strcspn(name, "/"));
        const char *const wholes[] = {kernel, "run", "build"};
        for (size_t j = 0; intake->has_worked && intake->is_asked_for && j < G_N_ELEMENTS(wholes); j++)
            inherit(intake, failing, wholes[j]);
    }
}
