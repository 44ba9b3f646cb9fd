/* perfhunt merge
 *
 *     nightly.db: 12 new runs, 340 new timings
 */
#include "cmd/command.h"

#include "cmd/view/json.h"
#include "cmd/view/terminal.h"
#include "core/config/error.h"
#include "core/repo/project.h"
#include "probes/host.h"
#include "store/merge.h"

static const CommandHelp HELP = {
    "OTHER.db",
    "Brings a colleague's or a CI runner's store into this one, whole or not at all. The other is only read.\n"
    "Merging it again adds only what it has gained since.",
    "Examples:\n"
    "  perfhunt merge nightly.db\n"
    "  perfhunt merge ../other-clone/.git/perfhunt/timings.db --db all.db\n",
};

static bool merge(const char *other, const char *db, bool is_json, GError **error)
{
    g_autofree char *path = project_find_store(db, error);
    g_autoptr(HostLock) lock = path ? host_lock(HOST_WORKING, error) : NULL;
    StoreMerged merged;
    if (!lock || !store_merge(path, other, &merged, error))
        return false;
    if (is_json)
        json_print(json_pack("{sI sI}", "runs", (json_int_t)merged.runs, "timings", (json_int_t)merged.timings));
    else
        terminal_line(COLOUR_NONE, "%s: %" G_GINT64_FORMAT " new %s, %" G_GINT64_FORMAT " new %s", other, merged.runs,
                      merged.runs == 1 ? "run" : "runs", merged.timings, merged.timings == 1 ? "timing" : "timings");
    return true;
}

ExitStatus merge_command(char ***arguments, GError **error)
{
    g_autofree char *db = NULL;
    gboolean is_json = FALSE;
    const GOptionEntry OPTIONS[] = {
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &db, "The store to add to (.git/perfhunt/timings.db)", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &is_json, "Print one JSON object", NULL},
        G_OPTION_ENTRY_NULL,
    };
    bool ok = command_parse(arguments, &HELP, (const GOptionEntry *[]){OPTIONS, NULL}, error) &&
              (g_strv_length(*arguments) == 2 || error_set(error, "merge takes one store: perfhunt merge OTHER.db")) &&
              merge((*arguments)[1], db, is_json, error);
    return ok ? EXIT_ANSWERED : EXIT_ERROR;
}
