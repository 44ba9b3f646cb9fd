#include "core/repo/range.h"

#include "core/repo/git.h"

/* The walk is by hand because libgit2's fails at the edge of a shallow clone. */
typedef struct Node Node;
struct Node {
    git_oid id, tree;
    git_time_t time;
    guint serial, index;
    guint parent_count;
    git_oid *parent_ids;
    Node **parents; /* NULL until it has left the queue */
    guint *parent_indexes;
    guint next_parent;
    bool is_outside, is_listed;
};

struct Range {
    Repo *repo;
    GHashTable *known; /* git_oid to Node */
    GPtrArray *order;
};

typedef struct {
    Range *range;
    GSequence *queue;   /* newest first */
    guint inside_count; /* of the queue */
    bool first_parent;
} Walk;

static guint oid_hash(const void *id)
{
    guint hash;
    memcpy(&hash, id, sizeof hash);
    return hash;
}

static gboolean oid_equal(const void *a, const void *b)
{
    return git_oid_equal(a, b);
}

static void node_free(Node *node)
{
    g_free(node->parent_ids);
    g_free(node->parents);
    g_free(node->parent_indexes);
    g_free(node);
}

static int newest_first(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    const Node *x = a, *y = b;
    return x->time != y->time ? (x->time < y->time) - (x->time > y->time)
                              : (x->serial > y->serial) - (x->serial < y->serial);
}

/* NULL if the clone lacks the commit. */
static Node *meet(Walk *walk, const git_oid *id)
{
    Node *node = g_hash_table_lookup(walk->range->known, id);
    g_autoptr(git_commit) commit = NULL;
    if (node || git_commit_lookup(&commit, walk->range->repo->git, id) < 0)
        return node;
    node = g_new(Node, 1);
    *node = (Node){.id = *id,
                   .tree = *git_commit_tree_id(commit),
                   .time = git_commit_time(commit),
                   .serial = g_hash_table_size(walk->range->known),
                   .parent_count = git_commit_parentcount(commit)};
    node->parent_ids = g_new(git_oid, node->parent_count);
    for (guint i = 0; i < node->parent_count; i++)
        node->parent_ids[i] = *git_commit_parent_id(commit, i);
    g_hash_table_insert(walk->range->known, &node->id, node);
    g_sequence_insert_sorted(walk->queue, node, newest_first, NULL);
    walk->inside_count++;
    return node;
}

static void mark_outside(Walk *walk, Node *start)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    for (g_ptr_array_add(stack, start); stack->len;) {
        Node *node = g_ptr_array_steal_index(stack, stack->len - 1);
        if (node->is_outside)
            continue;
        node->is_outside = true;
        walk->inside_count -= !node->parents;
        for (guint i = 0; node->parents && i < node->parent_count; i++)
            g_ptr_array_add(stack, node->parents[i]);
    }
}

static void expand(Walk *walk, Node *node)
{
    guint wanted = node->parent_count;
    walk->inside_count -= !node->is_outside;
    node->parents = g_new(Node *, wanted + 1);
    node->parent_count = 0;
    for (guint i = 0; i < wanted; i++) {
        Node *parent = meet(walk, &node->parent_ids[i]);
        if (!parent)
            continue;
        node->parents[node->parent_count++] = parent;
        if (node->is_outside)
            mark_outside(walk, parent);
    }
    g_clear_pointer(&node->parent_ids, g_free);
}

/* Goes on a little past the oldest commit inside, because clocks are sometimes wrong. */
static void paint(Walk *walk)
{
    enum { SLOP = 50 };
    git_time_t oldest_inside = G_MAXINT64;
    for (int slop = SLOP; slop && !g_sequence_is_empty(walk->queue);) {
        GSequenceIter *first = g_sequence_get_begin_iter(walk->queue);
        Node *node = g_sequence_get(first);
        g_sequence_remove(first);
        if (!node->is_outside)
            oldest_inside = MIN(oldest_inside, node->time);
        expand(walk, node);
        slop = walk->inside_count || node->time >= oldest_inside ? SLOP : slop - 1;
    }
}

static guint parents_followed(const Walk *walk, const Node *node)
{
    return node->is_outside ? 0 : walk->first_parent ? MIN(node->parent_count, 1) : node->parent_count;
}

static void list(Walk *walk, Node *node)
{
    node->is_listed = true;
    node->index = walk->range->order->len;
    node->parent_count = parents_followed(walk, node);
    node->parent_indexes = g_new(guint, node->parent_count);
    for (guint i = 0; i < node->parent_count; i++)
        node->parent_indexes[i] = node->parents[i]->index;
    g_ptr_array_add(walk->range->order, node);
}

static void list_ancestors_first(Walk *walk, Node *tip)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    for (g_ptr_array_add(stack, tip); stack->len;) {
        Node *node = stack->pdata[stack->len - 1];
        if (!node->is_listed && node->next_parent < parents_followed(walk, node))
            g_ptr_array_add(stack, node->parents[node->next_parent++]);
        else {
            g_ptr_array_set_size(stack, stack->len - 1);
            if (!node->is_listed)
                list(walk, node);
        }
    }
}

