#include "cmd/view/hosts.h"

#include "cmd/view/json.h"
#include "cmd/view/table.h"
#include "cmd/view/terminal.h"
#include "probes/text.h"

#include <math.h>

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static double number_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static double bound_of(const json_t *object, size_t end)
{
    return number_of(json_array_get(json_object_get(object, "interval"), end));
}

Point *point_of_json(const json_t *object)
{
    Point *point = point_new();
    for (Axis axis = AXIS_SUITE; axis < AXIS_ENV; axis++)
        point_set(point_axis(point, axis), text_at(object, axis_name(axis)));
    const json_t *env = json_object_get(object, "env");
    for (size_t i = 0; i < json_array_size(env); i++)
        text_add_once(&point->env, json_string_value(json_array_get(env, i)));
    return point;
}

static char *variant_of(const json_t *object)
{
    g_autoptr(Point) point = point_of_json(object);
    return point_variant(point);
}

/* Objects set out in lines and a column for each host: {line: {host: object}}, in order of first appearance. */
static void file_under(json_t *lines, const char *line, const char *host, json_t *object)
{
    if (!json_object_get(lines, line))
        json_object_set_new(lines, line, json_object());
    json_object_set(json_object_get(lines, line), host, object);
}

typedef enum { SHOWS, ABSENT, UNCLEAR, UNTIMED, SIGHTINGS } Sighting;

/* A slowdown is only called absent where the interval rules it out. */
static Sighting sighting_of(const json_t *comparison, double threshold)
{
    const char *verdict = text_at(comparison, "verdict");
    if (g_str_equal(verdict, "slower"))
        return SHOWS;
    if (g_str_equal(verdict, "same") || g_str_equal(verdict, "faster") || bound_of(comparison, 1) <= 1 + threshold)
        return ABSENT;
    return isnan(bound_of(comparison, 0)) ? UNTIMED : UNCLEAR;
}

static void add_sighting(GString *list, const char *host, const json_t *comparison, Sighting sighting)
{
    double high = bound_of(comparison, 1);
    g_autofree char *size = sighting == UNCLEAR || isnan(high)
                                ? format_interval(bound_of(comparison, 0), isnan(high) ? INFINITY : high)
                                : format_ratio(number_of(json_object_get(comparison, "ratio")));
    g_string_append_printf(list, "%s%s", list->len ? " and " : "", host);
    if (sighting != UNTIMED)
        g_string_append_printf(list, " (%s)", size);
}

/* "`claim` on zen4 (8.9x), but not on zen2 (1.00x)."; NULL if it shows nowhere. */
static json_t *say_where(const char *claim, json_t *by_host, char *const *hosts, double threshold)
{
    static const char *const LEADS[] = {" on ", ", but not on ", "; it is unclear on ", "; it was not timed on "};
    g_autoptr(GString) sentence = g_string_new(claim);
    for (Sighting sighting = SHOWS; sighting < SIGHTINGS; sighting++) {
        g_autoptr(GString) list = g_string_new(NULL);
        for (char *const *host = hosts; *host; host++)
            if (sighting_of(json_object_get(by_host, *host), threshold) == sighting)
                add_sighting(list, *host, json_object_get(by_host, *host), sighting);
        if (list->len)
            g_string_append_printf(sentence, "%s%s", LEADS[sighting], list->str);
        else if (sighting == SHOWS)
            return NULL;
    }
    return json_of_text(g_string_append_c(sentence, '.')->str);
}

static void print_sentences(const json_t *sentences, const char *indent)
{
    fputs(json_array_size(sentences) ? "\n" : "", stdout);
    for (size_t i = 0; i < json_array_size(sentences); i++)
        terminal_line(COLOUR_NONE, "%s%s", indent, json_string_value(json_array_get(sentences, i)));
}

static void add_heading(Table *table, Align align, const char *text)
{
    table_add(table, align, terminal_colour(COLOUR_FAINT), "%s", text);
}

static json_t *first_cell(const json_t *row)
{
    return json_array_get(json_object_get(row, "cells"), 0);
}

