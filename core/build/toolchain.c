#include "core/build/toolchain.h"

#include "core/build/flags.h"
#include "core/config/error.h"
#include "core/config/suggest.h"
#include "probes/compiler.h"
#include "probes/host.h"
#include "probes/text.h"

/* What a compiler says that this CPU can run. */
typedef struct Native {
    char **instruction_sets; /* NULL if it cannot say */
    bool is_busy;
    GPtrArray *waiting; /* of Toolchain */
} Native;

char *toolchain_locate(const char *cc, GError **error)
{
    bool is_own = g_str_equal(cc, POINT_OWN_CC);
    g_autofree char *path = g_find_program_in_path(!is_own ? cc : g_getenv("CC") ? g_getenv("CC") : "cc");
    if (is_own && !path)
        path = g_strdup("/usr/bin/cc");
    if (path)
        return g_canonicalize_filename(path, NULL);
    g_auto(GStrv) installed = compiler_installed();
    g_autofree char *near = suggest_near(cc, (const char *const *)installed), *list = g_strjoinv(", ", installed);
    error_set(error, "unknown compiler '%s'%s; installed: %s%s", cc, near, *list ? list : "none",
              strchr(cc, ' ') ? "; give flags with --flags" : "");
    return NULL;
}

static void check_runnable(Toolchain *toolchain)
{
    char **available = toolchain->native ? toolchain->native->instruction_sets : NULL;
    g_autoptr(GHashTable) lacking = text_set_new();
    for (char **set = toolchain->instruction_sets; available && *set; set++)
        if (!g_strv_contains((const char *const *)available, *set))
            g_hash_table_add(lacking, g_ascii_strdown(*set, -1));
    g_autofree const char **names = text_sorted_keys(lacking);
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    if (*names) {
        toolchain->failure = g_strconcat("this CPU lacks ", list, NULL);
        toolchain->is_unsupported = true;
    }
}

static void probe_ended(Toolchain *toolchain)
{
    if (--toolchain->probes_left)
        return;
    toolchain->is_busy = false;
    toolchain->id = digest_of(toolchain->id.hex, toolchain->headers.hex, NULL);
    if (!toolchain->failure)
        check_runnable(toolchain);
}

static bool on_native(const JobResult *result, void *data, GError **error G_GNUC_UNUSED)
{
    Native *native = data;
    native->instruction_sets = result->succeeded ? compiler_instruction_sets(result->output) : NULL;
    native->is_busy = false;
    for (guint i = 0; i < native->waiting->len; i++)
        probe_ended(native->waiting->pdata[i]);
    return true;
}

static void native_free(Native *native)
{
    g_strfreev(native->instruction_sets);
    g_ptr_array_unref(native->waiting);
    g_free(native);
}

static void probe_native(Toolchain *toolchain)
{
    Workshop *workshop = toolchain->workshop;
    Digest key = digest_of("native", toolchain->driver, NULL);
    Native *native = workshop_find(workshop, &key);
    if (!native) {
        native = workshop_keep(workshop, &key, g_new(Native, 1), (GDestroyNotify)native_free);
        *native = (Native){.is_busy = true, .waiting = g_ptr_array_new()};
        char *argv[] = {
            toolchain->driver, host_is_arm() ? "-mcpu=native" : "-march=native", "-dM", "-E", "-xc", "/dev/null", NULL};
        jobs_add(workshop->jobs, g_strdupv(argv), workshop->folder, on_native, native);
    }
    toolchain->native = native;
    toolchain->probes_left += native->is_busy;
    if (native->is_busy)
        g_ptr_array_add(native->waiting, toolchain);
}

