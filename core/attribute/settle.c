#include "core/attribute/settle.h"

#include "core/build/tree.h"
#include "core/config/point.h"
#include "core/measure/bench.h"
#include "probes/host.h"
#include "probes/text.h"

#include <math.h>

/* A pattern for this name alone, with nothing in it that a terminal would not show. */
static char *exact_pattern(const char *name)
{
    GString *pattern = g_string_new("^");
    for (const guchar *at = (const guchar *)name; *at; at++)
        if (g_ascii_isprint(*at))
            g_string_append_printf(pattern, strchr("\\^$.|?*+()[]{}", *at) ? "\\%c" : "%c", *at);
        else
            g_string_append_printf(pattern, "\\x%02x", *at);
    return g_string_free(g_string_append_c(pattern, '$'), FALSE);
}

static void add_option(GPtrArray *words, const char *name, const char *value)
{
    if (!*value || *value == '-')
        g_ptr_array_add(words, g_strconcat(name, "=", value, NULL));
    else {
        g_ptr_array_add(words, g_strdup(name));
        g_ptr_array_add(words, g_strdup(value));
    }
}

/* What the run that timed it had on its command line and the store's columns do not say. Returns whether that made a
 * suite of its own. */
static bool repeat_arguments(GPtrArray *words, const ArchiveSeries *setting, char **arguments)
{
    bool makes_suite = false;
    for (char **word = arguments + !!*arguments; *word && !g_str_equal(*word, "--"); word++) {
        bool is_suite = text_matches("^--(build|run|read|pattern)(=|$)", *word);
        bool is_repeated = is_suite || text_matches("^--overlay(=|$)", *word);
        bool is_switch =
            text_matches("^(-v|--(json|verbose|again|own-kernels|deep|faster|first-parent|markdown))$", *word);
        bool has_next =
            **word == '-' && !is_switch && !strchr(*word, '=') && word[1] && !g_str_has_prefix(word[1], "--");
        if (text_matches("^--host(=|$)", *word) && !g_str_equal(setting->host, host_name()))
            add_option(words, "--host", setting->host);
        if (is_repeated || g_str_equal(*word, "--own-kernels") ||
            (**word != '-' && !strchr(*word, '=') && language_of(*word)))
            g_ptr_array_add(words, g_strdup(*word));
        if (is_repeated && has_next)
            g_ptr_array_add(words, g_strdup(word[1]));
        makes_suite |= is_suite;
        word += has_next;
    }
    return makes_suite;
}

static void add_variant(GPtrArray *words, const ArchiveSeries *setting)
{
    /* The project's own build has no compiler, and is given nothing that the user did not ask for. */
    if (*setting->cc)
        add_option(words, "--cc", setting->cc);
    if (*setting->cc || *setting->flags)
        add_option(words, "--flags", setting->flags);
    if (*setting->cc || *setting->target)
        add_option(words, "--target", setting->target);
    g_auto(GStrv) env = flags_split(setting->env);
    for (char **assignment = env; env && *assignment; assignment++)
        add_option(words, "--env", *assignment);
}

bool settle_step(const History *history, Archive *archive, const HistoryQuery *query, HistoryStep *step, GError **error)
{
    const ArchiveSeries *setting = step->setting;
    const HistoryCommit *good = history_commit(history, step->good), *bad = history_commit(history, step->bad);
    g_autofree char *line = NULL;
    if (!archive_arguments(archive, setting->id, bad->id, &line, error))
        return false;
    g_auto(GStrv) arguments = flags_split(line ? line : "");
    g_autofree char *pattern = exact_pattern(setting->kernel);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strndup(good->line.id, 10));
    g_ptr_array_add(words, g_strndup(bad->line.id, 10));
    if (step->ratio < 1)
        g_ptr_array_add(words, g_strdup("--faster"));
    add_option(words, "-k", pattern);
    if (!arguments || !repeat_arguments(words, setting, arguments))
        add_option(words, "--suite", setting->suite);
    add_variant(words, setting);
    if (step->series->metric != METRIC_TIME)
        add_option(words, "--metric", setting->metric);
    if (query->is_threshold_typed &&
        query->threshold < thresholds_find(query->thresholds, setting->kernel, DEFAULT_THRESHOLD))
        g_ptr_array_add(words, g_strdup_printf("--threshold=%g%%", query->threshold * 100));
    if (query->db)
        add_option(words, "--db", query->db);
    g_ptr_array_add(words, NULL);
    g_autofree char *joined = flags_join((char **)words->pdata);
    step->command = g_strconcat("perfhunt bisect ", joined, NULL);
    return true;
}