static json_t *rows_by_kernel(const HostGrid *grid)
{
    json_t *kernels = json_object();
    for (guint i = 0; i < grid->rows->len; i++) {
        const json_t *cell = first_cell(grid->rows->pdata[i]);
        g_autofree char *title = g_strconcat(grid->names_suite ? text_at(cell, "suite") : "",
                                             grid->names_suite ? ": " : "", text_at(cell, "kernel"), NULL);
        file_under(kernels, title, text_at(cell, "host"), grid->rows->pdata[i]);
    }
    return kernels;
}

/* A sentence for each pair of variants that is a surprise on any host. */
static json_t *describe_kernel(const HostGrid *grid, json_t *rows)
{
    json_auto_t *claims = json_object(), *surprising = json_object();
    for (char *const *host = grid->hosts; *host; host++) {
        const json_t *pairs = json_object_get(json_object_get(rows, *host), "pairs");
        for (size_t i = 0; i < json_array_size(pairs); i++) {
            json_t *pair = json_array_get(pairs, i);
            g_autofree char *a = variant_of(json_object_get(pair, "a")), *b = variant_of(json_object_get(pair, "b"));
            g_autofree char *claim = g_strdup_printf("%s is slower than %s", b, a);
            file_under(claims, claim, *host, pair);
            if (json_is_true(json_object_get(pair, "surprise")))
                json_object_set_new(surprising, claim, json_true());
        }
    }
    json_t *sentences = json_array(), *unused;
    const char *claim;
    json_object_foreach(surprising, claim, unused) json_array_append_new(
        sentences, say_where(claim, json_object_get(claims, claim), grid->hosts, grid->threshold));
    return sentences;
}

static void add_cell(Table *table, const HostGrid *grid, const json_t *cell)
{
    double ns = number_of(json_object_get(cell, "value")), ratio = number_of(json_object_get(cell, "ratio_to_best"));
    g_autofree char *value = format_value(grid->metric, ns), *times = format_ratio(ratio);
    if (isnan(ns))
        table_add(table, ALIGN_RIGHT, terminal_colour(COLOUR_WARNING), "%s", cell ? text_at(cell, "status") : "-");
    else
        table_add(table, ALIGN_RIGHT, "", "%s ±%.1f%%", value, ns ? 100 * (bound_of(cell, 1) / ns - 1) : 0);
    table_add(table, ALIGN_RIGHT, terminal_colour(ratio == 1 ? COLOUR_GOOD : COLOUR_NONE), "%s",
              isnan(ns)    ? ""
              : ratio == 1 ? "best"
                           : times);
}

static void print_cells(const HostGrid *grid, json_t *variants)
{
    g_autoptr(Table) table = table_new("  ");
    add_heading(table, ALIGN_LEFT, "with");
    for (char *const *host = grid->hosts; *host; host++) {
        add_heading(table, ALIGN_RIGHT, *host);
        add_heading(table, ALIGN_RIGHT, "vs best");
    }
    table_end_row(table);
    const char *variant;
    json_t *cells;
    json_object_foreach(variants, variant, cells)
    {
        table_add(table, ALIGN_LEFT, "", "%s", variant);
        for (char *const *host = grid->hosts; *host; host++)
            add_cell(table, grid, json_object_get(cells, *host));
        table_end_row(table);
    }
    table_print(table, stdout);
}

static void add_troubles(json_t *sentences, const char *host, const char *variant, const json_t *cell)
{
    if (!g_str_equal(text_at(cell, "status"), "ok"))
        json_array_append_new(sentences, json_sprintf("On %s, %s: %s: %s", host, variant, text_at(cell, "status"),
                                                      text_at(cell, "detail")));
    else if (json_is_true(json_object_get(cell, "optimised_away")))
        json_array_append_new(sentences, json_sprintf("On %s, %s is as fast as an empty loop, so it was probably "
                                                      "optimised away: see PH_KEEP and PH_HIDE.",
                                                      host, variant));
}

