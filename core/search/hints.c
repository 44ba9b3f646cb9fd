#include "core/search/hints.h"

#include "core/config/glob.h"
#include "core/search/space.h"
#include "probes/outline.h"
#include "probes/text.h"

static const double WEIGHT_CHANGED = 1;   /* names code whose machine code differs between the ends */
static const double WEIGHT_REACHED = 0.3; /* names code that the kernel reaches, or a type or a variable */
static const double WEIGHT_NEAR = 0.01;   /* touches one of the kernel's files elsewhere */
static const double WEIGHT_OUTSIDE = 1e-3;
enum { MOST_OUTLINES_KEPT = 256, MOST_RIVALS = 64, RIVALS_WITHIN = 20000 };

struct Hints {
    Range *range;
    char *const *paths;
    GHashTable *watched;
    GHashTable *changed, *reached; /* names */
    GHashTable *outlines;          /* id of content to its summary */
    bool has_unknown_inputs;
};

static bool is_source(const char *path)
{
    return text_matches("\\.(c|h|cc|hh|[ch]pp|[ch]xx|[ch]\\+\\+|C|inc|inl|ipp|tcc)$", path);
}

/* "_ZN2ns4sortEv" holds "ns" and "sort"; "sort.part.0" holds "sort". */
static void add_function_names(GHashTable *names, const char *symbol)
{
    g_hash_table_add(names, g_strndup(symbol, strcspn(symbol, ".")));
    for (const char *at = symbol; g_str_has_prefix(symbol, "_Z") && *at;) {
        char *start = (char *)at + 1;
        size_t length = g_ascii_isdigit(*at) ? g_ascii_strtoull(at, &start, 10) : 0;
        length = strnlen(start, length);
        if (length)
            g_hash_table_add(names, g_strndup(start, length));
        at = start + length;
    }
}

static void add_functions(Hints *hints, const Entry *entry, const Entry *other)
{
    if (entry->inputs_are_compiler)
        return;
    GHashTableIter each;
    gpointer name, digest;
    for (g_hash_table_iter_init(&each, entry->functions); g_hash_table_iter_next(&each, &name, &digest);) {
        add_function_names(hints->reached, name);
        if (g_strcmp0(digest, g_hash_table_lookup(other->functions, name)) != 0)
            add_function_names(hints->changed, name);
    }
}

/* Adds to the table of what each function or macro mentions. */
static bool read_mentions(const Hints *hints, guint commit, GHashTable *mentions, GError **error)
{
    g_autoptr(GArray) files = range_changes(hints->range, RANGE_NOTHING, commit, hints->watched, error);
    for (guint i = 0; files && i < files->len; i++) {
        const Change *file = &g_array_index(files, Change, i);
        g_autofree char *text = is_source(file->path) ? range_text(hints->range, file->after) : NULL;
        g_autoptr(GArray) parts = outline_read(text ? text : "");
        for (guint j = 0; j < parts->len; j++) {
            const Part *part = &g_array_index(parts, Part, j);
            if (part->kind == PART_PROTOTYPE)
                continue;
            if (!g_hash_table_contains(mentions, part->name))
                g_hash_table_insert(mentions, g_strdup(part->name), text_set_new());
            outline_add_mentions(text, part, g_hash_table_lookup(mentions, part->name));
        }
    }
    return files;
}

/* Inlined functions and macros leave no symbol, so they are found by who mentions them. */
static void add_mentioned(GHashTable *names, GHashTable *mentions, GHashTable *symbols)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_autofree const char **roots = text_sorted_keys(names);
    for (const char **root = roots; *root; root++)
        g_ptr_array_add(stack, (gpointer)*root);
    while (stack->len) {
        GHashTable *mentioned = g_hash_table_lookup(mentions, g_ptr_array_steal_index(stack, stack->len - 1));
        g_autofree const char **all = mentioned ? text_sorted_keys(mentioned) : g_new0(const char *, 1);
        for (const char **name = all; *name; name++)
            if (!g_hash_table_contains(names, *name) && !(symbols && g_hash_table_contains(symbols, *name))) {
                g_hash_table_add(names, g_strdup(*name));
                g_ptr_array_add(stack, (gpointer)*name);
            }
    }
}