static void note_refusal(Toolchain *toolchain, const JobResult *result)
{
    g_autofree char *line = compiler_first_error(result->errors);
    g_autofree char *reason = line ? text_capture("error: (.*)", line) : NULL;
    g_auto(GStrv) parts = g_strsplit(toolchain->target, ",", -1);
    toolchain->is_unsupported = reason && text_matches("-m(arch|cpu|tune)\\b|target CPU", reason);
    for (char **part = parts; reason && *part; part++)
        toolchain->is_unsupported |= strspn(*part, "+-") && strstr(reason, *part + 1);
    toolchain->failure = g_strdup_printf("%s %s: %s", basename(toolchain->driver),
                                         toolchain->is_unsupported ? "does not know this target" : "refuses the flags",
                                         reason ? reason
                                         : line ? line
                                                : "it gives no reason");
}

/* Folders within the tree are left to the keys of single files. */
static bool on_preprocessed(const JobResult *result, void *data, GError **error G_GNUC_UNUSED)
{
    Toolchain *toolchain = data;
    g_auto(GStrv) folders = compiler_search_folders(result->errors);
    GChecksum *sum = digest_start();
    for (char **folder = folders; *folder; folder++)
        if (g_path_is_absolute(*folder)) {
            g_autofree char *canonical = g_canonicalize_filename(*folder, NULL);
            digest_add(sum, canonical);
            digest_add(sum, workshop_stamp_names(toolchain->workshop, canonical));
        }
    toolchain->headers = digest_end(sum);
    toolchain->instruction_sets = compiler_instruction_sets(result->output);
    if (!result->succeeded)
        note_refusal(toolchain, result);
    else if (!*result->output && !*result->errors)
        toolchain->failure = g_strdup_printf("%s does not answer as gcc or clang would", toolchain->driver);
    probe_ended(toolchain);
    return true;
}

/* A compiler under development changes in the libraries beside it while its driver stays as it was. */
static void stamp_program(Workshop *workshop, GChecksum *sum, const char *name)
{
    g_autofree char *found = g_find_program_in_path(name);
    g_autofree char *path = found ? realpath(found, NULL) : NULL;
    g_autofree char *libraries = path ? g_canonicalize_filename("../../lib", path) : NULL;
    digest_add(sum, path ? workshop_stamp(workshop, path) : "");
    digest_add(sum, path ? workshop_stamp(workshop, libraries) : "");
}

static Digest digest_programs(const Toolchain *toolchain, const GPtrArray *commands)
{
    GChecksum *sum = digest_start();
    digest_add(sum, toolchain->version);
    digest_add(sum, workshop_stamp(toolchain->workshop, "/etc/ld.so.cache"));
    stamp_program(toolchain->workshop, sum, toolchain->driver);
    stamp_program(toolchain->workshop, sum, "ld");
    for (guint i = 0; i < commands->len; i++)
        stamp_program(toolchain->workshop, sum, ((char **)commands->pdata[i])[0]);
    return digest_end(sum);
}

/* Temporary names and the current folder differ from run to run and mean nothing. */
static void digest_command(const Toolchain *toolchain, GChecksum *sum, char **command, bool with_files)
{
    Workshop *workshop = toolchain->workshop;
    for (char **word = command; *word; word++) {
        const char *path = *word + (g_str_has_prefix(*word, "-L") ? 2 : 0);
        if (strstr(*word, workshop->cache->scratch) || strstr(*word, "compilation-dir"))
            continue;
        digest_add(sum, *word);
        if (with_files && g_path_is_absolute(path))
            digest_add(sum, workshop_stamp(workshop, path));
    }
}

static bool on_planned(const JobResult *result, void *data, GError **error G_GNUC_UNUSED)
{
    Toolchain *toolchain = data;
    g_autoptr(GPtrArray) commands = compiler_commands(result->errors);
    toolchain->version = compiler_version(result->errors);
    toolchain->target_meaning = commands->len ? compiler_target_meaning(commands->pdata[0]) : NULL;
    toolchain->compiler = digest_programs(toolchain, commands);

    GChecksum *whole = digest_start(), *link = digest_start();
    digest_add(whole, toolchain->compiler.hex);
    digest_add_all(whole, toolchain->flags);
    for (guint i = 0; i + 1 < commands->len; i++)
        digest_command(toolchain, whole, commands->pdata[i], false);
    if (commands->len > 1)
        digest_command(toolchain, link, commands->pdata[commands->len - 1], true);
    else
        digest_add_all(link, toolchain->flags);
    digest_add_all(link, toolchain->libs);
    toolchain->id = digest_end(whole);
    toolchain->link = digest_end(link);
    probe_ended(toolchain);
    return true;
}

