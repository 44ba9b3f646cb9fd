#include "cmd/lookback.h"

#include "cmd/job.h"
#include "core/config/error.h"
#include "core/repo/span.h"

static bool split_list(const char *option, char ***list, bool has_commas, GError **error)
{
    g_auto(GStrv) typed = g_steal_pointer(list);
    plan_add_values(list, typed, has_commas);
    return !typed || *list || error_set(error, "--%s needs a value", option);
}

static bool take_span(Lookback *lookback, char **arguments, GError **error)
{
    if (g_strv_length(arguments + 1) + !!lookback->span > 1)
        return error_set(error, "%s takes one revision or one range, as in v1.0..HEAD; -k chooses kernels", *arguments);
    if (arguments[1])
        lookback->span = g_strdup(arguments[1]);
    return true;
}

bool lookback_parse(Lookback *lookback, char ***arguments, const CommandHelp *help, const GOptionEntry *own,
                    GError **error)
{
    HistoryQuery *query = &lookback->query;
    g_autofree char *filter = NULL, *threshold = NULL;
    const GOptionEntry SHARED[] = {
        {"kernel", 'k', 0, G_OPTION_ARG_FILENAME, &filter, "Only the kernels and cases that match", "REGEX"},
        {"cc", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &query->cc, "Only these compilers", "CC,..."},
        {"flags", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &query->flags, "Only this set of flags; repeat it for more",
         "FLAGS"},
        {"target", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &query->target, "Only these targets; `default` is none",
         "CPU,..."},
        {"host", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &query->host, "Only these hosts", "NAME,..."},
        {"suite", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &query->suite, "Only these suites", "NAME,..."},
        {"metric", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &query->metric, "Only these metrics", "NAME,..."},
        {"rev", 0, 0, G_OPTION_ARG_FILENAME, &lookback->span, "Only this range, as the operand does", "A..B"},
        {"threshold", 0, 0, G_OPTION_ARG_FILENAME, &threshold, "The least change that counts (2)", "PERCENT"},
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &query->db, "Read this store, not the project's", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    if (!command_parse(arguments, help, (const GOptionEntry *[]){SHARED, own, NULL}, error))
        return false;
    query->is_threshold_typed = threshold;
    return take_span(lookback, *arguments, error) && job_read_filter(filter, &query->kernel, error) &&
           job_read_threshold(threshold, &query->threshold, error) && split_list("cc", &query->cc, true, error) &&
           split_list("flags", &query->flags, false, error) && split_list("target", &query->target, true, error) &&
           split_list("host", &query->host, true, error) && split_list("suite", &query->suite, true, error) &&
           split_list("metric", &query->metric, true, error);
}

static bool resolve_span(Lookback *lookback, GError **error)
{
    Repo *repo = lookback->project->repo;
    HistoryQuery *query = &lookback->query;
    if (span_is_spelled(lookback->span)) {
        g_auto(GStrv) ends = span_ends(repo, lookback->span, error);
        query->base = ends ? repo_resolve(repo, ends[0], error) : NULL;
        query->tip = query->base ? repo_resolve(repo, ends[1], error) : NULL;
        return query->tip;
    }
    g_autoptr(GError) cause = NULL;
    query->tip = repo ? repo_resolve(repo, lookback->span, &cause) : NULL;
    return query->tip || error_set(error, "%s; -k chooses kernels",
                                   cause ? cause->message : "this is not a git repository, so it has no revisions");
}

bool lookback_read(Lookback *lookback, GError **error)
{
    const Project *project = lookback->project = project_open(error);
    if (!project || (lookback->span && !resolve_span(lookback, error)))
        return false;
    if (project->config_path) {
        lookback->config = config_load(project->config_path, project->folder, error);
        if (!lookback->config)
            return false;
        lookback->query.thresholds = lookback->config->thresholds;
    }
    g_autofree char *path = project_store_path(project, lookback->query.db);
    lookback->archive = archive_open(path, error);
    lookback->history =
        lookback->archive ? history_read(lookback->archive, project->repo, &lookback->query, error) : NULL;
    return lookback->history;
}

void lookback_clear(Lookback *lookback)
{
    g_clear_pointer(&lookback->history, history_free);
    g_clear_pointer(&lookback->archive, archive_close);
    g_clear_pointer(&lookback->config, config_free);
    g_clear_pointer(&lookback->project, project_free);
    history_query_clear(&lookback->query);
    g_free(lookback->span);
}
