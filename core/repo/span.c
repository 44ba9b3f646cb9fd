#include "core/repo/span.h"

#include "core/repo/git.h"
#include "core/repo/range.h"
#include "probes/text.h"

#define CI_CURE "in CI, set `fetch-depth: 0` (GitHub Actions) or `GIT_DEPTH: 0` (GitLab)"

bool span_is_spelled(const char *text)
{
    return text_matches("^[^\\s=]*\\.\\.[^\\s=]*$", text);
}

/* A CI job's clone often has one branch, and deepening that does not bring the others. */
static char *resolve_end(Repo *repo, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    char *id = repo_resolve(repo, name, &cause);
    g_autofree char *branch = text_capture("^origin/([\\w./-]+)", name);
    if (!id && branch && repo_is_shallow(repo))
        error_set(error,
                  "unknown revision '%s'; this clone is shallow, and `git fetch --unshallow origin "
                  "%s:refs/remotes/origin/%s` brings that branch and the history; " CI_CURE,
                  name, branch, branch);
    else if (!id && branch)
        error_set(error, "%s; `git fetch origin %s:refs/remotes/origin/%s` brings a branch that this clone lacks",
                  cause->message, branch, branch);
    else if (!id)
        g_propagate_error(error, g_steal_pointer(&cause));
    return id;
}

static bool reaches_start(const Range *range)
{
    for (guint i = 1; i < range_count(range); i++) {
        guint count;
        const guint *parents = range_parents(range, i, &count);
        for (guint j = 0; j < count; j++)
            if (parents[j] == 0)
                return true;
    }
    return range_count(range) == 1;
}

/* Whether a line of the range ends where the clone does, not in a commit that the start has. */
static bool is_cut_off(const Range *range)
{
    for (guint i = 1; i < range_count(range); i++) {
        guint count;
        range_parents(range, i, &count);
        if (!count && !range_is_outside(range, i))
            return true;
    }
    return false;
}

/* libgit2's walk fails at the edge of a shallow clone, even where the base lies within it. */
static char *base_within_clone(Repo *repo, const char *a, const char *b)
{
    g_autoptr(Range) range = range_read(repo, a, b, false, NULL);
    if (range && reaches_start(range))
        return g_strdup(a);
    if (!range || is_cut_off(range))
        return NULL;
    char *base = NULL;
    for (guint i = 1; i < range_count(range); i++) {
        g_autofree char *id = range_is_outside(range, i) ? range_id(range, i) : NULL;
        g_autoptr(Range) way = id && base ? range_read(repo, base, id, false, NULL) : NULL;
        if (id && (!base || (way && reaches_start(way)))) {
            g_free(base);
            base = g_steal_pointer(&id);
        }
    }
    return base;
}

static char *base_of(Repo *repo, const char *a, const char *b)
{
    git_oid one, other, base;
    if (repo_is_shallow(repo))
        return base_within_clone(repo, a, b);
    bool is_found = git_oid_fromstr(&one, a) == 0 && git_oid_fromstr(&other, b) == 0 &&
                    git_merge_base(&base, repo->git, &one, &other) == 0;
    return is_found ? g_strdup(git_oid_tostr_s(&base)) : NULL;
}

static char *merge_base(Repo *repo, const char *a_name, const char *b_name, GError **error)
{
    if (!repo) {
        error_set(error, "'%s...%s' would name revisions, but this is not a git repository", a_name, b_name);
        return NULL;
    }
    g_autofree char *a = resolve_end(repo, a_name, error), *b = a ? resolve_end(repo, b_name, error) : NULL;
    char *base = b ? base_of(repo, a, b) : NULL;
    if (b && !base && repo_is_shallow(repo))
        error_set(error,
                  "this clone is too shallow to hold the merge base of %s and %s; `git fetch --unshallow` completes "
                  "it; " CI_CURE,
                  a_name, b_name);
    else if (b && !base)
        error_set(error, "%s and %s have no commit in common, so no merge base; write %s..%s to take them as they are",
                  a_name, b_name, a_name, b_name);
    return base;
}

char **span_ends(Repo *repo, const char *text, GError **error)
{
    bool is_from_base = strstr(text, "...");
    g_auto(GStrv) typed = g_strsplit(text, is_from_base ? "..." : "..", 2);
    char *start = *typed[0] ? typed[0] : "HEAD", *end = *typed[1] ? typed[1] : "HEAD";
    g_autofree char *base = is_from_base ? merge_base(repo, start, end, error) : NULL;
    return is_from_base && !base ? NULL : g_strdupv((char *[]){base ? base : start, end, NULL});
}

/* Picks by position, so that a second fill picks the same, and one with twice the sample picks these too. */
static GPtrArray *list_commits(const Range *range, guint sample)
{
    guint64 count = range_count_inside(range), wanted = sample ? MIN(sample, count) : count, seen = 0;
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(ids, range_id(range, 0));
    for (guint i = 1; i < range_count(range); i++)
        if (!range_is_outside(range, i) && ++seen * wanted >= ids->len * count)
            g_ptr_array_add(ids, range_id(range, i));
    return ids;
}

GPtrArray *span_commits(Repo *repo, const char *start, const char *end, SpanRules rules, GError **error)
{
    /* A sample of one line tells a story; one that hops between branches does not. */
    g_autoptr(Range) line = range_read(repo, start, end, rules.first_parent || rules.sample, error);
    if (!line || rules.first_parent || !rules.sample || range_count_inside(line) >= rules.sample)
        return line ? list_commits(line, rules.sample) : NULL;
    g_autoptr(Range) whole = range_read(repo, start, end, false, error);
    return whole ? list_commits(whole, rules.sample) : NULL;
}
