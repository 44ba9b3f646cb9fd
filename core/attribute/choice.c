#include "core/attribute/choice.h"

#include "core/config/error.h"
#include "core/config/hosts.h"
#include "core/config/point.h"
#include "core/config/suggest.h"
#include "core/lab/cases.h"
#include "probes/host.h"
#include "probes/text.h"

typedef struct {
    const char *noun;
    size_t offset; /* of the name in an ArchiveSeries */
    char **wanted;
    GRegex *pattern;
} Filter;

static const char *name_in(const ArchiveSeries *setting, const Filter *filter)
{
    const char *name = G_STRUCT_MEMBER(const char *, setting, filter->offset);
    return *name || filter->offset != offsetof(ArchiveSeries, target) ? name : POINT_NO_TARGET;
}

static bool is_listed(const Filter *filter, const char *name)
{
    bool is_this_host = filter->offset == offsetof(ArchiveSeries, host) && g_str_equal(name, host_name());
    for (char **wanted = filter->wanted; *wanted; wanted++)
        if (g_str_equal(*wanted, name) || (!**wanted && g_str_equal(name, POINT_NO_TARGET)) ||
            (is_this_host && g_str_equal(*wanted, HOST_LOCAL)))
            return true;
    return false;
}

static bool test_name(const Filter *filter, const char *name, bool *is_wanted, GError **error)
{
    if (!filter->pattern) {
        *is_wanted = is_listed(filter, name);
        return true;
    }
    g_autofree char *kernel = g_strndup(name, strcspn(name, "/"));
    return selection_test(&(Selection){.filter = filter->pattern}, kernel, name, is_wanted, error);
}

static bool refuse(const Filter *filter, const GPtrArray *left, bool is_narrowed, GError **error)
{
    enum { MOST_NAMED = 12 };
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < left->len; i++)
        g_hash_table_add(known, (char *)name_in(left->pdata[i], filter));
    const char *typed = filter->pattern ? g_regex_get_pattern(filter->pattern) : *filter->wanted ? *filter->wanted : "";
    g_autofree const char **names = text_sorted_keys(known);
    g_autofree char *near = suggest_near(typed, names);
    guint count = g_hash_table_size(known);
    names[MIN(count, MOST_NAMED)] = NULL;
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return error_set(error, "nothing is stored for the %s '%s'%s%s; there are: %s%s", filter->noun, typed, near,
                     is_narrowed ? " with the other options" : "", list, count > MOST_NAMED ? ", ..." : "");
}

GPtrArray *choice_make(const GArray *settings, const HistoryQuery *query, GError **error)
{
    const Filter FILTERS[] = {
        {"suite", offsetof(ArchiveSeries, suite), query->suite, NULL},
        {"kernel", offsetof(ArchiveSeries, kernel), NULL, query->kernel},
        {"compiler", offsetof(ArchiveSeries, cc), query->cc, NULL},
        {"flags", offsetof(ArchiveSeries, flags), query->flags, NULL},
        {"target", offsetof(ArchiveSeries, target), query->target, NULL},
        {"host", offsetof(ArchiveSeries, host), query->host, NULL},
        {"metric", offsetof(ArchiveSeries, metric), query->metric, NULL},
    };
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (guint i = 0; i < settings->len; i++)
        g_ptr_array_add(left, &g_array_index(settings, ArchiveSeries, i));
    for (const Filter *filter = FILTERS; filter != FILTERS + G_N_ELEMENTS(FILTERS) && left->len; filter++) {
        if (!filter->wanted && !filter->pattern)
            continue;
        g_autoptr(GPtrArray) before = g_steal_pointer(&left);
        left = g_ptr_array_new();
        for (guint i = 0; i < before->len; i++) {
            bool is_wanted;
            if (!test_name(filter, name_in(before->pdata[i], filter), &is_wanted, error))
                return NULL;
            if (is_wanted)
                g_ptr_array_add(left, before->pdata[i]);
        }
        if (!left->len && !refuse(filter, before, before->len < settings->len, error))
            return NULL;
    }
    return g_steal_pointer(&left);
}
