#include "core/lab/task.h"

#include "core/build/spares.h"
#include "probes/callgraph.h"
#include "probes/files.h"
#include "probes/object.h"
#include "probes/text.h"

/* Reading more machine code than this takes longer than it saves. */
enum { MOST_CODE_BYTES = 2 << 20 };

typedef struct {
    CallGraph *graph;
    const Image *image;
} Listing;

static bool on_listed(const JobResult *result, void *data, GError **error G_GNUC_UNUSED)
{
    const Listing *listing = data;
    callgraph_add(listing->graph, listing->image, result->succeeded ? result->output : "");
    return true;
}

static void reached_free(Reached *reached)
{
    g_hash_table_unref(reached->functions);
    g_free(reached);
}

static const Reached *reach(Workshop *workshop, const Task *task, const char *top, const Digest *key, GError **error)
{
    const Reached *known = workshop_find(workshop, key);
    g_autoptr(CallGraph) graph = callgraph_new();
    g_autofree char *objdump = task->code_bytes <= MOST_CODE_BYTES ? g_find_program_in_path("objdump") : NULL;
    for (char **program = task->programs; !known && objdump && *program; program++) {
        g_autofree char *path = g_build_filename(top, *program, NULL);
        g_autoptr(Image) image = image_read(path);
        Listing listing = {graph, image};
        jobs_add(workshop->jobs, g_strdupv((char *[]){objdump, "-d", "--no-show-raw-insn", path, NULL}), "/", on_listed,
                 &listing);
        if (!jobs_finish(workshop->jobs, error))
            return NULL;
    }
    return known ? known
                 : workshop_keep(workshop, key, g_memdup2((Reached[]){callgraph_walk(graph)}, sizeof(Reached)),
                                 (GDestroyNotify)reached_free);
}

/* Sets `programs`, and returns the digests of those and of the other files that the run has read but not written. */
static void sort_reads(Task *task, const char *top, int64_t started_ns, Digest *programs, Digest *others)
{
    GChecksum *sums[] = {digest_start(), digest_start()};
    g_autofree const char **paths = text_sorted_keys(task->reads);
    for (const char **path = paths; *path; path++) {
        g_autofree char *full = g_build_filename(top, *path, NULL);
        ImageKind kind = image_kind(full);
        if (!kind && files_changed_since(full, started_ns - 1))
            continue;
        TreeFile *given = snapshot_find(task->product->snapshot, *path);
        g_autoptr(TreeFile) file = given ? tree_file_ref(given) : tree_file_on_disk(*path, full, FILE_PLAIN);
        Digest loaded;
        bool is_program = kind == IMAGE_LINKED && object_digest_loaded(full, &loaded);
        digest_add(sums[is_program], *path);
        digest_add(sums[is_program], is_program ? loaded.hex : tree_file_id(file));
        if (is_program) {
            text_add_once(&task->programs, *path);
            task->code_bytes += (double)object_code_bytes(full);
        } else if (kind)
            product_spare_nothing(task->product);
    }
    *others = digest_end(sums[0]);
    *programs = digest_end(sums[1]);
}

/* What was read, less the sources of objects that are in other programs or in none. */
static void find_inputs(Task *task, const char *top, const Built *built)
{
    g_autoptr(GHashTable) foreign = text_set_new();
    if (*task->programs)
        text_set_add_all(foreign, built->objects);
    for (char **program = task->programs; *program; program++) {
        g_autofree char *path = g_build_filename(top, *program, NULL);
        g_autoptr(Image) image = image_read(path);
        for (guint i = 0; i < image->sources->len; i++)
            g_hash_table_remove(foreign, image->sources->pdata[i]);
        if (!image->sources->len)
            g_hash_table_remove_all(foreign);
    }
    GHashTable *const sets[] = {task->product->reads, task->reads};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
        g_autofree const char **paths = text_sorted_keys(sets[i]);
        for (const char **path = paths; *path; path++)
            if (snapshot_find(task->product->snapshot, *path) && !g_hash_table_contains(foreign, basename(*path)))
                g_hash_table_add(task->inputs, g_strdup(*path));
    }
}

bool task_find_traits(LocalLab *local, Task *task, const char *top, int64_t started_ns, GError **error)
{
    Metric metric = local->settings.metric;
    g_autoptr(Built) built = built_survey(top, task->product->snapshot);
    for (guint i = 0; metric == METRIC_CODE_SIZE && !task->tree->suite->run && i < built->programs->len; i++)
        g_hash_table_add(task->reads, g_strdup(built->programs->pdata[i]));
    Digest programs, others;
    sort_reads(task, top, started_ns, &programs, &others);
    find_inputs(task, top, built);
    g_autofree char *env = g_strjoinv("\n", task->env);
    Digest setting = digest_of(others.hex, env, task->tree->suite->run, NULL);
    if (*task->programs)
        task->likeness = digest_of(programs.hex, setting.hex, NULL);
    if (metric == METRIC_CODE_SIZE || !*task->programs)
        return true;
    const Reached *reached = reach(local->workshop, task, top, &programs, error);
    if (!reached)
        return false;
    g_hash_table_unref(task->functions);
    task->functions = g_hash_table_ref(reached->functions);
    if (metric != METRIC_TIME && metric != METRIC_CYCLES)
        return true;
    task->placement = g_hash_table_size(reached->functions) ? reached->placement : programs;
    task->code = *reached->code.hex ? digest_of(reached->code.hex, setting.hex, NULL) : reached->code;
    return true;
}