/* A header that is forced in may not exist until a revision is written out. */
static void probe(Toolchain *toolchain, char *const *words, JobDone *done)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add(command, toolchain->driver);
    for (char **flag = toolchain->flags; *flag; flag++)
        if (text_matches("^-(include|imacros)$", *flag) && flag[1])
            flag++;
        else if (!text_matches("^-(include|imacros)", *flag))
            g_strv_builder_add(command, *flag);
    g_strv_builder_addv(command, (const char **)words);
    toolchain->probes_left++;
    jobs_add(toolchain->workshop->jobs, g_strv_builder_end(command), toolchain->workshop->folder, done, toolchain);
}

static void start_probes(Toolchain *toolchain, bool is_cxx)
{
    char *language = is_cxx ? "-xc++" : "-xc";
    g_autofree char *output = g_build_filename(toolchain->workshop->cache->scratch, "probe", NULL);
    probe(toolchain, (char *[]){"-w", "-v", "-dM", "-E", language, "/dev/null", NULL}, on_preprocessed);
    probe(toolchain, (char *[]){"-w", "-###", language, "/dev/null", "-o", output, NULL}, on_planned);
    if (flags_choose_instructions(toolchain->flags))
        probe_native(toolchain);
}

static void toolchain_free(Toolchain *toolchain)
{
    g_free(toolchain->failure);
    g_free(toolchain->driver);
    g_free(toolchain->version);
    g_free(toolchain->target_meaning);
    g_free(toolchain->target);
    g_strfreev(toolchain->flags);
    g_strfreev(toolchain->libs);
    g_strfreev(toolchain->instruction_sets);
    g_free(toolchain);
}

Toolchain *toolchain_get(Workshop *workshop, const Suite *suite, const Point *point, const char *compat,
                         Language language, GError **error)
{
    bool is_cxx = language == LANGUAGE_CXX;
    Digest key =
        digest_of("toolchain", suite->name, point->cc, point->flags, point->target, compat, is_cxx ? "C++" : "C", NULL);
    Toolchain *toolchain = workshop_find(workshop, &key);
    if (toolchain)
        return toolchain;
    g_autofree char *cc = toolchain_locate(point->cc, error);
    if (!cc)
        return NULL;
    char *cxx = is_cxx ? compiler_for_cxx(cc) : NULL;
    toolchain = workshop_keep(workshop, &key, g_new(Toolchain, 1), (GDestroyNotify)toolchain_free);
    *toolchain = (Toolchain){
        .is_busy = true,
        .driver = cxx ? cxx : g_strdup(cc),
        .flags = flags_for_compiler(workshop, suite, point, compat, is_cxx),
        .libs = flags_for_libraries(workshop, suite, point, is_cxx && !cxx),
        .workshop = workshop,
        .target = g_strdup(point->target),
    };
    toolchain->reads_files = flags_read_files(toolchain->flags);
    toolchain->links_files = *suite->link || flags_link_files(toolchain->flags, toolchain->libs);
    start_probes(toolchain, is_cxx);
    return toolchain;
}

GStrvBuilder *toolchain_command(const Toolchain *toolchain)
{
    GStrvBuilder *command = g_strv_builder_new();
    g_strv_builder_add(command, toolchain->driver);
    /* The same flags go to every stage, and under -Werror clang minds those that a stage has no use for. */
    if (g_str_has_prefix(toolchain->version, "clang"))
        g_strv_builder_add(command, "-Qunused-arguments");
    g_strv_builder_add_many(command, "-I", toolchain->workshop->header_folder, "-ffunction-sections", "-fdata-sections",
                            NULL);
    g_strv_builder_addv(command, (const char **)toolchain->flags);
    return command;
}
