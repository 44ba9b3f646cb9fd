#include "core/build/product.h"

#include "core/build/checkout.h"
#include "core/build/script.h"
#include "core/build/spares.h"
#include "core/build/toolchain.h"
#include "core/build/variant.h"
#include "core/config/error.h"
#include "probes/compiler.h"
#include "probes/files.h"
#include "probes/image.h"
#include "probes/run.h"
#include "probes/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A folder above the tree holds what a build puts in "..". */
#define TREE_NAME "tree"
#define RECORD_NAME "record"
enum { RECORD_BUILD_S, RECORD_FLAGS, RECORD_COMPILED, RECORD_READS };

/* The products of one recipe. */
typedef struct {
    GPtrArray *products;     /* those that built */
    GHashTable *true_errors; /* the first errors of clean builds */
    double longest_s;
    bool cannot_spare;
} Lineage;

static void lineage_free(Lineage *lineage)
{
    g_ptr_array_unref(lineage->products);
    g_hash_table_unref(lineage->true_errors);
    g_free(lineage);
}

static Lineage *lineage_of(const Product *product)
{
    Lineage *lineage = workshop_find(product->workshop, &product->recipe);
    if (lineage)
        return lineage;
    lineage = g_memdup2(&(Lineage){.products = g_ptr_array_new(), .true_errors = text_set_new()}, sizeof *lineage);
    return workshop_keep(product->workshop, &product->recipe, lineage, (GDestroyNotify)lineage_free);
}

/* Installing a tool or a library changes one of the folders that are stamped. */
static Digest recipe_of(const Product *product, const Point *point)
{
    Workshop *workshop = product->workshop;
    GChecksum *sum = digest_start();
    digest_add_all(sum,
                   (char *[]){"recipe 2", product->site->here, workshop->project->folder, product->suite->build, NULL});
    digest_add_number(sum, product->suite->run != NULL);
    g_auto(GStrv) env = g_strdupv(product->env);
    qsort(env, g_strv_length(env), sizeof *env, text_compare);
    for (char **each = env; *each; each++)
        if (!text_matches("^(_|OLDPWD|SHLVL|COLUMNS|LINES|WINDOWID|TMUX\\w*|(SSH|XDG_SESSION|GITHUB|SLURM)_\\w+)=",
                          *each))
            digest_add(sum, *each);
    g_autofree char *cc = toolchain_locate(point ? point->cc : POINT_OWN_CC, NULL);
    g_autofree char *list = g_strjoin(":", "/etc/ld.so.cache", cc ? cc : "", g_getenv("PATH"), NULL);
    g_auto(GStrv) places = g_strsplit(list, ":", -1);
    g_auto(GStrv) named = script_outside_inputs(product->suite->build ? product->suite->build : "", product->env);
    char **const lists[] = {places, named};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **path = lists[i]; *path; path++)
            digest_add(sum, **path == '/' ? workshop_stamp(workshop, *path) : "");
    return digest_end(sum);
}

static Digest source_of(const Product *product)
{
    GChecksum *sum = digest_start();
    digest_add(sum, product->recipe.hex);
    g_autofree const char **paths = text_sorted_keys(product->snapshot->files);
    for (const char **path = paths; *path; path++) {
        TreeFile *file = snapshot_find(product->snapshot, *path);
        digest_add(sum, *path);
        digest_add(sum, tree_file_id(file));
        digest_add_number(sum, file->kind);
    }
    return digest_end(sum);
}

static Digest key_of(const Product *product, Care care)
{
    static const char *const NAMES[] = {"incremental", "sparing", "clean"};
    return digest_of(product->source.hex, NAMES[care], NULL);
}

char *product_top_here(const Product *product)
{
    return g_build_filename(product->site->here, TREE_NAME, NULL);
}

char *product_mount(const Product *product, GError **error)
{
    return site_mount(product->site, product->home, error) ? product_top_here(product) : NULL;
}

