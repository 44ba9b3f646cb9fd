#include "cmd/view/duels.h"

#include "cmd/view/json.h"
#include "cmd/view/spread.h"
#include "cmd/view/table.h"
#include "cmd/view/terminal.h"
#include "core/search/case.h"
#include "probes/text.h"

#include <math.h>

enum { MOST_IDENTICAL_ROWS = 30, MOST_NAMED = 3 };

static void note(char ***notes, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void note(char ***notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_add_once(notes, text);
}

static void note_duel(char ***notes, const Duel *duel)
{
    for (int side = 0; side < 2; side++) {
        const Seat *seat = side ? duel->pair->candidate : duel->pair->baseline;
        const char *kernel = seat->entry->point->kernel;
        g_autofree char *variant = point_variant(seat->entry->point);
        if (seat->status == STATUS_OK && seat_is_empty(seat))
            note(notes,
                 "%s at %c is as fast as an empty loop with %s, so it was probably optimised away: see PH_KEEP and "
                 "PH_HIDE.",
                 kernel, 'A' + side, variant);
    }
    const Point *point = duel->pair->candidate->entry->point;
    g_autofree char *variant = point_variant(point),
                    *change = ratio_words(duel->pair->candidate->metric, duel->as_linked);
    if (pair_may_be_placement(duel->pair))
        note(notes, "%s with %s: " PLACEMENT_DOUBT, point->kernel, variant);
    if (duel->as_linked && duel->pair->candidate->entry->is_command)
        note(notes,
             "%s with %s is %s as linked, but its code is unchanged and has only moved: that is placement, which any "
             "edit may change.",
             point->kernel, variant, change);
    else if (duel->as_linked)
        note(notes,
             "%s with %s is %s only in the layout as linked, and the same across layouts: that is placement, which any "
             "edit may change.",
             point->kernel, variant, change);
}

static bool is_only_moved(const Duel *duel)
{
    return duel->has_moved && duel->pair->is_identical && !duel->as_linked;
}

static bool has_own_kernels(const Duel *duel)
{
    return duel->pair->baseline->entry->point->has_own_kernels || duel->pair->candidate->entry->point->has_own_kernels;
}

/* "a, b, c and 7 more", of the kernels in `kernels`, each once. */
static char *name_some(const GPtrArray *kernels)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < kernels->len; i++)
        if (g_hash_table_add(seen, kernels->pdata[i]) && g_hash_table_size(seen) <= MOST_NAMED)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", (char *)kernels->pdata[i]);
    if (g_hash_table_size(seen) > MOST_NAMED)
        g_string_append_printf(names, " and %u more", g_hash_table_size(seen) - MOST_NAMED);
    return g_string_free(names, FALSE);
}

static void note_kernels(char ***notes, const Duels *duels, bool (*is_true)(const Duel *), const char *text)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    for (guint i = 0; i < duels->all->len; i++)
        if (is_true(duels->all->pdata[i]))
            g_ptr_array_add(kernels, ((Duel *)duels->all->pdata[i])->pair->candidate->entry->point->kernel);
    g_autofree char *names = name_some(kernels);
    if (kernels->len)
        note(notes, "%s: %s", names, text);
}

/* One failed build takes many cases with it, and is told once. */
static void note_failures(char ***notes, const Duels *duels, int side)
{
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) victims =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < duels->all->len; i++) {
        const Duel *duel = duels->all->pdata[i];
        const Seat *seat = side ? duel->pair->candidate : duel->pair->baseline;
        if (seat->status == STATUS_OK)
            continue;
        g_autofree char *variant = point_variant(seat->entry->point);
        char *cause =
            g_strdup_printf("at %c with %s: %s: %s", 'A' + side, variant, status_name(seat->status), seat->detail);
        g_ptr_array_add(causes, cause);
        if (!g_hash_table_contains(victims, cause))
            g_hash_table_insert(victims, cause, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(victims, cause), seat->entry->point->kernel);
    }
    for (guint i = 0; i < causes->len; i++) {
        const GPtrArray *kernels = g_hash_table_lookup(victims, causes->pdata[i]);
        g_autofree char *names = kernels ? name_some(kernels) : NULL;
        if (names)
            note(notes, "%s %s", names, (char *)causes->pdata[i]);
        g_hash_table_remove(victims, causes->pdata[i]);
    }
}

