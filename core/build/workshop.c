#include "core/build/workshop.h"

#include "core/config/error.h"
#include "core/config/point.h"
#include "probes/compiler.h"
#include "probes/files.h"
#include "probes/host.h"
#include "probes/text.h"

extern const char embedded_perfhunt_h[];

typedef struct {
    Digest key;
    void *value;
    GDestroyNotify free_value;
} Kept;

static void kept_free(Kept *kept)
{
    if (kept->free_value)
        kept->free_value(kept->value);
    g_free(kept);
}

static char **build_environment(const Cache *cache)
{
    char **env = g_get_environ();
    /* Under a git hook these name the user's repository, which `prepare` must not reach. */
    static const char *const UNSET[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                                        "DEPENDENCIES_OUTPUT"};
    for (size_t i = 0; i < G_N_ELEMENTS(UNSET); i++)
        env = g_environ_unsetenv(env, UNSET[i]);
    const char *const SET[][2] = {
        {"GIT_CEILING_DIRECTORIES", cache->scratch}, {"TMPDIR", cache->scratch}, {"LC_ALL", "C"},
        {"SOURCE_DATE_EPOCH", "946684800"},          {"CCACHE_DISABLE", "1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(SET); i++)
        env = g_environ_setenv(env, SET[i][0], SET[i][1], TRUE);
    return env;
}

Workshop *workshop_new(Project *project, GError **error)
{
    Cache *cache = cache_open(error);
    g_autofree char *header = cache ? cache_named_file(cache, "perfhunt.h", embedded_perfhunt_h, error) : NULL;
    if (!header) {
        g_clear_pointer(&cache, cache_close);
        return NULL;
    }
    g_auto(GStrv) env = build_environment(cache);
    g_autofree char *random = g_uuid_string_random();
    bool is_listed = project->repo || project->config_path;
    Workshop *workshop = g_new(Workshop, 1);
    *workshop = (Workshop){
        .project = project,
        .cache = cache,
        .checkouts = checkouts_new(cache),
        .jobs = jobs_new(host_cpu_count(), env, cache->scratch),
        .width = host_cpu_count(),
        .folder = g_canonicalize_filename(project->folder, project->root),
        .header_folder = g_path_get_dirname(header),
        .is_listed = is_listed,
        .work_tree = is_listed ? snapshot_of_folder(project->root) : snapshot_new(),
        .nonce = digest_of(random, NULL),
        /* Not the clock that ticks with the stamps: a file written just before may have a finer, later one. */
        .started_ns = g_get_real_time() * 1000,
        .stamps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .name_stamps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .kept = g_hash_table_new(g_str_hash, g_str_equal),
        .kept_order = g_ptr_array_new_with_free_func((GDestroyNotify)kept_free),
    };
    return workshop;
}

void workshop_free(Workshop *workshop)
{
    jobs_free(workshop->jobs);
    g_hash_table_unref(workshop->stamps);
    g_hash_table_unref(workshop->name_stamps);
    g_hash_table_unref(workshop->kept);
    g_ptr_array_unref(workshop->kept_order);
    checkouts_free(workshop->checkouts);
    snapshot_free(workshop->work_tree);
    cache_close(workshop->cache);
    g_free(workshop->folder);
    g_free(workshop->header_folder);
    g_free(workshop);
}

void *workshop_find(const Workshop *workshop, const Digest *key)
{
    return g_hash_table_lookup(workshop->kept, key->hex);
}

void *workshop_keep(Workshop *workshop, const Digest *key, void *value, GDestroyNotify free_value)
{
    Kept *kept = g_new(Kept, 1);
    *kept = (Kept){key ? *key : (Digest){""}, value, free_value};
    g_ptr_array_add(workshop->kept_order, kept);
    g_hash_table_insert(workshop->kept, kept->key.hex, value);
    return value;
}

static const char *stamp_once(GHashTable *stamps, void (*stamp)(GChecksum *, const char *), const char *path)
{
    char *known = g_hash_table_lookup(stamps, path);
    if (!known) {
        GChecksum *sum = digest_start();
        stamp(sum, path);
        g_hash_table_insert(stamps, g_strdup(path), known = g_strdup(digest_end(sum).hex));
    }
    return known;
}

const char *workshop_stamp(Workshop *workshop, const char *path)
{
    return stamp_once(workshop->stamps, files_stamp, path);
}

const char *workshop_stamp_names(Workshop *workshop, const char *folder)
{
    return stamp_once(workshop->name_stamps, files_stamp_names, folder);
}

char *workshop_describe_failure(Workshop *workshop, char *const *argv, const JobResult *result, GError **error)
{
    g_autofree char *first = compiler_first_error(*result->errors ? result->errors : result->output);
    g_autofree char *end = process_describe(result->wait_status), *command = flags_join(argv);
    if (!cache_check_complaint(workshop->cache, result->errors, error) ||
        !cache_check_complaint(workshop->cache, result->output, error))
        return NULL;
    g_autofree char *log =
        g_strdup_printf("$ %s\n%s%sIt %s.\n", command, *result->errors ? "" : result->output, result->errors, end);
    Digest key = digest_of(log, NULL);
    g_autofree char *path = cache_path(workshop->cache, &key, ".log");
    if (!cache_write(workshop->cache, path, log, error))
        return NULL;
    return first ? g_strdup_printf("%s (log: %s)", first, path)
                 : g_strdup_printf("%s %s (log: %s)", argv[0], end, path);
}