static void print_kernel(const HostGrid *grid, const char *title, json_t *rows)
{
    json_auto_t *variants = json_object(), *sentences = describe_kernel(grid, rows);
    for (char *const *host = grid->hosts; *host; host++) {
        const json_t *cells = json_object_get(json_object_get(rows, *host), "cells");
        for (size_t i = 0; i < json_array_size(cells); i++) {
            g_autofree char *variant = variant_of(json_array_get(cells, i));
            file_under(variants, variant, *host, json_array_get(cells, i));
            add_troubles(sentences, *host, variant, json_array_get(cells, i));
        }
    }
    terminal_line(COLOUR_BOLD, "%s", title);
    print_cells(grid, variants);
    print_sentences(sentences, "  ");
    putchar('\n');
}

/* Names each node's CPU; and its kernels, where a host has had several nodes. */
static void print_nodes(const HostGrid *grid, const char *host)
{
    json_auto_t *nodes = json_object();
    for (guint i = 0; i < grid->rows->len; i++) {
        json_t *cell = first_cell(grid->rows->pdata[i]);
        g_autofree char *node = g_strdup_printf("%s, %s", text_at(cell, "node"), text_at(cell, "cpu"));
        if (g_str_equal(text_at(cell, "host"), host))
            file_under(nodes, node, text_at(cell, "kernel"), cell);
    }
    const char *node, *kernel;
    json_t *kernels, *cell;
    json_object_foreach(nodes, node, kernels)
    {
        g_autoptr(GString) list = g_string_new(NULL);
        json_object_foreach(kernels, kernel, cell)
            g_string_append_printf(list, "%s%s", list->len ? ", " : ": ", kernel);
        terminal_line(COLOUR_FAINT, "%s is %s%s", host, node, json_object_size(nodes) > 1 ? list->str : "");
    }
}

void hosts_print_grid(const HostGrid *grid)
{
    json_auto_t *kernels = rows_by_kernel(grid);
    const char *title;
    json_t *rows;
    json_object_foreach(kernels, title, rows) print_kernel(grid, title, rows);
    for (char *const *host = grid->hosts; *host; host++)
        print_nodes(grid, *host);
    guint resumed = 0;
    for (guint i = 0; i < grid->rows->len; i++)
        resumed += json_is_true(json_object_get(grid->rows->pdata[i], "resumed"));
    if (resumed)
        terminal_line(COLOUR_NONE, "%u of these %u columns were timed by an earlier run that did not finish.", resumed,
                      grid->rows->len);
}

json_t *hosts_json_of_grid(const HostGrid *grid)
{
    json_t *cells = json_array(), *surprises = json_array(), *summary = json_array(), *rows, *item;
    size_t index;
    for (guint i = 0; i < grid->rows->len; i++) {
        const json_t *row = grid->rows->pdata[i];
        json_array_foreach(json_object_get(row, "cells"), index, item)
            json_object_set_new(item, "resumed", json_boolean(json_object_get(row, "resumed")));
        json_array_foreach(json_object_get(row, "surprises"), index, item)
            json_object_set(item, "host", json_object_get(first_cell(row), "host"));
        json_array_extend(cells, json_object_get(row, "cells"));
        json_array_extend(surprises, json_object_get(row, "surprises"));
    }
    json_auto_t *kernels = rows_by_kernel(grid);
    const char *title;
    json_object_foreach(kernels, title, rows)
    {
        json_auto_t *sentences = describe_kernel(grid, rows);
        json_array_foreach(sentences, index, item)
            json_array_append_new(summary, json_sprintf("%s: %s", title, json_string_value(item)));
    }
    return json_pack("{so so so}", "cells", cells, "surprises", surprises, "summary", summary);
}

static json_t *results_by_line(json_t *results)
{
    json_t *lines = json_object(), *result;
    size_t index;
    bool names_suite = false;
    json_array_foreach(results, index, result) names_suite |=
        !g_str_equal(text_at(result, "suite"), text_at(json_array_get(results, 0), "suite"));
    json_array_foreach(results, index, result)
    {
        g_autofree char *variant = variant_of(result);
        g_autofree char *line = g_strdup_printf("%s%s%s with %s", names_suite ? text_at(result, "suite") : "",
                                                names_suite ? ": " : "", text_at(result, "kernel"), variant);
        file_under(lines, line, text_at(result, "host"), result);
    }
    return lines;
}

