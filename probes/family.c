#include "probes/family.h"

#include "probes/text.h"

#include <glob.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static GArray *children_of(pid_t pid)
{
    GArray *children = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autofree char *pattern = g_strdup_printf("/proc/%d/task/*/children", pid);
    glob_t lists = {0};
    glob(pattern, 0, NULL, &lists);
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        g_autofree char *text = NULL;
        g_file_get_contents(lists.gl_pathv[i], &text, NULL, NULL);
        pid_t child;
        for (char *at = text; at && (child = (pid_t)g_ascii_strtoll(at, &at, 10)) > 0;)
            g_array_append_val(children, child);
    }
    globfree(&lists);
    return children;
}

GArray *family_open(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return children_of(getpid());
}

static bool holds(const GArray *pids, pid_t pid)
{
    for (guint i = 0; i < pids->len; i++)
        if (g_array_index(pids, pid_t, i) == pid)
            return true;
    return false;
}

void family_close(GArray *elders)
{
    /* Each death may leave more orphans. */
    for (bool has_killed = true; has_killed;) {
        g_autoptr(GArray) children = children_of(getpid());
        has_killed = false;
        for (guint i = 0; i < children->len; i++) {
            pid_t child = g_array_index(children, pid_t, i);
            if (!holds(elders, child) && kill(child, SIGKILL) == 0)
                has_killed |= TEMP_FAILURE_RETRY(waitpid(child, NULL, 0)) == child;
        }
    }
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    g_array_unref(elders);
}

uint64_t family_cpu_ticks(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid), *text = NULL;
    g_autofree char *times = g_file_get_contents(path, &text, NULL, NULL)
                                 ? text_capture("(?s).*\\)(?: \\S+){11}((?: \\d+){4})", text)
                                 : NULL;
    uint64_t ticks = 0;
    for (char *at = times; at && *at;)
        ticks += g_ascii_strtoull(at, &at, 10);
    g_autoptr(GArray) children = children_of(pid);
    for (guint i = 0; i < children->len; i++)
        ticks += family_cpu_ticks(g_array_index(children, pid_t, i));
    return ticks;
}
