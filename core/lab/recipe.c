#include "core/lab/recipe.h"

#include "core/build/inputs.h"
#include "core/build/variant.h"
#include "core/lab/task.h"
#include "probes/text.h"

extern const char embedded_perfhunt_h[], embedded_standalone_c[];

#define SUPPORT "perfhunt-standalone"
#define SYSTEM_FOLDER "^/(usr|lib\\w*)/|/include/c\\+\\+/|/lib/(gcc|clang)/"
enum { MOST_BYTES = 1 << 20 };

typedef struct {
    const Workshop *workshop;
    GString *commands;
    GHashTable *files; /* path to text */
    size_t bytes;
} Recipe;

static void add_words(GString *text, const char *before, char *const *words, const char *after)
{
    g_autofree char *joined = flags_join(words);
    g_string_append_printf(text, "%s%s%s", before, joined, after);
}

/* As seen from the folder where the commands run. The caller frees it. */
static char *local_path(const Recipe *recipe, const char *path)
{
    if (!g_path_is_absolute(path))
        return tree_spell(recipe->workshop, path);
    const char *inner = project_relative(recipe->workshop->project, path);
    return inner ? tree_spell(recipe->workshop, inner) : g_strconcat("outside", path, NULL);
}

static void add_file(Recipe *recipe, const char *path, char *text)
{
    g_autofree char *whole = g_build_filename("/", recipe->workshop->project->folder, path, NULL),
                    *canonical = g_canonicalize_filename(whole, NULL);
    recipe->bytes += text && g_utf8_validate(text, -1, NULL) ? strlen(text) : MOST_BYTES;
    g_hash_table_insert(recipe->files, g_strdup(canonical + 1), text);
}

static void add_input(Recipe *recipe, const Tree *tree, const char *input)
{
    g_autofree char *path = local_path(recipe, input);
    TreeFile *file = input_is_in_tree(input) ? snapshot_find(tree->snapshot, input) : NULL;
    char *text = NULL;
    if (file)
        add_file(recipe, path, tree_file_text(file, NULL));
    else if (input[1] != '/' && !text_matches(SYSTEM_FOLDER, input) && g_file_get_contents(input, &text, NULL, NULL))
        add_file(recipe, path, text);
}

static void add_compiler(Recipe *recipe, const Toolchain *toolchain, const char *after)
{
    g_autofree char *found = g_find_program_in_path(basename(toolchain->driver));
    add_words(recipe->commands, "",
              (char *[]){g_strcmp0(found, toolchain->driver) ? toolchain->driver : basename(found), NULL}, "");
    for (char **flag = toolchain->flags; *flag; flag++) {
        const char *folder = g_str_has_prefix(*flag, "-I/")                           ? *flag + 2
                             : flag > toolchain->flags && g_str_equal(flag[-1], "-I") ? *flag
                                                                                      : NULL;
        g_autofree char *path = folder && *folder == '/' && !text_matches(SYSTEM_FOLDER, folder)
                                    ? local_path(recipe, folder)
                                    : NULL,
                        *word = path ? g_strconcat(folder == *flag ? "" : "-I", path, NULL) : NULL;
        add_words(recipe->commands, " ", (char *[]){word ? word : *flag, NULL}, "");
    }
    g_string_append(recipe->commands, after);
}

static void add_environment(GString *commands, const Suite *suite, const Point *point)
{
    if (*suite->env || *point->env) {
        add_words(commands, "export ", suite->env, *suite->env ? " " : "");
        add_words(commands, "", point->env, "\n");
    }
}

static void add_kernel(Recipe *recipe, const Entry *entry)
{
    const Link *link = &((Handle *)entry->handle)->program->link;
    g_auto(GStrv) parts = g_strsplit(entry->point->kernel, "/", -1);
    g_autoptr(GString) objects = g_string_new(NULL);
    for (guint i = 0; i < link->units->len; i++) {
        const Unit *unit = link->units->pdata[i];
        g_autofree char *source = local_path(recipe, unit->path);
        for (char **input = unit->inputs; *input; input++)
            add_input(recipe, link->tree, *input);
        add_compiler(recipe, unit->toolchain, " -ffunction-sections -I " SUPPORT);
        add_words(recipe->commands, " -c ", (char *[]){source, NULL}, "");
        g_string_append_printf(recipe->commands, " -o %u.o\n", i + 1);
        g_string_append_printf(objects, " %u.o", i + 1);
    }
    for (guint i = 0; i < link->tree->data->len; i++)
        add_input(recipe, link->tree, link->tree->data->pdata[i]);
    add_file(recipe, SUPPORT "/perfhunt.h", g_strdup(embedded_perfhunt_h));
    add_file(recipe, SUPPORT "/main.c", g_strdup(embedded_standalone_c));
    add_words(recipe->commands, "", (char *[]){entry->point->cc, NULL}, "");
    g_string_append_printf(recipe->commands, " -O1 -DKERNEL=ph_kernel_%s -c " SUPPORT "/main.c -o main.o\n", parts[0]);
    add_compiler(recipe, link->toolchain, " -Wl,--wrap=main,--gc-sections -o kernel main.o");
    add_words(g_string_append(recipe->commands, objects->str), " ", link->toolchain->libs, "\n");
    add_environment(recipe->commands, link->tree->suite, entry->point);
    add_words(recipe->commands, parts[1] ? "./kernel " : "./kernel", parts + 1, "\n");
    recipe->bytes += link->tree->product ? MOST_BYTES : 0;
}

/* The project's files are too many to carry, so they come from its repository. */
static void add_command(Recipe *recipe, const Entry *entry)
{
    const Point *point = entry->point;
    const Suite *suite = ((Task *)entry->handle)->tree->suite;
    g_auto(GStrv) target = target_options(point->target, host_is_arm());
    g_autofree char *options = flags_join(target),
                    *cc = g_strdup_printf("CC=%s %s %s", g_str_equal(point->cc, POINT_OWN_CC) ? "cc" : point->cc,
                                          options, point->flags);
    if (variant_is_asked(point))
        add_words(recipe->commands, "export ", (char *[]){g_strchomp(cc), NULL},
                  " # these flags must come after the build's own\n");
    const char *const before[] = {suite->prepare, suite->build};
    for (size_t i = 0; i < G_N_ELEMENTS(before); i++)
        if (before[i])
            add_words(recipe->commands, "sh -c ", (char *[]){(char *)before[i], NULL}, "\n");
    add_environment(recipe->commands, suite, point);
    add_words(recipe->commands, "time sh -c ", (char *[]){suite->run, NULL}, "\n");
}

char **recipe_of(LocalLab *local, const Entry *entry)
{
    g_autoptr(GString) commands = g_string_new(NULL);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Recipe recipe = {local->workshop, commands, files, 0};
    char *folder = local->workshop->project->folder;
    if (*folder)
        add_words(commands, "cd -- ", (char *[]){folder, NULL}, "\n");
    (entry->is_command ? add_command : add_kernel)(&recipe, entry);
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_autofree const char **paths = text_sorted_keys(files);
    if (recipe.bytes < MOST_BYTES)
        g_strv_builder_add(lines, commands->str);
    for (const char **path = paths; recipe.bytes < MOST_BYTES && *path; path++)
        g_strv_builder_add_many(lines, *path, g_hash_table_lookup(files, *path), NULL);
    return g_strv_builder_end(lines);
}
