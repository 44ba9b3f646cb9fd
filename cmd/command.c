#include "cmd/command.h"

#include "core/config/error.h"
#include "core/config/suggest.h"
#include "probes/text.h"

static bool refuse(const GError *cause, const char *command, const GOptionEntry *const *tables, GError **error)
{
    g_autofree char *flag = text_capture("option (-[OfmDW]\\S+)$", cause->message);
    if (flag)
        return error_set(error, "%s is a compiler's flag; write --flags=%s, or a point in quotes: 'flags=-O2 -g'", flag,
                         flag);
    g_autofree char *typed = text_capture("--([\\w-]+)", cause->message);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; *tables; tables++)
        for (const GOptionEntry *entry = *tables; entry->long_name; entry++)
            if (!(entry->flags & G_OPTION_FLAG_HIDDEN))
                g_ptr_array_add(names, (gpointer)entry->long_name);
    g_ptr_array_add(names, NULL);
    bool is_unknown = typed && cause->code == G_OPTION_ERROR_UNKNOWN_OPTION;
    g_autofree char *near = is_unknown ? suggest_near(typed, (const char *const *)names->pdata) : g_strdup("");
    return error_set(error, "%c%s%s; see `perfhunt %s --help`", g_ascii_tolower(*cause->message), cause->message + 1,
                     near, command);
}

bool command_parse(char ***arguments, const CommandHelp *help, const GOptionEntry *const *tables, GError **error)
{
    g_autofree char *command = g_strdup((*arguments)[0]), *name = g_strconcat("perfhunt ", command, NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(help->operands);
    g_option_context_set_summary(context, help->summary);
    g_option_context_set_description(context, help->examples);
    for (const GOptionEntry *const *table = tables; *table; table++)
        g_option_context_add_main_entries(context, *table, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, arguments, &cause))
        return refuse(cause, command, tables, error);
    /* GLib leaves the "--" in when an operand after it looks like an option. */
    for (char **word = *arguments; *word; word++)
        if (g_str_equal(*word, "--")) {
            g_free(*word);
            memmove(word, word + 1, (g_strv_length(word + 1) + 1) * sizeof *word);
            break;
        }
    return true;
}
