#include "core/explain/lines.h"

#include "core/explain/sums.h"
#include "core/repo/moves.h"

/* A file of A's, beside one of B's. */
typedef struct {
    char **before, **after; /* their lines, without indentation */
    int before_count, after_count;
    int *moves;
} Versions;

typedef struct {
    const Side *a, *b;
    GHashTable *sampled;  /* function to an array of the Frame of each of B's stacks that ends in it */
    GHashTable *versions; /* by "FILE\nFILE" */
} Matcher;

static void versions_free(Versions *versions)
{
    g_strfreev(versions->before);
    g_strfreev(versions->after);
    g_free(versions->moves);
    g_free(versions);
}

static char **split_lines(const char *text, int *count)
{
    char **lines = g_strsplit_set(text, "\n", -1);
    for (*count = 0; lines[*count]; ++*count)
        g_strstrip(lines[*count]);
    return lines;
}

/* NULL if either text is unknown. */
static const Versions *versions_of(Matcher *matcher, const char *a_file, const char *b_file)
{
    const char *before = g_hash_table_lookup(matcher->a->profile->sources, a_file),
               *after = g_hash_table_lookup(matcher->b->profile->sources, b_file);
    g_autofree char *key = g_strconcat(a_file, "\n", b_file, NULL);
    Versions *versions = g_hash_table_lookup(matcher->versions, key);
    if (versions || !before || !after)
        return versions;
    versions = g_new(Versions, 1);
    versions->before = split_lines(before, &versions->before_count);
    versions->after = split_lines(after, &versions->after_count);
    versions->moves = moves_between(before, versions->before_count, after);
    g_hash_table_insert(matcher->versions, g_steal_pointer(&key), versions);
    return versions;
}

static bool reads_alike(const Versions *versions, int a_line, int b_line)
{
    return b_line > 0 && b_line <= versions->after_count &&
           g_str_equal(versions->before[a_line - 1], versions->after[b_line - 1]);
}

/* The function may have gone to another file. */
static const char *find_file(const Frame *frame, const GPtrArray *sampled)
{
    for (guint i = 0; sampled && i < sampled->len; i++)
        if (g_str_equal(((Frame *)sampled->pdata[i])->file, frame->file))
            return frame->file;
    return sampled ? ((Frame *)sampled->pdata[0])->file : frame->file;
}

/* A diff takes code that has changed places for removed and added, so then the line is sought by its text. */
static int find_line(const Versions *versions, int line, const char *file, const GPtrArray *sampled)
{
    int moved = versions->moves[line - 1], found = 0;
    if (reads_alike(versions, line, moved))
        return moved;
    for (guint i = 0; sampled && i < sampled->len; i++) {
        const Frame *other = sampled->pdata[i];
        if (g_str_equal(other->file, file) && reads_alike(versions, line, other->line) &&
            (!found || abs(other->line - line) < abs(found - line)))
            found = other->line;
    }
    return found ? found : moved;
}

static char *name_of(const char *file, int line, const char *remark, const char *function)
{
    return g_strdup_printf("%s:%d%s\n%s", file, line, remark, function);
}

static char *name_at_b(Matcher *matcher, const Frame *frame)
{
    const GPtrArray *sampled = g_hash_table_lookup(matcher->sampled, frame->function);
    const char *file = find_file(frame, sampled);
    const Versions *versions = versions_of(matcher, frame->file, file);
    if (!versions || frame->line > versions->before_count)
        return name_of(frame->file, frame->line, "", frame->function);
    int line = find_line(versions, frame->line, file, sampled);
    return line ? name_of(file, line, "", frame->function)
                : name_of(frame->file, frame->line, " at A", frame->function);
}

static void note_sampled(Matcher *matcher, const Frame *frame)
{
    GPtrArray *frames = g_hash_table_lookup(matcher->sampled, frame->function);
    if (!frames)
        g_hash_table_insert(matcher->sampled, (gpointer)frame->function, frames = g_ptr_array_new());
    g_ptr_array_add(frames, (gpointer)frame);
}

static GHashTable *sum_lines(Matcher *matcher, bool is_b)
{
    const Side *side = is_b ? matcher->b : matcher->a;
    GHashTable *sums = sums_new();
    for (guint i = 0; i < side->profile->stacks->len; i++) {
        const Stack *stack = side->profile->stacks->pdata[i];
        const Frame *frame = location_own_frame(stack->locations->pdata[stack_own_depth(stack) - 1]);
        if (!frame->file || frame->line <= 0)
            continue;
        if (is_b)
            note_sampled(matcher, frame);
        g_autofree char *name =
            is_b ? name_of(frame->file, frame->line, "", frame->function) : name_at_b(matcher, frame);
        sums_add(sums, name, stack->count * side->sample_ns);
    }
    return sums;
}

GArray *lines_compare(const Side *a, const Side *b)
{
    g_autoptr(GHashTable) sampled =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) versions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)versions_free);
    Matcher matcher = {a, b, sampled, versions};
    g_autoptr(GHashTable) after = sum_lines(&matcher, true);
    g_autoptr(GHashTable) before = sum_lines(&matcher, false);
    return changes_new(before, after);
}
