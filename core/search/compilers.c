#include "core/search/axes.h"

#include "core/lab/machine.h"
#include "probes/text.h"

static void reverse(char **names)
{
    for (guint i = 0, j = g_strv_length(names); i + 1 < j; i++, j--) {
        char *first = names[i];
        names[i] = names[j - 1];
        names[j - 1] = first;
    }
}

/* "clang-14" from "clang 14.0.6". */
static char *release_of(const Entry *entry)
{
    char *release = text_capture("^(\\w+ \\d+)", entry->cc_version ? entry->cc_version : "");
    return release ? g_strdelimit(release, " ", '-') : g_strdup("");
}

static char **installed_between(Lab *lab, const Entry *good, const Entry *bad, GError **error)
{
    g_autofree char *from = release_of(good), *to = release_of(bad);
    bool is_backwards = strverscmp(from, to) > 0, is_one_family = *from && !strncmp(from, to, strcspn(from, "-") + 1);
    g_auto(GStrv) installed = machine_compilers(lab, error);
    if (!installed)
        return NULL;
    char **between = g_new0(char *, 1);
    for (char **name = installed; is_one_family && *name; name++)
        if (strverscmp(*name, is_backwards ? to : from) > 0 && strverscmp(*name, is_backwards ? from : to) < 0)
            text_add_once(&between, *name);
    if (is_backwards)
        reverse(between);
    return between;
}

static int index_of(Lab *lab, char *const *names, const char *cc)
{
    g_autofree char *wanted = machine_locate(lab, cc, NULL);
    for (int i = 0; names[i]; i++) {
        g_autofree char *path = machine_locate(lab, names[i], NULL);
        if (!g_strcmp0(path, wanted))
            return i;
    }
    return -1;
}

/* In the order given, from the good end or the list's start to the bad end or its end. */
static char **listed_between(Lab *lab, char *const *listed, const Point *good, const Point *bad, GError **error)
{
    g_auto(GStrv) all = g_new0(char *, 1);
    for (; *listed; listed++) {
        g_auto(GStrv) found = machine_builds_in(lab, *listed, basename(bad->cc), error);
        if (!found)
            return NULL;
        g_autofree char *path = *found ? g_strdup(*found) : machine_locate(lab, *listed, error);
        if (!path)
            return NULL;
        for (char *const *name = *found ? found : (char *[]){*listed, NULL}; *name; name++)
            text_add_once(&all, *name);
    }
    int start = index_of(lab, all, good->cc), end = index_of(lab, all, bad->cc);
    if (end >= 0 && start > end) {
        reverse(all);
        start = index_of(lab, all, good->cc);
        end = index_of(lab, all, bad->cc);
    }
    char **between = g_new0(char *, 1);
    for (int i = start + 1; all[i] && i != end; i++)
        text_add_once(&between, all[i]);
    return between;
}

typedef struct {
    const Point *good;
    char **names;
} Releases;

static Point *release_point(const void *data, guint step)
{
    const Releases *releases = data;
    Point *point = point_copy(releases->good);
    point_set(&point->cc, step ? releases->names[step - 1] : releases->good->cc);
    return point;
}

bool search_compilers(const Inquiry *inquiry, const Pair *ends, GPtrArray *culprits, Finding *finding, GError **error)
{
    const Entry *good = ends->baseline->entry, *bad = ends->candidate->entry;
    Lab *lab = inquiry->bench->lab;
    g_auto(GStrv) names = inquiry->compilers ? listed_between(lab, inquiry->compilers, good->point, bad->point, error)
                                             : installed_between(lab, good, bad, error);
    if (!names)
        return false;
    text_add_once(&names, bad->point->cc);
    g_autoptr(Chain) chain = chain_new(names, "compilers", release_point, &(Releases){good->point, names});
    g_autoptr(Trail) trail =
        ordered_search(inquiry->bench, &chain->space, ends, &(OrderedRules){.sought = inquiry->sought}, error);
    if (!trail)
        return false;
    finding_add_trail(finding, inquiry, &chain->space, ends, trail);
    for (guint i = 0; i < trail->shifts->len; i++) {
        const Shift *shift = trail->shifts->pdata[i];
        if (!shift_is_culprit(shift))
            continue;
        Culprit *culprit = culprit_new(&shift->effect, trail_share(trail, shift));
        g_ptr_array_add(culprits, culprit);
        for (guint step = shift->base; step < shift_step(shift); step++)
            text_add_once(&culprit->compilers, names[step]);
        finding_note(finding, "%s was timed against %s, the one before it among those at hand.",
                     names[shift_step(shift) - 1], shift->effect.baseline->point->cc);
    }
    return true;
}