Range *range_read(Repo *repo, const char *good, const char *bad, bool first_parent, GError **error)
{
    g_autoptr(git_commit) good_commit = repo_commit(repo, good, error);
    g_autoptr(git_commit) bad_commit = good_commit ? repo_commit(repo, bad, error) : NULL;
    if (!bad_commit)
        return NULL;
    Range *range = g_new(Range, 1);
    *range =
        (Range){repo, g_hash_table_new_full(oid_hash, oid_equal, NULL, (GDestroyNotify)node_free), g_ptr_array_new()};
    g_autoptr(GSequence) queue = g_sequence_new(NULL);
    Walk walk = {range, queue, 0, first_parent};
    Node *start = meet(&walk, git_commit_id(good_commit)), *tip = meet(&walk, git_commit_id(bad_commit));
    mark_outside(&walk, start);
    paint(&walk);
    list(&walk, start);
    list_ancestors_first(&walk, tip);
    return range;
}

void range_free(Range *range)
{
    g_hash_table_unref(range->known);
    g_ptr_array_unref(range->order);
    g_free(range);
}

static const Node *node_at(const Range *range, guint commit)
{
    return range->order->pdata[commit];
}

guint range_count(const Range *range)
{
    return range->order->len;
}

guint range_count_inside(const Range *range)
{
    guint count = 0;
    for (guint i = 0; i < range->order->len; i++)
        count += !node_at(range, i)->is_outside;
    return count;
}

char *range_id(const Range *range, guint commit)
{
    return g_strdup(git_oid_tostr_s(&node_at(range, commit)->id));
}

const guint *range_parents(const Range *range, guint commit, guint *count)
{
    *count = node_at(range, commit)->parent_count;
    return node_at(range, commit)->parent_indexes;
}

bool range_is_outside(const Range *range, guint commit)
{
    return node_at(range, commit)->is_outside;
}

typedef struct {
    git_repository *git;
    GHashTable *watched;
    GString *path;
    GArray *changes;
} Diff;

static bool diff_trees(Diff *diff, const git_oid *before, const git_oid *after, GError **error);

static const git_oid *id_if(const git_tree_entry *entry, bool is_tree)
{
    return entry && (git_tree_entry_type(entry) == GIT_OBJECT_TREE) == is_tree ? git_tree_entry_id(entry) : NULL;
}

static bool diff_entries(Diff *diff, const git_tree_entry *before, const git_tree_entry *after, GError **error)
{
    if (before && after && git_oid_equal(git_tree_entry_id(before), git_tree_entry_id(after)))
        return true;
    g_string_append(diff->path, git_tree_entry_name(after ? after : before));
    if (diff->watched && !g_hash_table_contains(diff->watched, diff->path->str))
        return true;
    if (id_if(before, false) || id_if(after, false)) {
        Change change = {.path = g_strdup(diff->path->str)};
        git_oid_tostr(change.before, sizeof change.before, id_if(before, false));
        git_oid_tostr(change.after, sizeof change.after, id_if(after, false));
        g_array_append_val(diff->changes, change);
    }
    g_string_append_c(diff->path, '/');
    return diff_trees(diff, id_if(before, true), id_if(after, true), error);
}

static const git_tree_entry *entry_at(const git_tree *tree, size_t index)
{
    return tree ? git_tree_entry_byindex(tree, index) : NULL;
}

static bool diff_trees(Diff *diff, const git_oid *before, const git_oid *after, GError **error)
{
    g_autoptr(git_tree) old = NULL;
    g_autoptr(git_tree) new = NULL;
    if ((before && !git_succeeded(git_tree_lookup(&old, diff->git, before), "a commit's files", error)) ||
        (after && !git_succeeded(git_tree_lookup(&new, diff->git, after), "a commit's files", error)))
        return false;
    size_t length = diff->path->len;
    for (size_t i = 0, j = 0; entry_at(old, i) || entry_at(new, j);) {
        const git_tree_entry *a = entry_at(old, i), *b = entry_at(new, j);
        int order = !a ? 1 : !b ? -1 : git_tree_entry_cmp(a, b);
        i += order <= 0;
        j += order >= 0;
        g_string_truncate(diff->path, length);
        if (!diff_entries(diff, order <= 0 ? a : NULL, order >= 0 ? b : NULL, error))
            return false;
    }
    return true;
}

void range_watch(GHashTable *watched, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        g_hash_table_add(watched, g_strndup(path, slash - path));
    g_hash_table_add(watched, g_strdup(path));
}

static void change_clear(Change *change)
{
    g_free(change->path);
}

GArray *range_changes(Range *range, guint before, guint after, GHashTable *watched, GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));
    g_array_set_clear_func(changes, (GDestroyNotify)change_clear);
    Diff diff = {range->repo->git, watched, path, changes};
    bool ok = diff_trees(&diff, before == RANGE_NOTHING ? NULL : &node_at(range, before)->tree,
                         &node_at(range, after)->tree, error);
    return ok ? g_steal_pointer(&changes) : NULL;
}

char *range_text(Range *range, const char *id)
{
    git_oid oid;
    g_autoptr(git_blob) blob = NULL;
    if (!*id)
        return g_strdup("");
    if (git_oid_fromstr(&oid, id) < 0 || git_blob_lookup(&blob, range->repo->git, &oid) < 0 || git_blob_is_binary(blob))
        return NULL;
    return g_strndup(git_blob_rawcontent(blob), git_blob_rawsize(blob));
}
