#include "cmd/view/duels.h"

#include "cmd/view/json.h"
#include "cmd/view/spread.h"
#include "cmd/view/table.h"
#include "cmd/view/terminal.h"
#include "core/search/case.h"
#include "probes/text.h"

#include <math.h>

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
        if (seat->status != STATUS_OK)
            note(notes, "%s at %c with %s: %s: %s", kernel, 'A' + side, variant, status_name(seat->status),
                 seat->detail);
        else if (seat_is_empty(seat))
            note(notes,
                 "%s at %c is as fast as an empty loop with %s, so it was probably optimised away: see PH_KEEP and "
                 "PH_HIDE.",
                 kernel, 'A' + side, variant);
    }
    const Point *point = duel->pair->candidate->entry->point;
    g_autofree char *variant = point_variant(point), *change = ratio_words(duel->as_linked);
    if (duel->as_linked)
        note(notes,
             "%s with %s is %s only in the layout as linked, and the same across layouts: that is placement, which any "
             "edit may change.",
             point->kernel, variant, change);
    else if (duel->has_moved && duel->pair->is_identical)
        note(notes, "%s with %s is the same code, moved: if your own build times it differently, that is placement.",
             point->kernel, variant);
}

char **duels_notes(const Duels *duels)
{
    char **notes = g_new0(char *, 1);
    for (guint i = 0; i < duels->all->len; i++)
        note_duel(&notes, duels->all->pdata[i]);
    for (int side = 0; side < 2; side++) {
        const GPtrArray *only = side ? duels->only_b : duels->only_a;
        for (guint i = 0; i < only->len; i++)
            note(&notes, "Only %c has %s.", 'A' + side, ((Entry *)only->pdata[i])->point->kernel);
    }
    return notes;
}

static void add_time(Table *table, const Seat *seat, double ns)
{
    g_autofree char *time =
        isfinite(ns) ? format_time(ns) : g_strdup(seat->status == STATUS_OK ? "" : status_name(seat->status));
    table_add(table, ALIGN_RIGHT, terminal_colour(seat->status == STATUS_OK ? COLOUR_NONE : COLOUR_WARNING), "%s",
              time);
}

/* What the two sides have in common. */
static char *shared_variant(const Point *a, const Point *b)
{
    g_autoptr(Point) shared = point_copy(b);
    for (Axis axis = AXIS_CC; axis <= AXIS_TARGET; axis++)
        if (point_differs(a, b, axis))
            point_set(point_axis(shared, axis), "");
    for (char **assignment = b->env; *assignment; assignment++) {
        g_autofree char *name = g_strndup(*assignment, strcspn(*assignment, "="));
        if (!g_strv_contains((const char *const *)a->env, *assignment))
            shared->env = g_environ_unsetenv(shared->env, name);
    }
    return g_strchug(point_variant(shared));
}

static void add_row(Table *table, const Pair *pair, bool names_suite)
{
    static const Colour COLOURS[] = {
        [VERDICT_INCONCLUSIVE] = COLOUR_WARNING, [VERDICT_SLOWER] = COLOUR_BAD, [VERDICT_FASTER] = COLOUR_GOOD};
    const Point *a = pair->baseline->entry->point, *b = pair->candidate->entry->point;
    bool has_ratio = !isnan(pair->ratio), is_two = point_differs(a, b, AXIS_KERNEL);
    g_autofree char *variant = shared_variant(a, b), *ratio = format_ratio(pair->ratio),
                    *interval = format_interval(pair->low, pair->high);
    table_add(table, ALIGN_LEFT, "", "%s%s%s%s%s", names_suite ? b->suite : "", names_suite ? ": " : "",
              is_two ? a->kernel : "", is_two ? " → " : "", b->kernel);
    table_add(table, ALIGN_LEFT, "", "%s", variant);
    add_time(table, pair->baseline, pair->baseline->ns);
    add_time(table, pair->candidate, pair->is_bound ? pair->candidate->ns : pair->baseline->ns * pair->ratio);
    table_add(table, ALIGN_RIGHT, "", "%s", has_ratio && !pair->is_bound ? ratio : "");
    table_add(table, ALIGN_LEFT, "", "%s", pair->is_identical ? "identical code" : has_ratio ? interval : "");
    table_add(table, ALIGN_LEFT, terminal_colour(COLOURS[pair->verdict]), "%s", verdict_name(pair->verdict));
    table_end_row(table);
}

void duels_print(const Duels *duels, bool is_verbose)
{
    static const char *const HEADINGS[] = {"kernel", "with", "A", "B", "B/A", "99% interval", "verdict"};
    g_autoptr(Table) table = table_new("  ");
    for (size_t i = 0; i < G_N_ELEMENTS(HEADINGS); i++)
        table_add(table, i >= 2 && i <= 4 ? ALIGN_RIGHT : ALIGN_LEFT, terminal_colour(COLOUR_FAINT), "%s", HEADINGS[i]);
    table_end_row(table);
    bool names_suite = false;
    for (guint i = 1; i < duels->all->len; i++)
        names_suite |= point_differs(((Duel *)duels->all->pdata[0])->pair->candidate->entry->point,
                                     ((Duel *)duels->all->pdata[i])->pair->candidate->entry->point, AXIS_SUITE);
    for (guint i = 0; i < duels->all->len; i++)
        add_row(table, ((Duel *)duels->all->pdata[i])->pair, names_suite);
    table_print(table, stdout);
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
