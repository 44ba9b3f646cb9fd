#include "core/measure/gate.h"

#include "core/build/unit.h"
#include "core/lab/cases.h"
#include "probes/text.h"

#include <math.h>

/* The kernels that the plain text of each revision's own files names: sets of "suite\nkernel". */
typedef struct {
    GHashTable *at[2];
} Roster;

/* Of the work tree, only the files that HEAD has: an untracked benchmark is lent to every revision, and new in none. */
static Snapshot *files_at(const Project *project, const char *revision, GError **error)
{
    if (revision)
        return snapshot_of_commit(project->repo, revision, error);
    g_autofree char *id = repo_resolve(project->repo, "HEAD", error);
    g_autoptr(Snapshot) head = id ? snapshot_of_commit(project->repo, id, error) : NULL;
    if (!head)
        return NULL;
    Snapshot *files = snapshot_new();
    GHashTableIter each;
    gpointer path;
    for (g_hash_table_iter_init(&each, head->files); g_hash_table_iter_next(&each, &path, NULL);) {
        g_autofree char *disk_path = language_of(path) ? g_build_filename(project->root, path, NULL) : NULL;
        g_autoptr(TreeFile) file = disk_path ? tree_file_on_disk(path, disk_path, FILE_PLAIN) : NULL;
        if (file)
            snapshot_put(files, file);
    }
    return files;
}

static void add_names(const GateQuestion *question, const Snapshot *files, const Point *point, GHashTable *names)
{
    g_autoptr(GPtrArray) paths = snapshot_match(files, config_suite(question->config, point->suite)->kernels, NULL);
    for (guint i = 0; i < paths->len; i++) {
        g_auto(GStrv) kernels = language_of(paths->pdata[i]) ? unit_guess_kernels(files, paths->pdata[i]) : NULL;
        for (char **kernel = kernels; kernel && *kernel; kernel++)
            if (selection_may_want(*kernel, &(Selection){point->kernel, question->filter}))
                g_hash_table_add(names, g_strconcat(point->suite, "\n", *kernel, NULL));
    }
}

static bool read_roster(const GateQuestion *question, const Roster *roster, GError **error)
{
    const GPtrArray *pairs = question->pairs;
    for (guint side = 0; side < 2; side++) {
        g_autoptr(Snapshot) files = files_at(question->project, ((Point *)pairs->pdata[side])->revision, error);
        g_autoptr(GHashTable) suites = g_hash_table_new(g_str_hash, g_str_equal);
        if (!files)
            return false;
        for (guint i = side; i < pairs->len; i += 2)
            if (g_hash_table_add(suites, ((Point *)pairs->pdata[i])->suite))
                add_names(question, files, pairs->pdata[i], roster->at[side]);
    }
    return true;
}

static bool is_only_at(const Roster *roster, int side, const Entry *entry)
{
    const Point *point = entry->point;
    g_autofree char *key = g_strdup_printf("%s\n%.*s", point->suite, (int)strcspn(point->kernel, "/"), point->kernel);
    return g_hash_table_contains(roster->at[side], key) && !g_hash_table_contains(roster->at[!side], key);
}

/* A build that failed names no kernels, which says nothing of those that it has. */
static bool is_suite_unbuilt(const GPtrArray *entries, const char *suite)
{
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        if (!*entry->identity.hex && g_str_equal(entry->point->suite, suite))
            return true;
    }
    return false;
}

static char **list_only_at(const Roster *roster, const Duels *duels, int side)
{
    char **names = g_new0(char *, 1);
    g_autofree const char **keys = text_sorted_keys(roster->at[side]);
    for (const char **key = keys; *key; key++)
        if (!g_hash_table_contains(roster->at[!side], *key))
            text_add_once(&names, strchr(*key, '\n') + 1);
    const GPtrArray *own = side ? duels->only_b : duels->only_a, *other = side ? duels->only_a : duels->only_b;
    for (guint i = 0; i < own->len; i++) {
        const Entry *entry = own->pdata[i];
        if (*entry->identity.hex && !is_only_at(roster, side, entry) && !is_suite_unbuilt(other, entry->point->suite))
            text_add_once(&names, entry->point->kernel);
    }
    return names;
}

static bool is_failure(Status status)
{
    return status != STATUS_OK && status != STATUS_UNSUPPORTED;
}

/* Code that this CPU cannot run is the change's doing only if nothing else differs. */
static bool has_broken(const Roster *roster, const Pair *pair)
{
    const Seat *a = pair->baseline, *b = pair->candidate;
    if (b->status == STATUS_UNSUPPORTED)
        return a->status == STATUS_OK && point_differences(a->entry->point, b->entry->point) == 1U << AXIS_REVISION;
    return is_failure(b->status) && (a->status == STATUS_OK || is_only_at(roster, 1, b->entry));
}

static void find_broken(const Roster *roster, Duels *duels, Gate *gate)
{
    for (guint i = 0; i < duels->all->len; i++) {
        Duel *duel = duels->all->pdata[i];
        const Seat *b = duel->pair->candidate;
        duel->is_broken = has_broken(roster, duel->pair);
        if (duel->is_broken)
            g_array_append_vals(gate->broken, &(Breakage){b->entry, b->status, b->detail}, 1);
    }
    for (guint i = 0; i < duels->only_b->len; i++) {
        const Entry *entry = duels->only_b->pdata[i];
        if (is_failure(entry->status) && !is_suite_unbuilt(duels->only_a, entry->point->suite))
            g_array_append_vals(gate->broken, &(Breakage){entry, entry->status, entry->detail}, 1);
    }
}

