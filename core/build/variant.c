#include "core/build/variant.h"

#include "core/build/toolchain.h"
#include "probes/compiler.h"
#include "probes/host.h"
#include "probes/text.h"

#include <sys/stat.h>
#include <unistd.h>

extern const char embedded_wrapper_sh[];

#define WORD_SEPARATOR "\x1f"

static bool has_compiler(const Point *point)
{
    return !g_str_equal(point->cc, POINT_OWN_CC);
}

bool variant_is_asked(const Point *point)
{
    return has_compiler(point) || *point->flags || *point->target;
}

static char *log_path(const Site *site)
{
    return g_build_filename(site->folder, "calls", NULL);
}

/* It has the compiler's name, by which some builds choose their flags. */
static char *write_wrapper(Workshop *workshop, const Site *site, const char *compiler, const Point *point,
                           GError **error)
{
    g_auto(GStrv) target = target_options(point->target, host_is_arm());
    g_auto(GStrv) own = flags_split(point->flags);
    g_autofree char *real = realpath(compiler, NULL), *log = log_path(site), *target_words = flags_join(target),
                    *own_words = flags_join(own), *quoted_log = g_shell_quote(log), *quoted = g_shell_quote(compiler);
    bool minds_unused = (*target || *own) && real && strstr(basename(real), "clang");
    g_autofree char *text =
        g_strdup_printf("#!/bin/sh\ncompiler=%s\nlog=%s\nset -- \"$@\" %s %s %s\n%s", quoted, quoted_log,
                        minds_unused ? "-Qunused-arguments" : "", target_words, own_words, embedded_wrapper_sh);
    char *path = cache_named_file(workshop->cache, basename(compiler), text, error);
    if (path)
        chmod(path, 0700);
    return path;
}

static bool add_wrappers(Workshop *workshop, const Site *site, const Point *point, char ***env, GError **error)
{
    g_autofree char *cc = toolchain_locate(point->cc, error);
    if (!cc)
        return false;
    g_autofree char *own_cxx = has_compiler(point) || !g_getenv("CXX") ? NULL : g_find_program_in_path(g_getenv("CXX"));
    g_autofree char *cxx = own_cxx ? g_steal_pointer(&own_cxx) : compiler_for_cxx(cc);
    const char *const COMPILERS[][2] = {{"CC", cc}, {"CXX", cxx ? cxx : cc}};
    for (size_t i = 0; i < G_N_ELEMENTS(COMPILERS); i++) {
        g_autofree char *wrapper = write_wrapper(workshop, site, COMPILERS[i][1], point, error);
        if (!wrapper)
            return false;
        *env = g_environ_setenv(*env, COMPILERS[i][0], wrapper, TRUE);
    }
    /* What ccache remembers would not pass through the wrappers. */
    *env = g_environ_setenv(*env, "CCACHE_DISABLE", "1", TRUE);
    if (*point->target)
        *env = g_environ_setenv(*env, "PERFHUNT_TARGET", point->target, TRUE);
    return true;
}

/* Neither a git hook's variables nor a cache inside the work tree may lead a command to the user's repository. */
static char **own_environment(const Workshop *workshop)
{
    static const char *const UNSET[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "PWD"};
    char **env = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(UNSET); i++)
        env = g_environ_unsetenv(env, UNSET[i]);
    if (project_relative(workshop->project, workshop->cache->root))
        env = g_environ_setenv(env, "GIT_CEILING_DIRECTORIES", workshop->cache->root, TRUE);
    return env;
}

char **variant_environment(Workshop *workshop, const Site *site, const Point *point, GError **error)
{
    g_auto(GStrv) env = own_environment(workshop);
    return !point || !variant_is_asked(point) || add_wrappers(workshop, site, point, &env, error)
               ? g_steal_pointer(&env)
               : NULL;
}

/* NULL unless the call compiles a source, and one that is no test of the compiler by a build system. */
static char *flags_of_call(const char *line, GString *compiled)
{
    g_auto(GStrv) words = g_strsplit(line, WORD_SEPARATOR, -1);
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    bool compiles = false;
    size_t known = compiled->len;
    for (char **word = words; *word; word++) {
        if (text_matches("CMake\\w*(Compiler|Tmp|Scratch)|cmTC_|conftest|meson-private|^-(E|MM?)$", *word)) {
            g_string_truncate(compiled, known);
            return NULL;
        }
        if (text_matches("^-(o|M[FTQ]|I|isystem|iquote|L|l)$", *word) && word[1])
            word++;
        else if (**word != '-' || !(*word)[1]) {
            compiles |= language_of(*word) || g_str_equal(*word, "-");
            if (language_of(*word))
                g_string_append_printf(compiled, "%s/", basename(*word));
        } else if (!text_matches("^-([cS]$|[oMILl]|Wl,|Qunused-arguments$)", *word))
            g_strv_builder_add(flags, *word);
    }
    g_auto(GStrv) all = g_strv_builder_end(flags);
    return compiles ? flags_join(all) : NULL;
}

void variant_forget_calls(const Site *site)
{
    g_autofree char *path = log_path(site);
    unlink(path);
}

void calls_clear(Calls *calls)
{
    g_free(calls->flags);
    g_free(calls->compiled);
}

Calls variant_take_calls(const Site *site)
{
    GString *compiled = g_string_new(NULL);
    g_autofree char *path = log_path(site), *text = NULL, *commonest = NULL;
    g_autoptr(GHashTable) counts = text_set_new();
    g_file_get_contents(path, &text, NULL, NULL);
    unlink(path);
    guint most = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        g_autofree char *flags = flags_of_call(line, compiled);
        guint count = flags ? GPOINTER_TO_UINT(g_hash_table_lookup(counts, flags)) + 1 : 0;
        if (count > most || (flags && count == most && g_strcmp0(flags, commonest) < 0))
            point_set(&commonest, flags);
        most = MAX(most, count);
        if (flags)
            g_hash_table_insert(counts, g_steal_pointer(&flags), GUINT_TO_POINTER(count));
    }
    return (Calls){g_steal_pointer(&commonest), g_string_free(compiled, FALSE)};
}

char *variant_describe_ignored(const Point *point)
{
    return g_strconcat("the variant was ignored: nothing was compiled through $CC or $CXX",
                       *point->target ? ", and nothing names $PERFHUNT_TARGET" : "",
                       "; have the commands use them, as in `make CC=\"$CC\"`", NULL);
}