char **duels_notes(const Duels *duels)
{
    char **notes = g_new0(char *, 1);
    for (int side = 0; side < 2; side++)
        note_failures(&notes, duels, side);
    for (guint i = 0; i < duels->all->len; i++)
        note_duel(&notes, duels->all->pdata[i]);
    note_kernels(&notes, duels, is_only_moved,
                 "the same code, moved. If your own build times it differently, that is placement.");
    note_kernels(&notes, duels, has_own_kernels,
                 "timed from a revision's own kernel file, since the work tree's fails there. A change to the kernel "
                 "itself therefore counts too.");
    for (int side = 0; side < 2; side++) {
        const GPtrArray *only = side ? duels->only_b : duels->only_a;
        for (guint i = 0; i < MIN(only->len, MOST_NAMED); i++)
            note(&notes, "Only %c has %s.", 'A' + side, ((Entry *)only->pdata[i])->point->kernel);
        if (only->len > MOST_NAMED)
            note(&notes, "Only %c has %u more.", 'A' + side, only->len - MOST_NAMED);
    }
    return notes;
}

static char *spell_value(const Seat *seat, double value)
{
    return isfinite(value) ? format_value(seat->metric, value)
                           : g_strdup(seat->status == STATUS_OK ? "" : status_name(seat->status));
}

/* What the two sides have in common, and what B alone has because A is a suite with no variant. */
static char *shared_variant(const Point *a, const Point *b)
{
    g_autoptr(Point) shared = point_copy(b);
    for (Axis axis = AXIS_CC; axis <= AXIS_TARGET; axis++) {
        bool is_set = **point_axis(a, axis) && !g_str_equal(*point_axis(a, axis), POINT_OWN_CC);
        if (point_differs(a, b, axis) && (!point_differs(a, b, AXIS_SUITE) || is_set))
            point_set(point_axis(shared, axis), "");
    }
    if (g_str_equal(shared->cc, POINT_OWN_CC))
        point_set(&shared->cc, "");
    for (char **assignment = b->env; *assignment; assignment++) {
        g_autofree char *name = g_strndup(*assignment, strcspn(*assignment, "="));
        if (!g_strv_contains((const char *const *)a->env, *assignment))
            shared->env = g_environ_unsetenv(shared->env, name);
    }
    return g_strchug(point_variant(shared));
}

static const Point *candidate_at(const Duels *duels, guint index)
{
    return ((Duel *)duels->all->pdata[index])->pair->candidate->entry->point;
}

static const char *verdict_word(const Duel *duel)
{
    const Pair *pair = duel->pair;
    return duel->is_broken && !pair->is_bound ? "broken" : verdict_name(pair->verdict);
}

char **duel_cells(const Duels *duels, const Duel *duel)
{
    const Pair *pair = duel->pair;
    const Point *a = pair->baseline->entry->point, *b = pair->candidate->entry->point;
    /* Duels come suite by suite. */
    bool names_suite = point_differs(candidate_at(duels, 0), candidate_at(duels, duels->all->len - 1), AXIS_SUITE);
    bool has_ratio = !isnan(pair->ratio), is_two = point_differs(a, b, AXIS_KERNEL);
    bool is_scaled = !pair->is_bound && !metric_is_exact(pair->candidate->metric);
    char *cells[] = {
        g_strconcat(names_suite ? b->suite : "", names_suite ? ": " : "", is_two ? a->kernel : "", is_two ? " → " : "",
                    b->kernel, NULL),
        shared_variant(a, b),
        spell_value(pair->baseline, pair->baseline->ns),
        spell_value(pair->candidate, is_scaled ? pair->baseline->ns * pair->ratio : pair->candidate->ns),
        has_ratio && !pair->is_bound ? format_ratio(pair->ratio) : g_strdup(""),
        has_ratio && !pair->is_identical ? format_interval(pair->low, pair->high)
                                         : g_strdup(pair->is_identical ? "identical code" : ""),
        g_strdup(verdict_word(duel)),
        NULL,
    };
    return g_memdup2(cells, sizeof cells);
}