/* A kernel cannot be expected to run in a revision that does not have it. Returns how many new ones run at B. */
static guint drop_one_sided(const Roster *roster, Duels *duels)
{
    guint running = 0;
    for (guint i = duels->all->len; i-- > 0;) {
        const Pair *pair = ((Duel *)duels->all->pdata[i])->pair;
        const Seat *a = pair->baseline, *b = pair->candidate;
        bool is_new = is_failure(a->status) && b->status == STATUS_OK && is_only_at(roster, 1, b->entry);
        running += is_new;
        if (is_new || (is_failure(b->status) && is_only_at(roster, 0, a->entry)))
            g_ptr_array_remove_index(duels->all, i);
    }
    return running;
}

/* What does not run at A is no fault of the change's. Yet if nothing does, nothing has been shown. */
static GateVerdict judge_change(const Duels *duels, const Gate *gate, guint new_running)
{
    guint compared = 0, undecided = 0, mended = 0;
    for (guint i = 0; i < duels->all->len; i++) {
        const Pair *pair = ((Duel *)duels->all->pdata[i])->pair;
        bool runs_at_a = pair->baseline->status == STATUS_OK, runs_at_b = pair->candidate->status == STATUS_OK;
        compared += !isnan(pair->ratio);
        undecided += runs_at_a && runs_at_b && pair->verdict == VERDICT_INCONCLUSIVE;
        mended += !runs_at_a && runs_at_b;
    }
    for (guint i = 0; i < duels->only_b->len; i++) {
        const Entry *entry = duels->only_b->pdata[i];
        if (entry->status == STATUS_OK)
            ++*(is_suite_unbuilt(duels->only_a, entry->point->suite) ? &mended : &new_running);
    }
    if (gate->broken->len || duels_count(duels, VERDICT_SLOWER))
        return GATE_FAILS;
    if (undecided)
        return GATE_UNDECIDED;
    return compared || (new_running && !mended) ? GATE_PASSES : GATE_EMPTY;
}

/* Between variants or kernels, a side that fails leaves the question open. */
static GateVerdict judge_others(const Duels *duels)
{
    guint compared = 0, undecided = 0;
    for (guint i = 0; i < duels->all->len; i++) {
        const Pair *pair = ((Duel *)duels->all->pdata[i])->pair;
        compared += !isnan(pair->ratio);
        undecided += pair_is_undecided(pair);
    }
    if (!compared)
        return GATE_EMPTY;
    return duels_count(duels, VERDICT_SLOWER) ? GATE_FAILS : undecided ? GATE_UNDECIDED : GATE_PASSES;
}

/* A misspelt name would leave its kernel at the default without a word. */
static void note_idle_thresholds(const GateQuestion *question, const Duels *duels, Gate *gate)
{
    const GArray *thresholds = question->config->thresholds;
    for (guint i = 0; duels->all->len && !question->filter && i < thresholds->len; i++) {
        const Threshold *threshold = &g_array_index(thresholds, Threshold, i);
        bool is_used = false;
        for (guint j = 0; !is_used && j < duels->all->len; j++) {
            const Entry *entry = ((Duel *)duels->all->pdata[j])->pair->candidate->entry;
            is_used = threshold_matches(threshold, entry->point->kernel) || !*entry->identity.hex;
        }
        g_autofree char *note = g_strdup_printf("The threshold for '%s' matches no kernel here.", threshold->pattern);
        if (!is_used)
            text_add_once(&gate->notes, note);
    }
}

/* Empties `only`, whose other entries are listed as new or removed. */
static void note_failures(GPtrArray *only, char side, Gate *gate)
{
    for (guint i = 0; i < only->len; i++) {
        const Entry *entry = only->pdata[i];
        if (entry->status == STATUS_OK)
            continue;
        g_autofree char *variant = point_variant(entry->point);
        g_autofree char *note = g_strdup_printf("%s at %c with %s: %s: %s", entry->point->kernel, side, variant,
                                                status_name(entry->status), entry->detail);
        text_add_once(&gate->notes, note);
    }
    g_ptr_array_set_size(only, 0);
}

bool gate_judge(const GateQuestion *question, Duels *duels, Gate *gate, GError **error)
{
    const Point *a = question->pairs->pdata[0], *b = question->pairs->pdata[1];
    *gate = (Gate){.broken = g_array_new(FALSE, FALSE, sizeof(Breakage)), .notes = g_new0(char *, 1)};
    if (!point_differs(a, b, AXIS_REVISION) || point_differs(a, b, AXIS_KERNEL) || point_differs(a, b, AXIS_SUITE)) {
        gate->verdict = judge_others(duels);
        gate->added = g_new0(char *, 1);
        gate->removed = g_new0(char *, 1);
        return true;
    }
    g_autoptr(GHashTable) at_a = text_set_new(), at_b = text_set_new();
    Roster roster = {{at_a, at_b}};
    if (!read_roster(question, &roster, error))
        return false;
    if (!a->kernel)
        note_idle_thresholds(question, duels, gate);
    gate->added = list_only_at(&roster, duels, 1);
    gate->removed = list_only_at(&roster, duels, 0);
    guint new_running = drop_one_sided(&roster, duels);
    find_broken(&roster, duels, gate);
    gate->verdict = judge_change(duels, gate, new_running);
    note_failures(duels->only_a, 'A', gate);
    note_failures(duels->only_b, 'B', gate);
    return true;
}

void gate_clear(Gate *gate)
{
    g_strfreev(gate->added);
    g_strfreev(gate->removed);
    g_strfreev(gate->notes);
    g_clear_pointer(&gate->broken, g_array_unref);
}
