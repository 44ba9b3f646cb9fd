#include "core/lab/inspect.h"

#include "core/config/error.h"
#include "core/lab/profiling.h"
#include "core/lab/recipe.h"
#include "probes/host.h"
#include "probes/options.h"
#include "probes/text.h"

typedef struct {
    LocalLab *local;
    const Suite *suite;
    const Toolchain *toolchain;
    const char *folder;
    char *output, *errors;
} Asking;

static void asking_clear(Asking *asking)
{
    g_clear_pointer(&asking->output, g_free);
    g_clear_pointer(&asking->errors, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Asking, asking_clear)

static bool on_answer(const JobResult *result, void *data, GError **error G_GNUC_UNUSED)
{
    Asking *asking = data;
    asking_clear(asking);
    asking->output = g_strdup(result->output);
    asking->errors = g_strdup(result->errors);
    return true;
}

static bool ask(Asking *asking, char *const *words, GError **error)
{
    Workshop *workshop = asking->local->workshop;
    g_autoptr(GStrvBuilder) command = toolchain_command(asking->toolchain);
    g_strv_builder_addv(command, (const char **)words);
    jobs_add(workshop->jobs, g_strv_builder_end(command), asking->folder, on_answer, asking);
    return jobs_finish(workshop->jobs, error);
}

static bool choose_toolchain(Asking *asking, const Point *point, Language language, GError **error)
{
    asking->toolchain = toolchain_get(asking->local->workshop, asking->suite, point, "", language, error);
    return asking->toolchain && jobs_finish(asking->local->workshop->jobs, error);
}

static bool is_clang(const Asking *asking)
{
    return g_str_has_prefix(asking->toolchain->version, "clang");
}

/* clang has features that no option spells, and names them all when given them. */
static char **ask_clang_target(Asking *asking, GError **error)
{
    Cache *cache = asking->local->workshop->cache;
    g_autofree char *source = cache_named_file(cache, "empty.c", "void f(void) {}\n", error);
    if (!source || !ask(asking, (char *[]){"-w", "-S", "-emit-llvm", "-o", "-", "-xc", source, NULL}, error))
        return NULL;
    g_auto(GStrv) options = options_of_llvm_function(asking->output);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)options);
    g_strv_builder_add_many(words, "-###", "-fsyntax-only", "-xc", source, NULL);
    g_auto(GStrv) all = g_strv_builder_end(words);
    return ask(asking, all, error) ? options_less_refused(options, asking->errors) : NULL;
}

static char **ask_target(Asking *asking, GError **error)
{
    char **options = is_clang(asking) ? ask_clang_target(asking, error)
                     : ask(asking, (char *[]){"-Q", "--help=target", NULL}, error)
                         ? options_of_gcc_target(asking->output)
                         : NULL;
    if (options)
        options_sort_features(options);
    return options;
}

/* clang's levels are pipelines, not sets of options. */
static char **ask_level(Asking *asking, GError **error)
{
    if (is_clang(asking))
        return g_new0(char *, 1);
    return ask(asking, (char *[]){"-Q", "--help=optimizers", "--help=params", NULL}, error)
               ? options_of_gcc_level(asking->output)
               : NULL;
}

static char **ask_passes(Asking *asking, const Point *point, GError **error)
{
    Workshop *workshop = asking->local->workshop;
    Tree *tree = tree_get(workshop, asking->suite, point, error);
    g_autofree char *folder = tree ? tree_folder(workshop, tree, false, error) : NULL,
                    *source = tree_spell(workshop, point->other_paths[0]);
    if (!folder || !choose_toolchain(asking, point->other, language_of(source), error))
        return NULL;
    if (!is_clang(asking))
        return g_new0(char *, 1);
    g_autofree char *object = cache_scratch_path(workshop->cache, ".o");
    asking->folder = folder;
    bool ok = ask(asking, (char *[]){"-mllvm", "-opt-bisect-limit=-1", "-c", source, "-o", object, NULL}, error);
    checkouts_release(workshop->checkouts);
    return ok ? text_capture_all("(?m)^BISECT: running pass \\(\\d+\\) (.*)$", asking->errors) : NULL;
}

static char **list_sources(Lab *lab, const Point *point, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    if (!lab->ops->prepare(lab, &(Order){point, false, entries}, 1, error))
        return NULL;
    const Handle *handle = entries->len ? ((Entry *)entries->pdata[0])->handle : NULL;
    char **paths = g_new0(char *, 1);
    for (guint i = 0; handle && i < handle->program->link.units->len; i++)
        text_add_once(&paths, ((Unit *)handle->program->link.units->pdata[i])->path);
    return paths;
}

static const Entry *prepare_one(Lab *lab, const Point *point, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    if (!lab->ops->prepare(lab, &(Order){point, false, entries}, 1, error))
        return NULL;
    const Entry *entry = entries->len ? entries->pdata[0] : NULL;
    if (entry && entry->status == STATUS_OK)
        return entry;
    error_set(error, "%s cannot be inspected: %s", point->kernel, entry ? entry->detail : "it is gone");
    return NULL;
}

/* Debug information changes no instruction. A project's own build is too dear to make again for it. */
static char **ask_profile(Lab *lab, const Point *point, GError **error)
{
    const Entry *entry = prepare_one(lab, point, error), *described = NULL;
    if (entry && !entry->is_command) {
        g_autoptr(Point) debug = point_copy(point);
        g_autofree char *flags = g_strconcat(point->flags, " -g", NULL);
        point_set(&debug->flags, flags);
        described = prepare_one(lab, debug, NULL);
    }
    g_autoptr(Profile) profile = entry ? profiling_run((LocalLab *)lab, described ? described : entry, error) : NULL;
    return profile ? g_memdup2((char *[]){profile_write(profile), NULL}, 2 * sizeof(char *)) : NULL;
}

static char **ask_recipe(Lab *lab, const Point *point, GError **error)
{
    const Entry *entry = prepare_one(lab, point, error);
    return entry ? recipe_of((LocalLab *)lab, entry) : NULL;
}

char **inspect_locally(Lab *lab, const Point *point, Question question, GError **error)
{
    if (question == QUESTION_SOURCES)
        return list_sources(lab, point, error);
    if (question == QUESTION_PROFILE || question == QUESTION_RECIPE)
        return (question == QUESTION_PROFILE ? ask_profile : ask_recipe)(lab, point, error);
    LocalLab *local = (LocalLab *)lab;
    g_auto(Asking) asking = {
        .local = local, .suite = config_suite(local->settings.config, point->suite), .folder = local->workshop->folder};
    g_autoptr(HostLock) lock = local_lock(local, HOST_WORKING, error);
    if (lock && question == QUESTION_PASSES)
        return ask_passes(&asking, point, error);
    if (!lock || !choose_toolchain(&asking, point, LANGUAGE_C, error))
        return NULL;
    return question == QUESTION_TARGET ? ask_target(&asking, error) : ask_level(&asking, error);
}
