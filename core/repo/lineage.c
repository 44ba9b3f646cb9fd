#include "core/repo/lineage.h"

#include "core/repo/git.h"

/* How many commits that are older than all the stored ones are read. Dates may lie, so there are always some; more, if
 * the clone has a stored commit that has not turned up. */
enum { SLACK = 200, LONG_SLACK = 20000 };

struct Lineage {
    GArray *starts;  /* guint: where each place's parents start in `parents`, and where the last one's end */
    GArray *parents; /* guint: places */
};

typedef struct Ancestor Ancestor;
struct Ancestor {
    char id[41];
    git_time_t time;
    Descendant *stored;
    guint place, parent_count, next_parent;
    bool is_met;
    Ancestor **parents;
    git_commit *commit; /* while it is queued */
};

typedef struct {
    Repo *repo;
    GHashTable *known; /* id to Ancestor; the stored commits are there from the start */
    GSequence *queue;
} Ascent;

static void ancestor_free(Ancestor *ancestor)
{
    git_commit_free(ancestor->commit);
    g_free(ancestor->parents);
    g_free(ancestor);
}

static Ancestor *ancestor_of(Ascent *ascent, const char *id)
{
    Ancestor *ancestor = g_hash_table_lookup(ascent->known, id);
    if (ancestor)
        return ancestor;
    ancestor = g_new0(Ancestor, 1);
    g_strlcpy(ancestor->id, id, sizeof ancestor->id);
    g_hash_table_replace(ascent->known, ancestor->id, ancestor);
    return ancestor;
}

static int later_first(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    git_time_t x = ((const Ancestor *)a)->time, y = ((const Ancestor *)b)->time;
    return (x < y) - (x > y);
}

/* NULL if the clone lacks the commit. */
static Ancestor *reach(Ascent *ascent, const char *id)
{
    Ancestor *ancestor = ancestor_of(ascent, id);
    if (ancestor->is_met)
        return ancestor;
    ancestor->commit = repo_commit(ascent->repo, id, NULL);
    if (!ancestor->commit)
        return NULL;
    ancestor->is_met = true;
    ancestor->time = git_commit_time(ancestor->commit);
    g_sequence_insert_sorted(ascent->queue, ancestor, later_first, NULL);
    return ancestor;
}

static bool clone_has(Repo *repo, const char *id)
{
    g_autoptr(git_commit) commit = repo ? repo_commit(repo, id, NULL) : NULL;
    return commit;
}

static bool is_any_awaited(Ascent *ascent, const GPtrArray *commits)
{
    for (guint i = 0; i < commits->len; i++) {
        const char *id = ((Descendant *)commits->pdata[i])->id;
        if (!ancestor_of(ascent, id)->is_met && clone_has(ascent->repo, id))
            return true;
    }
    return false;
}

static void ascend(Ascent *ascent, const GPtrArray *commits)
{
    int64_t oldest = INT64_MAX;
    for (guint i = 0; i < commits->len; i++)
        oldest = MIN(oldest, ((Descendant *)commits->pdata[i])->committed_at);
    for (guint older = 0; !g_sequence_is_empty(ascent->queue) && older < LONG_SLACK;) {
        Ancestor *ancestor = g_sequence_get(g_sequence_get_begin_iter(ascent->queue));
        g_sequence_remove(g_sequence_get_begin_iter(ascent->queue));
        if (ancestor->time < oldest && ++older == SLACK && !is_any_awaited(ascent, commits))
            return;
        g_autoptr(git_commit) commit = g_steal_pointer(&ancestor->commit);
        ancestor->parents = g_new(Ancestor *, git_commit_parentcount(commit));
        for (guint i = 0; i < git_commit_parentcount(commit); i++) {
            char id[41];
            Ancestor *parent = reach(ascent, git_oid_tostr(id, sizeof id, git_commit_parent_id(commit, i)));
            if (parent)
                ancestor->parents[ancestor->parent_count++] = parent;
        }
    }
}

/* Depth first, so that each commit follows its parents. A commit with a place has been listed. */
static GPtrArray *in_order(Ancestor *tip)
{
    GPtrArray *order = g_ptr_array_new();
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    for (g_ptr_array_add(stack, tip); tip && stack->len;) {
        Ancestor *top = stack->pdata[stack->len - 1];
        if (top->next_parent == top->parent_count) {
            top->place = 1;
            g_ptr_array_add(order, g_ptr_array_steal_index(stack, stack->len - 1));
        } else if (!top->parents[top->next_parent++]->place)
            g_ptr_array_add(stack, top->parents[top->next_parent - 1]);
    }
    return order;
}

static int earlier_first(const void *a, const void *b)
{
    int64_t x = (*(Descendant *const *)a)->committed_at, y = (*(Descendant *const *)b)->committed_at;
    return (x > y) - (x < y);
}

/* The stored commits that only a date can place, oldest first. */
static GPtrArray *list_dated(Ascent *ascent, const GPtrArray *commits, const GPtrArray *order)
{
    GPtrArray *dated = g_ptr_array_new();
    git_time_t edge = !order->len                     ? INT64_MAX
                      : repo_is_shallow(ascent->repo) ? ((Ancestor *)order->pdata[0])->time
                                                      : INT64_MIN;
    for (guint i = 0; i < commits->len; i++) {
        Descendant *commit = commits->pdata[i];
        if (!ancestor_of(ascent, commit->id)->is_met &&
            (commit->committed_at <= edge || !clone_has(ascent->repo, commit->id)))
            g_ptr_array_add(dated, commit);
    }
    g_ptr_array_sort(dated, earlier_first);
    return dated;
}