static void watch(gpointer path, gpointer value G_GNUC_UNUSED, gpointer watched)
{
    range_watch(watched, path);
}

Hints *hints_new(Range *range, const Entry *good, const Entry *bad, char *const *paths, GError **error)
{
    Hints *hints = g_new(Hints, 1);
    *hints = (Hints){range,
                     paths,
                     text_set_new(),
                     text_set_new(),
                     text_set_new(),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref),
                     good->has_unknown_inputs || bad->has_unknown_inputs};
    g_hash_table_foreach(good->inputs, watch, hints->watched);
    g_hash_table_foreach(bad->inputs, watch, hints->watched);
    add_functions(hints, good, bad);
    add_functions(hints, bad, good);
    g_autoptr(GHashTable) mentions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    if (!read_mentions(hints, 0, mentions, error) || !read_mentions(hints, range_count(range) - 1, mentions, error)) {
        hints_free(hints);
        return NULL;
    }
    add_mentioned(hints->changed, mentions, hints->reached);
    add_mentioned(hints->reached, mentions, NULL);
    return hints;
}

void hints_free(Hints *hints)
{
    g_hash_table_unref(hints->watched);
    g_hash_table_unref(hints->changed);
    g_hash_table_unref(hints->reached);
    g_hash_table_unref(hints->outlines);
    g_free(hints);
}

/* A file's parts, as "Kname" to a hash, where K is the digit of the kind. A file that is no source is one part. */
static GHashTable *summary_of(Hints *hints, const char *path, const char *id)
{
    GHashTable *summary = g_hash_table_lookup(hints->outlines, id);
    if (summary)
        return g_hash_table_ref(summary);
    summary = text_set_new();
    g_autofree char *text = is_source(path) ? range_text(hints->range, id) : NULL;
    g_autoptr(GArray) parts = outline_read(text ? text : "");
    if (!text && *id)
        g_hash_table_insert(summary, g_strdup("?"), GSIZE_TO_POINTER(g_str_hash(id)));
    for (guint i = 0; i < parts->len; i++) {
        const Part *part = &g_array_index(parts, Part, i);
        char *key = g_strdup_printf("%d%s", part->kind, part->name);
        g_hash_table_insert(summary, key,
                            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(summary, key)) * 31 + part->hash));
    }
    if (g_hash_table_size(hints->outlines) >= MOST_OUTLINES_KEPT)
        g_hash_table_remove_all(hints->outlines);
    g_hash_table_insert(hints->outlines, g_strdup(id), g_hash_table_ref(summary));
    return summary;
}

static double weight_of_part(const Hints *hints, const char *key)
{
    /* With no symbols to go by, any code may be the kernel's. */
    if (*key == '?' || !g_hash_table_size(hints->reached) || g_hash_table_contains(hints->changed, key + 1))
        return WEIGHT_CHANGED;
    return *key == '0' + PART_OTHER || g_hash_table_contains(hints->reached, key + 1) ? WEIGHT_REACHED : WEIGHT_NEAR;
}

typedef struct {
    char *key; /* the part's, then a tab, then the file's path */
    gpointer before, after;
    double weight;
} Touch;

static void touch_clear(Touch *touch)
{
    g_free(touch->key);
}

static void add_touches(Hints *hints, const Change *change, GArray *touches)
{
    g_autoptr(GHashTable) before = summary_of(hints, change->path, change->before);
    g_autoptr(GHashTable) after = summary_of(hints, change->path, change->after);
    for (int is_removed = 0; is_removed < 2; is_removed++) {
        GHashTableIter each;
        gpointer key;
        for (g_hash_table_iter_init(&each, is_removed ? before : after); g_hash_table_iter_next(&each, &key, NULL);) {
            Touch touch = {NULL, g_hash_table_lookup(before, key), g_hash_table_lookup(after, key), 0};
            if (touch.before == touch.after || (is_removed && touch.after))
                continue;
            touch.key = g_strconcat(key, "\t", change->path, NULL);
            touch.weight = weight_of_part(hints, key);
            g_array_append_val(touches, touch);
        }
    }
}

