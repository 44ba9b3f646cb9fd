#include "core/build/unit.h"

#include "core/build/inputs.h"
#include "probes/compiler.h"
#include "probes/outline.h"
#include "probes/text.h"

/* The cache holds, for a source and a toolchain, the last few lists of inputs that it has had; and for the state of
 * each such list, a record of what preprocessing found. */
enum { LISTS_KEPT = 8 };
enum { RECORD_KEY, RECORD_IS_OPAQUE, RECORD_KERNELS, RECORD_DEFINITIONS, RECORD_LINES };
#define INPUT_SEPARATOR "\x1f"

static Digest lists_key(const Unit *unit)
{
    return digest_of("inputs", unit->toolchain->id.hex, unit->workshop->header_folder, unit->workshop->project->folder,
                     unit->path, NULL);
}

static bool recall(Unit *unit)
{
    Digest key = lists_key(unit);
    g_auto(GStrv) lists = cache_read_lines(unit->workshop->cache, &key);
    for (char **list = lists; list && *list; list++) {
        g_auto(GStrv) inputs = g_strsplit(*list, INPUT_SEPARATOR, -1);
        Digest state = inputs_digest(unit->workshop, unit->tree, inputs, &key);
        g_auto(GStrv) record = cache_read_lines(unit->workshop->cache, &state);
        if (!record || g_strv_length(record) != RECORD_LINES)
            continue;
        g_strlcpy(unit->key.hex, record[RECORD_KEY], sizeof unit->key.hex);
        unit->is_opaque = *record[RECORD_IS_OPAQUE];
        unit->kernels = g_strsplit(record[RECORD_KERNELS], " ", -1);
        unit->definitions = g_strsplit(record[RECORD_DEFINITIONS], " ", -1);
        unit->inputs = g_steal_pointer(&inputs);
        return true;
    }
    return false;
}

static bool remember(const Unit *unit, GError **error)
{
    Cache *cache = unit->workshop->cache;
    Digest key = lists_key(unit), state = inputs_digest(unit->workshop, unit->tree, unit->inputs, &key);
    g_autofree char *kernels = g_strjoinv(" ", unit->kernels), *definitions = g_strjoinv(" ", unit->definitions);
    g_autofree char *list = g_strjoinv(INPUT_SEPARATOR, unit->inputs);
    if (!cache_write_lines(
            cache, &state,
            (char *[]){(char *)unit->key.hex, unit->is_opaque ? "opaque" : "", kernels, definitions, NULL}, error))
        return false;
    g_auto(GStrv) older = cache_read_lines(cache, &key);
    if (older && g_strv_contains((const char *const *)older, list))
        return true;
    char *lists[LISTS_KEPT + 1] = {list};
    for (size_t i = 0; older && older[i] && i + 1 < LISTS_KEPT; i++)
        lists[i + 1] = older[i];
    return cache_write_lines(cache, &key, lists, error);
}

static char *plain_text(const Snapshot *snapshot, const char *path)
{
    g_autoptr(TreeFile) outside = g_path_is_absolute(path) ? tree_file_on_disk(path, path, FILE_PLAIN) : NULL;
    TreeFile *file = outside ? outside : snapshot_find(snapshot, path);
    char *text = file ? tree_file_text(file, NULL) : NULL;
    return text ? text : g_strdup("");
}

#define NAME "(?:[\\w$\\x80-\\xff]|\\\\U[[:xdigit:]]{8})++"

/* gcc's preprocessor spells a letter beyond ASCII as \U000000e9, and its symbol in UTF-8. */
static char **declared_kernels(const char *preprocessed)
{
    char **names = text_capture_all("\\bph_kernel_(" NAME ")\\s*\\(\\s*void\\s*\\)\\s*;", preprocessed);
    for (char **name = names; *name; name++)
        for (char *escape; (escape = strchr(*name, '\\'));) {
            g_autofree char *digits = g_strndup(escape + 2, 8);
            const char *rest = escape + 2 + strlen(digits);
            memmove(escape + g_unichar_to_utf8(g_ascii_strtoull(digits, NULL, 16), escape), rest, strlen(rest) + 1);
        }
    return names;
}