char *product_park(const Product *product, GError **error)
{
    return site_mount(product->site, NULL, error) ? g_build_filename(product->home, TREE_NAME, NULL) : NULL;
}

static bool on_copied(const JobResult *result, void *data G_GNUC_UNUSED, GError **error)
{
    g_autofree char *why = compiler_first_error(result->errors);
    return result->succeeded || error_set(error, "cannot copy a build: %s", why ? why : "cp failed");
}

bool product_copy_here(const Product *product, GError **error)
{
    if (!site_mount(product->site, NULL, error))
        return false;
    char *argv[] = {"/bin/cp", "-a", "--reflink=auto", product->home, product->site->here, NULL};
    jobs_add(product->workshop->jobs, g_strdupv(argv), "/", on_copied, NULL);
    return jobs_finish(product->workshop->jobs, error);
}

/* A build's length is not known in advance, so the first is only stopped if it has come to a halt. */
bool product_build_here(const Product *product, double *elapsed_s, char **failure, GError **error)
{
    const double IDLE_S = 600, LEAST_IDLE_S = 5, LEAST_TIMEOUT_S = 120, TIMEOUT_SCALE = 50;
    Workshop *workshop = product->workshop;
    Lineage *lineage = lineage_of(product);
    g_autofree char *top = product_top_here(product), *folder = g_canonicalize_filename(workshop->project->folder, top);
    g_mkdir_with_parents(folder, 0700);
    char *argv[] = {"/bin/sh", "-ec", product->suite->build, NULL};
    RunPlan plan = {.argv = argv,
                    .env = product->env,
                    .folder = folder,
                    .timeout_s = lineage->longest_s ? MAX(LEAST_TIMEOUT_S, TIMEOUT_SCALE * lineage->longest_s) : 0,
                    .idle_s = workshop->timeout_s ? MAX(LEAST_IDLE_S, workshop->timeout_s) : IDLE_S,
                    .is_heard = true};
    g_auto(Run) run = {0};
    if (product->suite->build && !run_command(&plan, &run, error))
        return false;
    *elapsed_s = run.usage.wall_ns / 1e9;
    if (!run.failure)
        return true;
    g_autofree char *words =
        run.usage.wait_status ? g_strdup(run.words) : g_strdup_printf("error: `build` %s\n%s", run.failure, run.words);
    JobResult result = {
        .wait_status = run.usage.wait_status ? run.usage.wait_status : SIGKILL, .output = "", .errors = words};
    *failure = workshop_describe_failure(workshop, argv, &result, error);
    return *failure;
}

static bool is_changed(TreeFile *file, const Snapshot *other)
{
    TreeFile *before = other ? snapshot_find(other, file->path) : NULL;
    return !before || before->kind != file->kind || !g_str_equal(tree_file_id(before), tree_file_id(file));
}

static GPtrArray *changed_files(const Snapshot *snapshot, const Snapshot *other)
{
    GPtrArray *files = g_ptr_array_new();
    GHashTableIter each;
    gpointer file;
    for (g_hash_table_iter_init(&each, snapshot->files); g_hash_table_iter_next(&each, NULL, &file);)
        if (is_changed(file, other))
            g_ptr_array_add(files, file);
    return files;
}

static const Product *nearest_base(const Product *product)
{
    const GPtrArray *products = lineage_of(product)->products;
    const Product *nearest = NULL;
    guint least = G_MAXUINT;
    for (guint i = 0; product->suite->build && i < products->len; i++) {
        const Product *other = products->pdata[i];
        g_autoptr(GPtrArray) changed = changed_files(product->snapshot, other->snapshot);
        /* An incremental build's mistakes would be handed down. */
        guint cost = 2 * changed->len + (other->care == CARE_INCREMENTAL);
        if (cost < least) {
            least = cost;
            nearest = other;
        }
    }
    return nearest;
}