static Align align_of(size_t column)
{
    return column >= 2 && column <= 4 ? ALIGN_RIGHT : ALIGN_LEFT;
}

static void add_row(Table *table, const Duels *duels, const Duel *duel)
{
    static const Colour COLOURS[] = {
        [VERDICT_INCONCLUSIVE] = COLOUR_WARNING, [VERDICT_SLOWER] = COLOUR_BAD, [VERDICT_FASTER] = COLOUR_GOOD};
    const Pair *pair = duel->pair;
    const Colour colours[] = {[2] = pair->baseline->status == STATUS_OK ? COLOUR_NONE : COLOUR_WARNING,
                              [3] = pair->candidate->status == STATUS_OK ? COLOUR_NONE : COLOUR_WARNING,
                              [6] = duel->is_broken ? COLOUR_BAD : COLOURS[pair->verdict]};
    g_auto(GStrv) cells = duel_cells(duels, duel);
    for (size_t i = 0; i < G_N_ELEMENTS(colours); i++)
        table_add(table, align_of(i), terminal_colour(colours[i]), "%s", cells[i]);
    table_end_row(table);
}

void duels_print(const Duels *duels, bool is_verbose)
{
    static const char *const HEADINGS[] = {"kernel", "with", "A", "B", "B/A", "99% interval", "verdict"};
    g_autoptr(Table) table = table_new("  ");
    for (size_t i = 0; i < G_N_ELEMENTS(HEADINGS); i++)
        table_add(table, align_of(i), terminal_colour(COLOUR_FAINT), "%s", HEADINGS[i]);
    table_end_row(table);
    guint identical = 0;
    for (guint i = 0; i < duels->all->len; i++)
        identical += ((Duel *)duels->all->pdata[i])->pair->is_identical;
    bool hides_identical = identical > MOST_IDENTICAL_ROWS && !is_verbose;
    for (guint i = 0; i < duels->all->len; i++)
        if (!hides_identical || !((Duel *)duels->all->pdata[i])->pair->is_identical)
            add_row(table, duels, duels->all->pdata[i]);
    if (!hides_identical || identical < duels->all->len)
        table_print(table, stdout);
    if (hides_identical)
        terminal_line(COLOUR_NONE, "  %u%s are the same, with identical code; -v lists them.", identical,
                      identical < duels->all->len ? " more" : "");
    for (guint i = 0; is_verbose && i < duels->all->len; i++)
        spread_print(((Duel *)duels->all->pdata[i])->contest);
    g_auto(GStrv) notes = duels_notes(duels);
    fputs(*notes ? "\n" : "", stdout);
    for (char **line = notes; *line; line++)
        terminal_line(COLOUR_NONE, "%s", *line);
}

json_t *json_of_duels(const Duels *duels, bool is_verbose)
{
    json_t *results = json_array();
    for (guint i = 0; i < duels->all->len; i++) {
        const Duel *duel = duels->all->pdata[i];
        const Pair *pair = duel->pair;
        json_t *result = json_of_point(pair->candidate->entry->point);
        Status status = pair->candidate->status != STATUS_OK ? pair->candidate->status : pair->baseline->status;
        json_object_set_new(result, "threshold",
                            json_real(bench_threshold(duel->contest->bench, pair->candidate->entry)));
        json_object_update_new(result, json_pack("{ss so so ss sb so so so}", "verdict", verdict_name(pair->verdict),
                                                 "ratio", json_of_number(pair->ratio), "interval",
                                                 json_of_interval(pair->low, pair->high), "status", status_name(status),
                                                 "identical", pair->is_identical, "as_linked",
                                                 json_of_number(duel->as_linked ? duel->as_linked : NAN), "a",
                                                 json_of_seat(pair->baseline, is_verbose), "b",
                                                 json_of_seat(pair->candidate, is_verbose)));
        json_array_append_new(results, result);
    }
    return results;
}