char **unit_guess_kernels(const Snapshot *snapshot, const char *path)
{
    g_autofree char *text = plain_text(snapshot, path);
    return text_capture_all("(?m)^[ \\t]*PH_KERNEL\\s*\\(\\s*(" NAME ")", text);
}

static void read_outline(Unit *unit, const char *text)
{
    unit->is_opaque = unit->language != LANGUAGE_C || outline_has_hidden_effects(text);
    unit->definitions = unit->is_opaque ? g_new0(char *, 1) : outline_definitions(text);
}

static bool note_failure(Unit *unit, const JobResult *result, GError **error)
{
    g_autofree char *text = plain_text(unit->tree->snapshot, unit->path);
    g_autofree char *why = workshop_describe_failure(unit->workshop, unit->argv, result, error);
    read_outline(unit, text);
    unit->kernels = unit_guess_kernels(unit->tree->snapshot, unit->path);
    unit->failure = g_strdup(why ? why : "");
    return why;
}

static bool read_preprocessed(Unit *unit, const char *text, size_t size, GError **error)
{
    g_autofree char *source = tree_spell(unit->workshop, unit->path);
    g_auto(GStrv) included = compiler_included_files(text);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_add(all, source);
    g_strv_builder_addv(all, (const char **)included);
    g_auto(GStrv) files = g_strv_builder_end(all);
    unit->inputs = inputs_list(unit->workshop, unit->tree, unit->top, files);
    unit->kernels = declared_kernels(text);
    read_outline(unit, text);

    /* What the assembler reads by itself is in no list, so such an object serves one tree in one run. */
    unit->is_passing =
        unit->toolchain->reads_files || text_matches("\\.(?:incbin|include)[\\s\\\\]+\"|\\.incbin\\b", text);
    GChecksum *sum = digest_start();
    digest_add_all(sum, (char *[]){(char *)unit->toolchain->id.hex, source,
                                   unit->is_passing ? unit->workshop->nonce.hex : NULL, unit->tree->name.hex, NULL});
    digest_add_bytes(sum, text, size);
    unit->key = digest_end(sum);
    return inputs_check_unchanged(unit->workshop, unit->tree, unit->inputs, error) &&
           (unit->is_passing || remember(unit, error));
}

static bool start(Unit *unit, Unit *earlier, GError **error);

static bool start_followers(Unit *unit, GError **error)
{
    for (Unit *next; !unit->is_busy && (next = g_steal_pointer(&unit->follower)); unit = next)
        if (!start(next, unit, error))
            return false;
    return true;
}

static bool on_preprocessed(const JobResult *result, void *data, GError **error)
{
    Unit *unit = data;
    unit->is_busy = false;
    bool ok = result->succeeded ? read_preprocessed(unit, result->output, result->output_size, error)
                                : note_failure(unit, result, error);
    g_clear_pointer(&unit->argv, g_strfreev);
    return ok && start_followers(unit, error);
}

static GStrvBuilder *command_for(const Unit *unit, const char *stage)
{
    static const char *const LANGUAGES[] = {[LANGUAGE_C] = "-xc",
                                            [LANGUAGE_CXX] = "-xc++",
                                            [LANGUAGE_ASSEMBLY] = "-xassembler-with-cpp",
                                            [LANGUAGE_PLAIN_ASSEMBLY] = "-xassembler"};
    g_autofree char *source = tree_spell(unit->workshop, unit->path);
    g_autofree char *prefix_map = g_strconcat("-fdebug-prefix-map=", unit->top, "=.", NULL);
    GStrvBuilder *command = toolchain_command(unit->toolchain);
    g_strv_builder_add_many(command, prefix_map, stage, LANGUAGES[unit->language], source, NULL);
    return command;
}

static char *take_folder(Unit *unit, GError **error)
{
    unit->top = tree_top(unit->workshop, unit->tree, false, error);
    return unit->top ? tree_folder(unit->workshop, unit->tree, false, error) : NULL;
}

char **unit_command(Unit *unit, const char *output, char **folder, GError **error)
{
    *folder = take_folder(unit, error);
    if (!*folder)
        return NULL;
    g_autoptr(GStrvBuilder) command = command_for(unit, "-c");
    g_strv_builder_add_many(command, "-o", output, NULL);
    return g_strv_builder_end(command);
}