static void stamp(const char *top, const char *path, int64_t time_ns)
{
    g_autofree char *full = g_build_filename(top, path, NULL);
    struct timespec times[] = {{0}, {time_ns / 1000000000, time_ns % 1000000000}};
    utimensat(AT_FDCWD, full, times, AT_SYMLINK_NOFOLLOW);
}

/* Machine code that lies about in the user's folders is made to look out of date. */
static bool write_files(const GPtrArray *files, const char *top, int64_t time_ns, GError **error)
{
    const int64_t DAY_NS = INT64_C(86400000000000);
    for (guint i = 0; i < files->len; i++) {
        TreeFile *file = files->pdata[i];
        if (!interrupt_check(error) || !checkout_write(top, file, error))
            return false;
        stamp(top, file->path, time_ns - (file->disk_path && image_kind(file->disk_path) ? DAY_NS : 0));
    }
    return true;
}

/* Puts the product's files at the site: among all of `base`, or beside its `spares` alone, or by themselves. */
static bool lay_out(const Product *product, const Product *base, const GPtrArray *spares, GError **error)
{
    bool is_incremental = base && product->care == CARE_INCREMENTAL;
    if (!(is_incremental ? product_copy_here(base, error) : site_mount(product->site, NULL, error)))
        return false;
    g_autofree char *top = product_top_here(product);
    g_mkdir_with_parents(top, 0700);
    g_autoptr(GPtrArray) stale = is_incremental ? changed_files(base->snapshot, product->snapshot) : g_ptr_array_new();
    for (guint i = 0; i < stale->len; i++)
        checkout_remove(top, ((TreeFile *)stale->pdata[i])->path);
    g_autoptr(GPtrArray) files = changed_files(product->snapshot, is_incremental ? base->snapshot : NULL);
    int64_t time_ns = site_next_tick_ns();
    for (guint i = 0; spares && i < spares->len; i++) {
        const Spare *spare = spares->pdata[i];
        g_autofree char *from = g_build_filename(base->home, TREE_NAME, spare->path, NULL);
        g_autoptr(TreeFile) file = tree_file_on_disk(spare->path, from, FILE_PLAIN);
        if (!is_incremental && !checkout_write(top, file, error))
            return false;
        stamp(top, spare->path, time_ns);
    }
    bool ok = write_files(files, top, time_ns, error);
    site_forget_reads(top);
    return ok;
}

static gboolean is_not_given(gpointer path, gpointer value G_GNUC_UNUSED, gpointer snapshot)
{
    return !snapshot_find(snapshot, path);
}

static bool is_spared(const GPtrArray *spares, const char *path)
{
    for (guint i = 0; spares && i < spares->len; i++)
        if (g_str_equal(((Spare *)spares->pdata[i])->source, basename(path)))
            return true;
    return false;
}

/* False if a file that earlier builds read has changed, and this one has not looked at it: a rule is missing. */
static bool inherit_reads(Product *product, const Product *base, const GPtrArray *spares)
{
    g_autofree const char **paths = text_sorted_keys(base->reads);
    for (const char **path = paths; *path; path++) {
        TreeFile *file = snapshot_find(product->snapshot, *path);
        if (file && g_hash_table_add(product->reads, g_strdup(*path)) && is_changed(file, base->snapshot) &&
            !is_spared(spares, *path))
            return false;
    }
    if (!product->compiler_flags)
        product->compiler_flags = g_strdup(base->compiler_flags);
    return true;
}

/* A failure that a clean build has shown is believed of any build. */
static bool is_true_failure(const Product *product)
{
    const char *log = g_strrstr(product->failure, " (log: ");
    g_autofree char *first = g_strndup(product->failure, log - product->failure);
    GHashTable *known = lineage_of(product)->true_errors;
    if (product->care == CARE_CLEAN)
        g_hash_table_add(known, g_strdup(first));
    return product->care == CARE_CLEAN || (strstr(first, "error") && g_hash_table_contains(known, first));
}

