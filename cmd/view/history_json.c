#include "cmd/view/history.h"

#include "cmd/view/json.h"
#include "core/config/point.h"

#include <math.h>

static const char *id_at(const History *history, guint place)
{
    return history_commit(history, place)->line.id;
}

static json_t *json_of_setting(const ArchiveSeries *setting)
{
    g_auto(GStrv) env = flags_split(setting->env);
    return json_pack("{so so so so so so so so so so}", "suite", json_of_text(setting->suite), "kernel",
                     json_of_text(setting->kernel), "cc", json_of_text(setting->cc), "flags",
                     json_of_text(setting->flags), "target", json_of_text(setting->target), "env",
                     env ? json_of_texts(env) : json_array(), "host", json_of_text(setting->host), "cpu",
                     json_of_text(setting->cpu), "metric", json_of_text(setting->metric), "cc_version",
                     json_of_text(setting->cc_version));
}

json_t *json_of_step(const History *history, const HistoryStep *step)
{
    json_t *object = json_of_setting(step->setting);
    json_object_update_new(object,
                           json_pack("{ss so so so so ss si ss ss ss sb so}", "commit", id_at(history, step->to),
                                     "subject", json_of_text(history_commit(history, step->to)->subject), "ratio",
                                     json_of_number(step->ratio), "before", json_of_number(step->before), "after",
                                     json_of_number(step->after), "previous", id_at(history, step->from), "candidates",
                                     step->candidates, "good", id_at(history, step->good), "bad",
                                     id_at(history, step->bad), "basis", step_basis_name(step->basis), "undone",
                                     step->is_undone, "command", json_of_text(step->command)));
    return object;
}

json_t *json_of_switch(const History *history, const HistorySwitch *change)
{
    return json_pack("{ss ss so so}", "kind", switch_kind_name(change->kind), "commit", id_at(history, change->place),
                     "from", json_of_text(change->from), "to", json_of_text(change->to));
}

static void add_json(GString *text, json_t *value)
{
    json_auto_t *owned = value;
    g_autofree char *dumped = json_dumps(owned, JSON_REAL_PRECISION(9) | JSON_ENCODE_ANY);
    g_string_append(text, dumped);
}

static void add_number(GString *text, const char *before, double number)
{
    char digits[32];
    g_string_append(text, before);
    if (isfinite(number))
        g_string_append_len(text, digits, strfromd(digits, sizeof digits, "%.9g", number));
    else
        g_string_append(text, "null");
}

/* There may be millions, so they are not built as objects. */
static void add_point(GString *text, const History *history, const HistoryPoint *point)
{
    g_string_append(text, "\n      {\"commit\": \"");
    g_string_append(text, id_at(history, point->place));
    add_number(text, "\", \"value\": ", point->value);
    if (point->failure) {
        g_string_append(text, ", \"status\": ");
        add_json(text, json_of_text(g_quark_to_string(point->failure)));
    }
    if (!isnan(point->low)) {
        add_number(text, ", \"interval\": [", point->low);
        add_number(text, ", ", point->high);
        g_string_append_c(text, ']');
    }
    if (!isnan(point->ratio_to_anchor))
        add_number(text, ", \"ratio_to_anchor\": ", point->ratio_to_anchor);
    g_string_append(text, point->is_aside ? ", \"aside\": true}" : "}");
}

static void add_series(GString *text, const History *history, const HistorySeries *series)
{
    json_t *object = json_of_setting(series->names), *changes = json_array();
    for (guint i = 0; i < series->switches->len; i++)
        json_array_append_new(changes, json_of_switch(history, &g_array_index(series->switches, HistorySwitch, i)));
    json_object_set_new(object, "changes", changes);
    add_json(text, object);
    g_string_truncate(text, text->len - strlen("}"));
    g_string_append(text, ", \"points\": [");
    for (guint i = 0; i < series->points->len; i++) {
        g_string_append(text, i ? "," : "");
        add_point(text, history, &g_array_index(series->points, HistoryPoint, i));
    }
    g_string_append(text, "]}");
}

static void print_item(GString *text, bool is_first)
{
    fputs(is_first ? "\n    " : ",\n    ", stdout);
    fwrite(text->str, 1, text->len, stdout);
    g_string_truncate(text, 0);
}

void history_print_json(const History *history)
{
    g_autoptr(GString) text = g_string_new(NULL);
    printf("{\n  \"elsewhere\": %u,\n  \"steps\": [", history->elsewhere);
    for (guint i = 0; i < history->steps->len; i++) {
        add_json(text, json_of_step(history, history->steps->pdata[i]));
        print_item(text, i == 0);
    }
    fputs("\n  ],\n  \"series\": [", stdout);
    for (guint i = 0; i < history->series->len; i++) {
        add_series(text, history, history->series->pdata[i]);
        print_item(text, i == 0);
    }
    puts("\n  ]\n}");
}