static bool preprocess(Unit *unit, GError **error)
{
    g_autofree char *folder = take_folder(unit, error);
    if (!folder)
        return false;
    g_autoptr(GStrvBuilder) command = command_for(unit, "-E");
    g_autofree char *source = tree_spell(unit->workshop, unit->path);
    unit->is_busy = true;
    unit->argv = unit->language == LANGUAGE_PLAIN_ASSEMBLY ? g_strdupv((char *[]){"/bin/cat", source, NULL})
                                                           : g_strv_builder_end(command);
    jobs_add(unit->workshop->jobs, g_strdupv(unit->argv), folder, on_preprocessed, unit);
    return true;
}

/* Neighbouring commits differ in few files, so most units are the one before them again. */
static bool take_after(Unit *unit, const Unit *earlier)
{
    if (earlier->failure || earlier->is_passing ||
        !inputs_are_alike(unit->workshop, earlier->tree, unit->tree, earlier->inputs))
        return false;
    unit->model = earlier;
    unit->key = earlier->key;
    unit->inputs = earlier->inputs;
    unit->kernels = earlier->kernels;
    unit->definitions = earlier->definitions;
    unit->is_opaque = earlier->is_opaque;
    return true;
}

static bool has_same_text(const Unit *unit, const Unit *other)
{
    TreeFile *own = snapshot_find(unit->tree->snapshot, unit->path);
    TreeFile *others = snapshot_find(other->tree->snapshot, other->path);
    return own && others && g_str_equal(tree_file_id(own), tree_file_id(others));
}

/* `earlier` is the same source under the same toolchain in another tree, or NULL. */
static bool start(Unit *unit, Unit *earlier, GError **error)
{
    unit->is_busy = earlier && earlier->is_busy && has_same_text(unit, earlier);
    if (unit->is_busy)
        earlier->follower = unit;
    return unit->is_busy || (earlier && !earlier->is_busy && take_after(unit, earlier)) || recall(unit) ||
           preprocess(unit, error);
}

static void unit_free(Unit *unit)
{
    g_free(unit->failure);
    g_free(unit->path);
    if (!unit->model) {
        g_strfreev(unit->inputs);
        g_strfreev(unit->kernels);
        g_strfreev(unit->definitions);
    }
    g_strfreev(unit->argv);
    g_free(unit);
}

Unit *unit_get(Workshop *workshop, Tree *tree, const Toolchain *toolchain, const char *path, GError **error)
{
    Digest key = digest_of("unit", tree->name.hex, toolchain->id.hex, path, NULL);
    Unit *unit = workshop_find(workshop, &key);
    if (unit)
        return unit;
    unit = workshop_keep(workshop, &key, g_new(Unit, 1), (GDestroyNotify)unit_free);
    *unit = (Unit){.path = g_strdup(path),
                   .language = language_of(path),
                   .workshop = workshop,
                   .tree = tree,
                   .toolchain = toolchain};
    Digest latest_key = digest_of("latest unit", toolchain->id.hex, path, NULL);
    Unit **latest = workshop_find(workshop, &latest_key);
    latest = latest ? latest : workshop_keep(workshop, &latest_key, g_new0(Unit *, 1), g_free);
    Unit *earlier = *latest;
    *latest = unit;
    return start(unit, earlier, error) ? unit : NULL;
}

static bool check_unchanged(void *data, GError **error)
{
    const Unit *unit = data;
    return inputs_check_unchanged(unit->workshop, unit->tree, unit->inputs, error);
}

bool unit_compile(Unit *unit, GError **error)
{
    unit->object = unit->object ? unit->object : artifact_find(unit->workshop, &unit->key);
    if (unit->object)
        return true;
    g_autofree char *folder = take_folder(unit, error);
    if (!folder)
        return false;
    g_autoptr(GStrvBuilder) command = command_for(unit, "-c");
    unit->is_fresh = true;
    unit->object = artifact_make(unit->workshop, &unit->key, command, folder);
    unit->object->check = check_unchanged;
    unit->object->check_data = unit;
    return true;
}