static void take_calls(Product *product, const Product *base, const GPtrArray *spares)
{
    g_auto(Calls) calls = variant_take_calls(product->site);
    point_set(&product->compiler_flags, calls.flags);
    g_string_assign(product->compiled, calls.compiled);
    g_auto(GStrv) earlier = g_strsplit(base ? base->compiled->str : "", "/", -1);
    for (char **name = earlier; *name; name++)
        if (**name && (product->care == CARE_INCREMENTAL || is_spared(spares, *name)))
            g_string_append_printf(product->compiled, "%s/", *name);
}

/* Builds at the site with `product->care`, or with more where that saves nothing. */
static bool attempt(Product *product, bool *is_sound, GError **error)
{
    Lineage *lineage = lineage_of(product);
    const Product *base = product->care == CARE_CLEAN ? NULL : nearest_base(product);
    g_autofree char *base_top = base ? product_park(base, error) : NULL, *top = product_top_here(product);
    if (base && !base_top)
        return false;
    g_autoptr(GPtrArray) spares = base && product->suite->run && !lineage->cannot_spare
                                      ? spares_find(base_top, base->snapshot, product->snapshot)
                                      : NULL;
    if (!base || (product->care == CARE_SPARING && !(spares && spares->len)))
        product->care = CARE_CLEAN;
    variant_forget_calls(product->site);
    g_clear_pointer(&product->failure, g_free);
    if (!lay_out(product, base, spares, error) ||
        !product_build_here(product, &product->build_s, &product->failure, error))
        return false;
    take_calls(product, base, spares);
    g_hash_table_unref(product->reads);
    product->reads = site_list_reads(top);
    g_hash_table_foreach_remove(product->reads, is_not_given, product->snapshot);
    if (product->failure) {
        *is_sound = is_true_failure(product);
        return true;
    }
    bool are_spares_idle = !spares || spares_check(spares, top, product->snapshot);
    lineage->cannot_spare |= !are_spares_idle;
    *is_sound = are_spares_idle && (!base || product->care != CARE_INCREMENTAL || inherit_reads(product, base, spares));
    return true;
}

