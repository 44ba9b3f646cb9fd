#include "core/explain/explanation.h"

#include "core/explain/lines.h"
#include "core/explain/sums.h"
#include "probes/text.h"

static void diagnosis_clear(Diagnosis *diagnosis)
{
    g_free(diagnosis->evidence);
}

static void remedy_clear(Remedy *remedy)
{
    g_free(remedy->flags);
}

Explanation *explanation_new(void)
{
    Explanation *explanation = g_new(Explanation, 1);
    *explanation = (Explanation){.diagnoses = g_array_new(FALSE, FALSE, sizeof(Diagnosis)),
                                 .remedies = g_array_new(FALSE, FALSE, sizeof(Remedy)),
                                 .tried = g_new0(char *, 1),
                                 .notes = g_new0(char *, 1)};
    g_array_set_clear_func(explanation->diagnoses, (GDestroyNotify)diagnosis_clear);
    g_array_set_clear_func(explanation->remedies, (GDestroyNotify)remedy_clear);
    return explanation;
}

void explanation_free(Explanation *explanation)
{
    GArray *arrays[] = {explanation->functions, explanation->lines,     explanation->libraries,
                        explanation->matches,   explanation->diagnoses, explanation->remedies};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_clear_pointer(&arrays[i], g_array_unref);
    g_clear_pointer(&explanation->a, side_free);
    g_clear_pointer(&explanation->b, side_free);
    g_clear_pointer(&explanation->duels, duels_free);
    g_strfreev(explanation->tried);
    g_strfreev(explanation->notes);
    g_free(explanation);
}

void explanation_compare(Explanation *explanation, Side *a, Side *b)
{
    sides_attribute(a, b);
    explanation->a = a;
    explanation->b = b;
    explanation->functions = changes_new(a->functions, b->functions);
    explanation->lines = lines_compare(a, b);
    explanation->libraries = changes_new(a->libraries, b->libraries);
    explanation->matches = matches_new(a, b);
}

void explanation_note(Explanation *explanation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_add_once(&explanation->notes, note);
}

const char *explanation_function(const Explanation *explanation)
{
    if (!explanation->functions->len)
        return "";
    bool has_added = explanation->b->ns > explanation->a->ns;
    return has_added || !g_hash_table_size(explanation->b->functions)
               ? g_array_index(explanation->functions, Change, 0).name
               : sums_top(explanation->b->functions);
}