json_t *hosts_describe_results(json_t *answer, char *const *hosts)
{
    json_auto_t *lines = results_by_line(json_object_get(answer, "results"));
    json_t *sentences = json_array(), *by_host;
    const char *line;
    json_object_foreach(lines, line, by_host)
    {
        g_autofree char *claim = g_strconcat(line, " is slower", NULL);
        json_array_append_new(sentences, say_where(claim, by_host, hosts, 0));
    }
    json_auto_t *broken = results_by_line(json_object_get(answer, "broken"));
    json_object_foreach(broken, line, by_host)
    {
        g_autoptr(GString) list = g_string_new(NULL);
        const char *host;
        json_t *point;
        json_object_foreach(by_host, host, point)
            g_string_append_printf(list, "%s%s (%s)", list->len ? " and " : "", host, text_at(point, "status"));
        json_array_append_new(sentences, json_sprintf("%s is newly broken on %s.", line, list->str));
    }
    return sentences;
}

static void add_result(Table *table, const json_t *result)
{
    double ratio = number_of(json_object_get(result, "ratio"));
    const char *verdict = text_at(result, "verdict");
    g_autofree char *times = format_ratio(ratio);
    Colour colour = g_str_equal(verdict, "slower")   ? COLOUR_BAD
                    : g_str_equal(verdict, "faster") ? COLOUR_GOOD
                    : g_str_equal(verdict, "same")   ? COLOUR_NONE
                                                     : COLOUR_WARNING;
    if (isnan(ratio))
        table_add(table, ALIGN_LEFT, terminal_colour(colour), "%s", result ? text_at(result, "status") : "-");
    else
        table_add(table, ALIGN_LEFT, terminal_colour(colour), "%s%s %s", isnan(bound_of(result, 1)) ? "over " : "",
                  times, verdict);
}

/* What every host says is said once. */
static json_t *gather_notes(const json_t *hosts)
{
    static const char *const LISTS[][2] = {{"notes", ""}, {"new", "New kernel: "}, {"removed", "Removed kernel: "}};
    json_auto_t *notes = json_object();
    json_t *host, *item, *sayers, *sentences = json_array();
    size_t index, place;
    json_array_foreach(hosts, index, host) for (size_t i = 0; i < G_N_ELEMENTS(LISTS); i++)
        json_array_foreach(json_object_get(json_object_get(host, "answer"), LISTS[i][0]), place, item)
    {
        g_autofree char *note = g_strconcat(LISTS[i][1], json_string_value(item), NULL);
        file_under(notes, note, text_at(host, "host"), item);
    }
    const char *note, *name;
    json_object_foreach(notes, note, sayers)
    {
        g_autoptr(GString) names = g_string_new(NULL);
        json_object_foreach(sayers, name, item)
            g_string_append_printf(names, "%s%s", names->len ? " and " : "On ", name);
        json_array_append_new(sentences, json_object_size(sayers) == json_array_size(hosts)
                                             ? json_string(note)
                                             : json_sprintf("%s: %s", names->str, note));
    }
    return sentences;
}

void hosts_print_results(json_t *answer, char *const *hosts)
{
    json_auto_t *lines = results_by_line(json_object_get(answer, "results"));
    g_autoptr(Table) table = table_new("  ");
    add_heading(table, ALIGN_LEFT, "B/A");
    for (char *const *host = hosts; *host; host++)
        add_heading(table, ALIGN_LEFT, *host);
    table_end_row(table);
    const char *line;
    json_t *by_host;
    json_object_foreach(lines, line, by_host)
    {
        table_add(table, ALIGN_LEFT, "", "%s", line);
        for (char *const *host = hosts; *host; host++)
            add_result(table, json_object_get(by_host, *host));
        table_end_row(table);
    }
    if (json_object_size(lines))
        table_print(table, stdout);
    print_sentences(json_object_get(answer, "summary"), "");
    json_auto_t *notes = gather_notes(json_object_get(answer, "hosts"));
    print_sentences(notes, "");
}