static GArray *touches_of(Hints *hints, const GArray *changes)
{
    GArray *touches = g_array_new(FALSE, FALSE, sizeof(Touch));
    g_array_set_clear_func(touches, (GDestroyNotify)touch_clear);
    for (guint i = 0; i < changes->len; i++)
        add_touches(hints, &g_array_index(changes, Change, i), touches);
    return touches;
}

static bool touches_paths(const Hints *hints, guint parent, guint commit, bool *touches, GError **error)
{
    g_autoptr(GArray) changes = range_changes(hints->range, parent, commit, NULL, error);
    for (guint i = 0; changes && i < changes->len; i++)
        *touches |= glob_any_matches(hints->paths, g_array_index(changes, Change, i).path);
    return changes;
}

static bool weigh_against(Hints *hints, guint parent, guint commit, bool is_merge, double *weight, GError **error)
{
    bool is_named = !hints->paths;
    if (hints->paths && !touches_paths(hints, parent, commit, &is_named, error))
        return false;
    g_autoptr(GArray) changes = range_changes(hints->range, parent, commit, hints->watched, error);
    if (!changes)
        return false;
    /* A merge brings many changes and is seldom to blame for one. */
    g_autoptr(GArray) touches = is_merge || !is_named ? NULL : touches_of(hints, changes);
    *weight = !is_named ? WEIGHT_UNTOUCHED : changes->len || hints->paths ? WEIGHT_NEAR : WEIGHT_UNTOUCHED;
    if (is_named && hints->has_unknown_inputs)
        *weight = WEIGHT_REACHED / 3;
    for (guint i = 0; touches && i < touches->len; i++)
        *weight = MAX(*weight, g_array_index(touches, Touch, i).weight);
    return true;
}

bool hints_weigh(Hints *hints, guint commit, double *weight, GError **error)
{
    guint count;
    const guint *parents = range_parents(hints->range, commit, &count);
    *weight = count ? WEIGHT_CHANGED : WEIGHT_OUTSIDE;
    for (guint i = 0; i < count; i++) {
        double own;
        if (!weigh_against(hints, parents[i], commit, count > 1, &own, error))
            return false;
        *weight = MIN(*weight, own);
    }
    return true;
}

typedef struct {
    guint commit;
    double score;
} Rival;

/* Putting a part back as it was counts for far more than changing it again. */
static double rivalry(const GArray *guilty, const GArray *touches)
{
    double score = 0;
    for (guint i = 0; i < guilty->len; i++)
        for (guint j = 0; j < touches->len; j++) {
            const Touch *a = &g_array_index(guilty, Touch, i), *b = &g_array_index(touches, Touch, j);
            if (g_str_equal(a->key, b->key))
                score += a->weight * (b->after == a->before ? 10 : 1);
        }
    return score;
}

static bool is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* A word is a name, a number or one sign. */
static void count_words(const char *at, const char *end, int each, GHashTable *counts)
{
    while (at < end) {
        const char *start = at++;
        while (is_in_word(*start) && at < end && is_in_word(*at))
            at++;
        if (g_ascii_isspace(*start))
            continue;
        char *word = g_strndup(start, at - start);
        g_hash_table_insert(counts, word, GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(counts, word)) + each));
    }
}

