/* The part of a Job that is about other machines. */
#include "cmd/job.h"

#include "core/lab/machine.h"
#include "core/remote/remote.h"
#include "probes/host.h"
#include "probes/text.h"

static bool is_in_operands(const Job *job, const char *pattern)
{
    for (guint i = 0; i < job->operands->len; i++)
        if (text_matches(pattern, job->operands->pdata[i]))
            return true;
    return false;
}

/* A login node may share its name with the host, and is only left if the user says so. */
const RemoteHost *job_remote_host(const Job *job, const char *name)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1),
                    *word = g_strdup_printf("(^|\\s)host=%s(\\s|$)", escaped);
    g_autofree char *option = job->axes.host ? g_strjoinv(",", job->axes.host) : g_strdup("");
    g_auto(GStrv) listed = g_strsplit_set(option, ", ", -1);
    bool is_named = g_strv_contains((const char *const *)listed, name) || is_in_operands(job, word);
    return is_named || !g_str_equal(name, host_name()) ? hosts_find(job->config->hosts, name) : NULL;
}

/* The default compilers were found on this machine, so there one of them is enough. */
static bool check_compilers(const Job *job, GPtrArray *points, GError **error)
{
    bool are_defaults = !job->axes.cc && !*job->config->cc && !is_in_operands(job, "(^|\\s)cc=");
    g_auto(GStrv) compilers = NULL;
    for (guint i = 0; i < points->len; i++) {
        const Point *point = points->pdata[i];
        if (!suite_builds_compiler(config_suite(job->config, point->suite), point->cc))
            text_add_once(&compilers, point->cc);
    }
    for (char **cc = compilers; cc && *cc; cc++) {
        g_autoptr(GError) absence = NULL;
        g_autofree char *path = machine_locate(job->bench.lab, *cc, &absence);
        for (guint i = points->len; !path && i-- > 0;)
            if (g_str_equal(((Point *)points->pdata[i])->cc, *cc))
                g_ptr_array_remove_index(points, i);
        if (!path && (!are_defaults || !points->len)) {
            g_propagate_error(error, g_steal_pointer(&absence));
            return false;
        }
    }
    return true;
}

bool job_reach_host(Job *job, GPtrArray *points, GError **error)
{
    RemoteSettings settings = {job_remote_host(job, ((Point *)points->pdata[0])->host),
                               PERFHUNT_VERSION,
                               job->files,
                               &job->commands,
                               job->has_own_kernels,
                               points};
    job->bench.lab = remote_lab_new(&job->settings, &settings, error);
    return job->bench.lab && check_compilers(job, points, error);
}
