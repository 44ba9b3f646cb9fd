#include "core/search/case.h"

#include <math.h>

const char *bisect_verdict_name(BisectVerdict verdict)
{
    static const char *const NAMES[] = {"found", "range", "none", "inconclusive"};
    return NAMES[verdict];
}

Culprit *culprit_new(const Effect *effect, double share)
{
    Culprit *culprit = g_new0(Culprit, 1);
    culprit->harms = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Harm)), &(Harm){*effect, share}, 1);
    return culprit;
}

void culprit_free(Culprit *culprit)
{
    char **const lists[] = {culprit->commits,   culprit->files,  culprit->flags,  culprit->removed,
                            culprit->compilers, culprit->others, culprit->sources};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    g_array_unref(culprit->harms);
    g_free(culprit->cure);
    g_free(culprit->patch);
    g_free(culprit->pass);
    g_free(culprit);
}

Harm *culprit_worst(const Culprit *culprit)
{
    return &g_array_index(culprit->harms, Harm, 0);
}

bool culprit_is_range(const Culprit *culprit)
{
    return culprit->is_drift || (culprit->commits && culprit->commits[1]) ||
           (culprit->compilers && culprit->compilers[1]);
}

static void suspect_clear(Suspect *suspect)
{
    g_free(suspect->name);
}

static void chart_free(Chart *chart)
{
    g_array_unref(chart->levels);
    g_array_unref(chart->culprits);
    g_free(chart);
}

Finding *finding_new(void)
{
    Finding *finding = g_new(Finding, 1);
    *finding = (Finding){
        .culprits = g_ptr_array_new_with_free_func((GDestroyNotify)culprit_free),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .suspects = g_array_new(FALSE, FALSE, sizeof(Suspect)),
        .charts = g_ptr_array_new_with_free_func((GDestroyNotify)chart_free),
    };
    g_array_set_clear_func(finding->suspects, (GDestroyNotify)suspect_clear);
    return finding;
}

void finding_free(Finding *finding)
{
    g_clear_pointer(&finding->ends, duels_free);
    g_clear_pointer(&finding->memory, g_hash_table_unref);
    g_ptr_array_unref(finding->culprits);
    g_ptr_array_unref(finding->notes);
    g_array_unref(finding->suspects);
    g_ptr_array_unref(finding->charts);
    g_free(finding);
}

void finding_note(Finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(finding->notes, note, g_str_equal, NULL))
        g_ptr_array_add(finding->notes, g_steal_pointer(&note));
}

static void add_chart(Finding *finding, double direction, const Space *space, const Pair *ends, const Trail *trail)
{
    Chart *chart = g_new(Chart, 1);
    *chart = (Chart){ends->candidate->entry, space->count, space->plural, g_array_copy(trail->levels),
                     g_array_new(FALSE, FALSE, sizeof(guint))};
    for (guint i = 0; i < chart->levels->len; i++)
        g_array_index(chart->levels, Mark, i).value *= direction;
    for (guint i = 0; i < trail->shifts->len; i++)
        if (shift_is_culprit(trail->shifts->pdata[i]))
            g_array_append_vals(chart->culprits, (guint[]){shift_step(trail->shifts->pdata[i])}, 1);
    if (!ends->is_bound)
        g_ptr_array_add(finding->charts, chart);
    else
        chart_free(chart);
}

static void note_rest(Finding *finding, Metric metric, double direction, const char *kernel, const Space *space,
                      const Trail *trail)
{
    g_autofree char *rest = ratio_words(metric, exp(direction * trail->rest_size));
    if (trail->rest == REST_VANISHED)
        finding_note(finding, "%s: timed again, the ends were the same.", kernel);
    else if (trail->rest == REST_DRIFT)
        finding_note(finding, "%s gets %s by drift: in steps too small to confirm, over many %s.", kernel, rest,
                     space->plural);
    else if (trail->rest == REST_UNSURE)
        finding_note(finding, "%s is %s for a reason that could not be confirmed; a larger --budget may settle it.",
                     kernel, rest);
    finding->is_unsure |= trail->rest == REST_UNSURE || trail->rest == REST_DRIFT;
    for (guint i = 0; finding->suspects->len == i && i < trail->suspects->len; i++) {
        const Mark *mark = &g_array_index(trail->suspects, Mark, i);
        g_array_append_vals(finding->suspects, &(Suspect){space->ops->name(space, mark->step), mark->value}, 1);
    }
}

void finding_add_trail(Finding *finding, const Inquiry *inquiry, const Space *space, const Pair *ends,
                       const Trail *trail)
{
    const char *kernel = ends->candidate->entry->point->kernel;
    double direction = inquiry->sought == VERDICT_SLOWER ? 1 : -1;
    add_chart(finding, direction, space, ends, trail);
    note_rest(finding, inquiry->bench->metric, direction, kernel, space, trail);
    if (trail->skipped->len > 1)
        finding_note(finding, "Skipped %u %s that could not be timed, such as %s", trail->skipped->len, space->plural,
                     (char *)trail->skipped->pdata[0]);
    else if (trail->skipped->len)
        finding_note(finding, "Skipped %s", (char *)trail->skipped->pdata[0]);
    for (guint i = 0; i < trail->shifts->len; i++) {
        const Shift *shift = trail->shifts->pdata[i];
        g_autofree char *name = space_label(space, shift_step(shift)),
                        *change = ratio_words(inquiry->bench->metric, shift->effect.ratio);
        g_autofree char *undoer = shift->undoer ? space_label(space, shift_step(shift->undoer)) : NULL;
        bool is_undoer = false;
        for (guint j = 0; j < trail->shifts->len; j++)
            is_undoer |= ((Shift *)trail->shifts->pdata[j])->undoer == shift;
        if (shift->unchecked && shift_is_culprit(shift))
            finding_note(finding, "%u of the later %s that touch the same code as %s were not timed one by one.",
                         shift->unchecked, space->plural, name);
        if (shift->effect.may_be_placement && shift_is_culprit(shift))
            finding_note(finding, "At %s, " PLACEMENT_DOUBT, name);
        if (shift->is_placement)
            finding_note(finding,
                         "%s made %s %s as linked, but its code is unchanged and has only moved: that is placement, "
                         "which any edit may change.",
                         name, kernel, change);
        else if (undoer)
            finding_note(finding, "%s made %s %s, but %s undid that.", name, kernel, change, undoer);
        else if (shift->size < 0 && !shift->is_rootless && !is_undoer)
            finding_note(finding, "%s made %s %s.", name, kernel, change);
    }
}