/* Skips the lines that both texts start and end with. */
static void count_words_gained(const char *before, const char *after, GHashTable *counts)
{
    size_t head = 0, tail = 0, before_size = strlen(before), after_size = strlen(after),
           shorter = MIN(before_size, after_size);
    for (size_t i = 0; i < shorter && before[i] == after[i]; i++)
        head = before[i] == '\n' ? i + 1 : head;
    for (size_t i = 1; i <= shorter - head && before[before_size - i] == after[after_size - i]; i++)
        tail = before[before_size - i] == '\n' ? i : tail;
    count_words(before + head, before + before_size - tail, -1, counts);
    count_words(after + head, after + after_size - tail, 1, counts);
}

/* Each word to how many more of it there are after the changes. */
static GHashTable *words_gained(const Hints *hints, const GArray *changes)
{
    GHashTable *counts = text_set_new();
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        g_autofree char *before = is_source(change->path) ? range_text(hints->range, change->before) : NULL;
        g_autofree char *after = before ? range_text(hints->range, change->after) : NULL;
        if (after)
            count_words_gained(before, after, counts);
    }
    return counts;
}

/* How much of the guilty edit the changes take back, from 0 to 1. This sees a revert of code that has moved on. */
static double reversal(const Hints *hints, GHashTable *guilty_words, const GArray *changes)
{
    g_autoptr(GHashTable) words = words_gained(hints, changes);
    guint changed = 0, reversed = 0;
    GHashTableIter each;
    gpointer word, gain;
    for (g_hash_table_iter_init(&each, guilty_words); g_hash_table_iter_next(&each, &word, &gain);) {
        changed += gain != NULL;
        reversed += (double)GPOINTER_TO_INT(gain) * GPOINTER_TO_INT(g_hash_table_lookup(words, word)) < 0;
    }
    return (double)reversed / MAX(changed, 1);
}

static int highest_first(const void *a, const void *b)
{
    double x = ((const Rival *)a)->score, y = ((const Rival *)b)->score;
    return (x < y) - (x > y);
}

/* The parts that may carry a commit's guilt. Code that is in neither end may be what was undone. */
static GArray *guilty_touches(Hints *hints, const GArray *changes, GHashTable *watched)
{
    GArray *touches = touches_of(hints, changes);
    double most = 0;
    for (guint i = 0; i < touches->len; i++)
        most = MAX(most, g_array_index(touches, Touch, i).weight);
    for (guint i = touches->len; i-- > 0;)
        if (g_array_index(touches, Touch, i).weight < MIN(most, WEIGHT_REACHED))
            g_array_remove_index(touches, i);
        else
            range_watch(watched, strchr(g_array_index(touches, Touch, i).key, '\t') + 1);
    return touches;
}

GArray *hints_rivals(Hints *hints, guint commit, GError **error)
{
    guint count;
    const guint *parents = range_parents(hints->range, commit, &count);
    g_autoptr(GArray) edit = range_changes(hints->range, count ? parents[0] : 0, commit, hints->watched, error);
    if (!edit)
        return NULL;
    g_autoptr(GHashTable) watched = text_set_new();
    g_autoptr(GHashTable) guilty_words = words_gained(hints, edit);
    g_autoptr(GArray) guilty = guilty_touches(hints, edit, watched);
    g_autoptr(GArray) rivals = g_array_new(FALSE, FALSE, sizeof(Rival));
    for (guint later = commit + 1;
         later < MIN(range_count(hints->range), commit + RIVALS_WITHIN) && rivals->len < MOST_RIVALS; later++) {
        parents = range_parents(hints->range, later, &count);
        if (count != 1)
            continue;
        g_autoptr(GArray) changes = range_changes(hints->range, parents[0], later, watched, error);
        if (!changes)
            return NULL;
        g_autoptr(GArray) touches = touches_of(hints, changes);
        Rival rival = {later, rivalry(guilty, touches)};
        if (!rival.score)
            continue;
        rival.score *= 1 + 9 * reversal(hints, guilty_words, changes);
        g_array_append_val(rivals, rival);
    }
    g_array_sort(rivals, highest_first);
    GArray *commits = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < rivals->len; i++)
        g_array_append_val(commits, g_array_index(rivals, Rival, i).commit);
    return commits;
}
