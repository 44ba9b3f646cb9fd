#include "core/build/flags.h"

#include "probes/host.h"
#include "probes/text.h"

#define PATH_OPTIONS "(?:-I|-L|-isystem|-iquote|-idirafter|-include|-imacros)"
#define LIBRARY_FILE "^[^-].*\\.(a|o|so[.\\d]*)$"

/* A path into the project must follow the revision, however it was spelled; any other must not. */
static char *localise(const Workshop *workshop, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, workshop->folder);
    const char *inner =
        g_str_equal(absolute, workshop->project->root) ? "." : project_relative(workshop->project, absolute);
    return inner && workshop->is_listed ? tree_spell(workshop, inner) : g_steal_pointer(&absolute);
}

static void add_localised(GStrvBuilder *words, const Workshop *workshop, char *const *flags)
{
    for (char *const *flag = flags; *flag; flag++) {
        /* A forced header may be found along the include path, and so is left as it is unless absolute. */
        const char *before = flag == flags ? "" : flag[-1];
        bool is_argument =
            text_matches("^" PATH_OPTIONS "$", before) && (**flag == '/' || !text_matches("^-i[nm]", before));
        g_autofree char *option = is_argument || text_matches(LIBRARY_FILE, *flag)
                                      ? g_strdup("")
                                      : text_capture("^(-I|-L|-isystem|-iquote|-idirafter)[^-=]", *flag);
        g_autofree char *path = option ? localise(workshop, *flag + strlen(option)) : NULL;
        g_autofree char *word = option ? g_strconcat(option, path, NULL) : g_strdup(*flag);
        g_strv_builder_add(words, word);
    }
}

/* Leaves out the other language's standard, and what only writes files into the current folder, which may be the
 * user's. */
static char **applicable(char *const *flags, bool is_cxx)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char *const *flag = flags; *flag; flag++) {
        bool is_foreign = text_matches("^--?std=", *flag) && is_cxx != (strstr(*flag, "++") != NULL);
        if (text_matches("^-M[FTQJ]$", *flag) && flag[1])
            flag++;
        else if (!is_foreign && !text_matches("^-M(M?D$|P$|[FTQJ])|^-Wp,-MM?D,[^,]*$|^--?save-temps", *flag))
            g_strv_builder_add(words, *flag);
    }
    return g_strv_builder_end(words);
}

char **flags_for_compiler(const Workshop *workshop, const Suite *suite, const Point *point, const char *compat,
                          bool is_cxx)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* Beside a build, the default variant has no flags. */
    if (suite->build && !suite_is_command(suite))
        g_strv_builder_add(words, "-O2");
    for (char **folder = suite->include; *folder; folder++) {
        g_autofree char *absolute = g_canonicalize_filename(*folder, workshop->project->root);
        add_localised(words, workshop, (char *[]){"-I", absolute, NULL});
    }
    g_auto(GStrv) alternative = flags_split(compat);
    g_auto(GStrv) target = target_options(point->target, host_is_arm());
    g_auto(GStrv) own = flags_split(point->flags);
    char **const lists[] = {suite->flags, is_cxx ? suite->cxxflags : suite->cflags, alternative, target, own};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        add_localised(words, workshop, lists[i]);
    g_auto(GStrv) all = g_strv_builder_end(words);
    return applicable(all, is_cxx);
}

char **flags_for_libraries(const Workshop *workshop, const Suite *suite, const Point *point, bool needs_cxx_library)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) own = flags_split(point->flags);
    /* A library only counts after the objects, so those among the flags are named again. */
    char **const lists[] = {own, suite->flags};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **flag = lists[i]; *flag; flag++)
            if (g_str_has_prefix(*flag, "-l"))
                g_strv_builder_add(words, *flag);
    add_localised(words, workshop, suite->libs);
    g_strv_builder_add_many(words, "-lm", needs_cxx_library ? "-lstdc++" : NULL, NULL);
    return g_strv_builder_end(words);
}

static bool any_matches(const char *pattern, char *const *words)
{
    for (; *words; words++)
        if (text_matches(pattern, *words))
            return true;
    return false;
}

bool flags_choose_instructions(char *const *flags)
{
    return any_matches("^(-m(?!no-|llvm$|tune=|(arch|cpu)=(native|x86-64)$)|@)", flags);
}

bool flags_read_files(char *const *flags)
{
    return any_matches(
        "^(@|-B|-P$|--config|-?-specs|-include-pch|-Xclang$|-f(pass-)?plugin|-fmodule|-f.*-(use|list)(=|$)"
        "|-f(auto-profile|branch-probabilities|.*(ignore|black|allow)list))|^-+(?!.*prefix-map)[\\w-]*(file|load)[\\w-]"
        "*=.*[./]",
        flags);
}

bool flags_link_files(char *const *flags, char *const *libs)
{
    return any_matches("^(-L|-T|-Wl,|-Xlinker|@)|" LIBRARY_FILE, flags) ||
           any_matches("^(?!-l|-pthread$|-fopenmp|-static)", libs);
}