static bool write_record(const Product *product, GError **error)
{
    g_autofree const char **reads = text_sorted_keys(product->reads);
    g_autofree char *list = g_strjoinv("\n", (char **)reads),
                    *path = g_build_filename(product->site->here, RECORD_NAME, NULL);
    g_autofree char *text =
        g_strdup_printf("%g\n%s%s\n%s\n%s", product->build_s, product->compiler_flags ? "=" : "",
                        product->compiler_flags ? product->compiler_flags : "", product->compiled->str, list);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

static bool read_record(Product *product, Care care)
{
    Digest key = key_of(product, care);
    g_autofree char *home = site_recall(product->site, &key), *text = NULL;
    g_autofree char *path = home ? g_build_filename(home, RECORD_NAME, NULL) : NULL;
    g_auto(GStrv) lines = home && g_file_get_contents(path, &text, NULL, NULL) ? g_strsplit(text, "\n", -1) : NULL;
    if (!lines || g_strv_length(lines) <= RECORD_READS)
        return false;
    product->care = care;
    product->home = g_steal_pointer(&home);
    product->build_s = g_ascii_strtod(lines[RECORD_BUILD_S], NULL);
    product->compiler_flags = *lines[RECORD_FLAGS] ? g_strdup(lines[RECORD_FLAGS] + 1) : NULL;
    g_string_assign(product->compiled, lines[RECORD_COMPILED]);
    for (char **line = lines + RECORD_READS; *line && **line; line++)
        g_hash_table_add(product->reads, g_strdup(*line));
    return true;
}

static bool check_contained(const Product *product, GError **error)
{
    const Suite *suite = product->suite;
    g_auto(GStrv) paths = script_outside_paths(suite->build && suite->run ? suite->run : "", product->env);
    for (char **path = paths; *path; path++)
        if (!g_file_test(*path, G_FILE_TEST_IS_DIR) && files_changed_since(*path, product->workshop->started_ns))
            return error_set(error,
                             "`build` wrote %s, which `run` names; it lies outside the revision's tree, so every "
                             "revision would run the last one built: use a relative path in both",
                             *path);
    return true;
}

static bool make(Product *product, GError **error)
{
    product->is_fresh = product->suite->build != NULL;
    for (bool is_sound = false; !is_sound;) {
        if (!attempt(product, &is_sound, error))
            return false;
        product->care += !is_sound;
    }
    if (!product->failure && !check_contained(product, error))
        return false;
    /* A tree with no build is soon written again, and its runs may have changed it. */
    Digest key = key_of(product, product->care);
    if (product->failure)
        return true;
    product->home = site_adopt(product->site, product->suite->build ? &key : NULL);
    return write_record(product, error);
}

static void product_free(Product *product)
{
    g_hash_table_unref(product->reads);
    g_strfreev(product->env);
    g_free(product->failure);
    g_free(product->compiler_flags);
    g_string_free(product->compiled, TRUE);
    g_free(product->home);
    g_free(product);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Product, product_free)

Product *product_get(Workshop *workshop, const Suite *suite, Snapshot *snapshot, const Point *point, Care care,
                     GError **error)
{
    g_autoptr(Product) product = g_new(Product, 1);
    *product = (Product){.care = care,
                         .snapshot = snapshot,
                         .reads = text_set_new(),
                         .compiled = g_string_new(NULL),
                         .workshop = workshop,
                         .suite = suite};
    if (!(product->site = site_get(workshop, error)) ||
        !(product->env = variant_environment(workshop, product->site, point, error)) ||
        (suite->build && !script_check(workshop->project, "build", suite->build, product->env, error)))
        return NULL;
    product->recipe = recipe_of(product, point);
    product->source = source_of(product);
    for (int enough = CARE_CLEAN; enough >= (int)care && !product->home; enough--) {
        Digest key = key_of(product, enough);
        if (workshop_find(workshop, &key))
            return workshop_find(workshop, &key);
        read_record(product, enough);
    }
    if (!product->home && !make(product, error))
        return NULL;
    Lineage *lineage = lineage_of(product);
    if (!product->failure) {
        g_ptr_array_add(lineage->products, product);
        lineage->longest_s = MAX(lineage->longest_s, product->build_s);
    }
    Digest key = product->key = key_of(product, product->failure ? CARE_CLEAN : product->care);
    return workshop_keep(workshop, &key, g_steal_pointer(&product), (GDestroyNotify)product_free);
}

void product_spare_nothing(const Product *product)
{
    lineage_of(product)->cannot_spare = true;
}

static bool any_names_target(const Product *product, GHashTable *paths)
{
    g_autofree const char **sorted = text_sorted_keys(paths);
    for (const char **path = sorted; *path; path++) {
        TreeFile *file = snapshot_find(product->snapshot, *path);
        g_autofree char *text = file ? tree_file_text(file, NULL) : NULL;
        if (text && strstr(text, "PERFHUNT_TARGET"))
            return true;
    }
    return false;
}

bool product_names_target(const Product *product, GHashTable *run_reads)
{
    bool is_blind = !g_hash_table_size(product->reads) && !(run_reads && g_hash_table_size(run_reads));
    return suite_names_target(product->suite) ||
           any_names_target(product, is_blind ? product->snapshot->files : product->reads) ||
           (run_reads && any_names_target(product, run_reads));
}

bool product_time_build(const Product *product, double *elapsed_ns, char **failure, GError **error)
{
    double elapsed_s = 0;
    bool ok = lay_out(product, NULL, NULL, error) && product_build_here(product, &elapsed_s, failure, error);
    *elapsed_ns = elapsed_s * 1e9;
    return ok;
}