guint lineage_count(const Lineage *lineage)
{
    return lineage->starts->len - 1;
}

/* Takes the next place, whose parents are those added since the last, and `parent` unless that is nowhere. */
static guint add_place(Lineage *lineage, guint parent)
{
    if (parent != LINEAGE_NOWHERE)
        g_array_append_val(lineage->parents, parent);
    g_array_append_val(lineage->starts, lineage->parents->len);
    return lineage_count(lineage) - 1;
}

/* Places the commits of `dated` from `*next` on that are no later than `time`. Unless `last` is NULL, they continue the
 * line that ends there. */
static void add_dated(Lineage *lineage, const GPtrArray *dated, guint *next, int64_t time, guint *last)
{
    for (; *next < dated->len && ((Descendant *)dated->pdata[*next])->committed_at <= time; ++*next) {
        Descendant *commit = dated->pdata[*next];
        commit->place = add_place(lineage, last ? *last : LINEAGE_NOWHERE);
        commit->is_dated = true;
        if (last)
            *last = commit->place;
    }
}

/* Dated commits lead up to the graph or follow it. One from the time of the graph must be of another branch, so it
 * stands beside the line. */
static void add_all(Lineage *lineage, const GPtrArray *order, const GPtrArray *dated, bool takes_later)
{
    guint next = 0, last = LINEAGE_NOWHERE, first = 0;
    while (first + 1 < order->len && !((Ancestor *)order->pdata[first])->stored)
        first++;
    add_dated(lineage, dated, &next, order->len ? ((Ancestor *)order->pdata[first])->time : INT64_MAX, &last);
    guint before = last;
    for (guint i = 0; i < order->len; i++) {
        Ancestor *ancestor = order->pdata[i];
        if (ancestor->stored)
            add_dated(lineage, dated, &next, ancestor->time - 1, NULL);
        for (guint j = 0; j < ancestor->parent_count; j++)
            g_array_append_val(lineage->parents, ancestor->parents[j]->place);
        last = ancestor->place = add_place(lineage, ancestor->parent_count ? LINEAGE_NOWHERE : before);
        if (ancestor->stored)
            ancestor->stored->place = last;
    }
    if (takes_later)
        add_dated(lineage, dated, &next, INT64_MAX, &last);
}

Lineage *lineage_read(Repo *repo, const char *tip, bool takes_later, GPtrArray *commits)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)ancestor_free);
    g_autoptr(GSequence) queue = g_sequence_new(NULL);
    Ascent ascent = {repo, known, queue};
    for (guint i = 0; i < commits->len; i++) {
        Descendant *commit = commits->pdata[i];
        commit->place = LINEAGE_NOWHERE;
        ancestor_of(&ascent, commit->id)->stored = commit;
    }
    Ancestor *top = tip ? reach(&ascent, tip) : NULL;
    ascend(&ascent, commits);
    g_autoptr(GPtrArray) order = in_order(top);
    g_autoptr(GPtrArray) dated = list_dated(&ascent, commits, order);

    Lineage *lineage = g_new(Lineage, 1);
    *lineage = (Lineage){g_array_new(FALSE, TRUE, sizeof(guint)), g_array_new(FALSE, FALSE, sizeof(guint))};
    g_array_set_size(lineage->starts, 1);
    add_all(lineage, order, dated, takes_later);
    return lineage;
}

void lineage_free(Lineage *lineage)
{
    g_array_unref(lineage->starts);
    g_array_unref(lineage->parents);
    g_free(lineage);
}

static const guint *parents_at(const Lineage *lineage, guint place)
{
    return &g_array_index(lineage->parents, guint, g_array_index(lineage->starts, guint, place));
}

guint lineage_chain(const Lineage *lineage, const guint *places, guint count, guint *previous)
{
    typedef struct {
        guint length, last;
    } Line;
    guint first = places[0], next = 0;
    g_autofree Line *lines = g_new0(Line, places[count - 1] - first + 1);
    Line longest = {0};
    for (guint place = first; next < count; place++) {
        Line line = {0, LINEAGE_NOWHERE};
        for (const guint *parent = parents_at(lineage, place); parent != parents_at(lineage, place + 1); parent++)
            if (*parent >= first && lines[*parent - first].length > line.length)
                line = lines[*parent - first];
        if (place == places[next]) {
            previous[next] = line.last;
            line = (Line){line.length + 1, next++};
            longest = line.length >= longest.length ? line : longest;
        }
        lines[place - first] = line;
    }
    return longest.last;
}

GArray *lineage_between(const Lineage *lineage, guint from, guint to)
{
    enum { OF_TO = 1, OF_FROM = 2 };
    if (from >= to)
        return NULL;
    g_autofree guint8 *marks = g_new0(guint8, to + 1);
    g_autoptr(GArray) between = g_array_new(FALSE, FALSE, sizeof(guint));
    marks[to] = OF_TO;
    marks[from] = OF_FROM;
    for (guint place = to, open = 1; open; place--) {
        if (marks[place] == OF_TO) {
            g_array_append_val(between, place);
            open--;
        }
        for (const guint *parent = parents_at(lineage, place); parent != parents_at(lineage, place + 1); parent++) {
            open -= marks[*parent] == OF_TO;
            marks[*parent] |= marks[place];
            open += marks[*parent] == OF_TO;
        }
    }
    return marks[from] & OF_TO ? g_steal_pointer(&between) : NULL;
}
