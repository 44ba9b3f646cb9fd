#include "core/build/advice.h"

#include "probes/text.h"

#define ABSENCE "(?i)No such file|not found|not exist|not contain|cannot (find|open)|can't open|No rule to make"

/* The one that the failure names. Failing that, any may hold a file or a function that is missing. */
static const char *submodule_to_blame(const Tree *tree, const char *failure)
{
    const GPtrArray *missing = tree->snapshot->missing_submodules;
    for (guint i = 0; i < missing->len; i++)
        if (strstr(failure, missing->pdata[i]))
            return missing->pdata[i];
    bool is_wanting =
        text_matches(ABSENCE "|submodule", failure) || (!tree->suite->build && strstr(failure, "undefined reference"));
    return missing->len && is_wanting ? missing->pdata[0] : NULL;
}

/* A file that the failure names, and that only the work tree has. */
static const char *file_to_lend(const Workshop *workshop, const Tree *tree, const char *failure)
{
    g_auto(GStrv) names = text_capture_all("(?<![\\w.+-])(?:\\.\\.?/)*(\\w[\\w./+-]*\\.\\w+|Makefile)",
                                           text_matches(ABSENCE, failure) ? failure : "");
    g_autofree const char **paths = *names ? text_sorted_keys(workshop->work_tree->files) : NULL;
    for (char **name = names; *name; name++)
        for (const char **path = paths; *path; path++) {
            g_autofree char *tail = g_strconcat("/", *name, NULL), *own_tail = g_strconcat("/", *path, NULL);
            if ((g_str_has_suffix(own_tail, tail) || g_str_has_suffix(tail, own_tail)) &&
                !snapshot_find(tree->snapshot, *path) && !text_matches("\\.(o|a|so)$", *path))
                return *path;
        }
    return NULL;
}

char *advice_explain(const Workshop *workshop, const Tree *tree, const char *failure)
{
    g_autofree char *first = text_capture("(?s)^(.*?)(?: \\(log: |\\z)", failure);
    const char *file = file_to_lend(workshop, tree, first), *submodule = submodule_to_blame(tree, first);
    const GPtrArray *missing = tree->snapshot->missing_submodules;
    for (guint i = 0; file && i < missing->len; i++)
        if (g_str_has_prefix(file, missing->pdata[i])) {
            submodule = missing->pdata[i];
            file = NULL;
        }
    g_autofree char *spelled = file ? tree_spell(workshop, file) : NULL;
    if (spelled)
        return g_strdup_printf("%s; the work tree has a %s, which `overlay` or --overlay can lend if it is not code "
                               "under test",
                               failure, spelled);
    if (submodule)
        return g_strdup_printf("%s; this clone lacks the commit of submodule %s, which `git submodule update --init "
                               "--recursive` or a fetch within it brings",
                               failure, submodule);
    return g_strdup(failure);
}
