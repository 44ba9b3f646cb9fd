#include "core/build/spares.h"

#include "core/build/site.h"
#include "probes/image.h"
#include "probes/object.h"
#include "probes/outline.h"
#include "probes/text.h"

typedef struct {
    Built *built;
    const Snapshot *given;
} Survey;

static void survey_file(const char *path, const char *full_path, const struct stat *status G_GNUC_UNUSED, void *data)
{
    const Survey *survey = data;
    /* CMake's tests of the compiler lie in a folder named for its version. */
    bool is_built = !snapshot_find(survey->given, path) && !text_matches("CMakeFiles/\\d", path);
    ImageKind kind = is_built ? image_kind(full_path) : IMAGE_NONE;
    g_autoptr(Image) object = kind == IMAGE_OBJECT ? image_read(full_path) : NULL;
    if (object && object->sources->len == 1)
        g_hash_table_insert(survey->built->objects, g_strdup(object->sources->pdata[0]), g_strdup(path));
    if (kind == IMAGE_LINKED)
        g_ptr_array_add(survey->built->programs, g_strdup(path));
}

Built *built_survey(const char *top, const Snapshot *given)
{
    Built *built = g_new(Built, 1);
    *built =
        (Built){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), g_ptr_array_new_with_free_func(g_free)};
    site_walk(top, survey_file, &(Survey){built, given});
    return built;
}

void built_free(Built *built)
{
    g_hash_table_unref(built->objects);
    g_ptr_array_unref(built->programs);
    g_free(built);
}

/* The names of the programs' sources and global symbols; NULL if there is no program, or one does not tell. */
static GHashTable *linked_names(const Built *built, const char *top)
{
    g_autoptr(GHashTable) names = text_set_new();
    for (guint i = 0; i < built->programs->len; i++) {
        g_autofree char *path = g_build_filename(top, built->programs->pdata[i], NULL);
        g_autoptr(Image) image = image_read(path);
        if (!image->sources->len)
            return NULL;
        for (guint j = 0; j < image->sources->len; j++)
            g_hash_table_add(names, g_strdup(image->sources->pdata[j]));
        text_set_add_all(names, image->globals);
    }
    return built->programs->len ? g_steal_pointer(&names) : NULL;
}

/* The name of each C file to the file, or to NULL if several have it. */
static GHashTable *sources_by_name(const Snapshot *snapshot)
{
    GHashTable *sources = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter each;
    gpointer path, file;
    for (g_hash_table_iter_init(&each, snapshot->files); g_hash_table_iter_next(&each, &path, &file);)
        if (g_str_has_suffix(path, ".c"))
            g_hash_table_insert(sources, basename(path), g_hash_table_contains(sources, basename(path)) ? NULL : file);
    return sources;
}

static gboolean is_among(gpointer name, gpointer value G_GNUC_UNUSED, gpointer names)
{
    return g_hash_table_contains(names, name);
}

/* A linker may leave out the name of a source that has no local symbols, so those that it defines are looked for too.
 */
static bool is_idle(const char *top, const Spare *spare, GHashTable *sources, GHashTable *linked)
{
    TreeFile *source = g_hash_table_lookup(sources, spare->source);
    g_autofree char *text =
        source && !g_hash_table_contains(linked, spare->source) ? tree_file_text(source, NULL) : NULL;
    if (!text || outline_has_hidden_effects(text))
        return false;
    g_auto(GStrv) defined = outline_definitions(text);
    for (char **name = defined; *name; name++)
        if (g_hash_table_contains(linked, *name))
            return false;
    g_autofree char *path = g_build_filename(top, spare->path, NULL);
    Object *object = object_read(path);
    bool is_unused =
        object && g_hash_table_size(object->definitions) && !g_hash_table_find(object->definitions, is_among, linked);
    g_clear_pointer(&object, object_free);
    return is_unused;
}

static void spare_free(Spare *spare)
{
    g_free(spare->path);
    g_free(spare->source);
    g_free(spare);
}

GPtrArray *spares_find(const char *top, const Snapshot *given, const Snapshot *next)
{
    GPtrArray *spares = g_ptr_array_new_with_free_func((GDestroyNotify)spare_free);
    g_autoptr(Built) built = built_survey(top, given);
    g_autoptr(GHashTable) linked = linked_names(built, top);
    g_autoptr(GHashTable) sources = sources_by_name(next);
    GHashTableIter each;
    gpointer source, path;
    for (g_hash_table_iter_init(&each, built->objects); linked && g_hash_table_iter_next(&each, &source, &path);)
        if (!snapshot_find(next, path) && is_idle(top, &(Spare){path, source}, sources, linked))
            g_ptr_array_add(spares, g_memdup2(&(Spare){g_strdup(path), g_strdup(source)}, sizeof(Spare)));
    return spares;
}

bool spares_check(const GPtrArray *spares, const char *top, const Snapshot *given)
{
    if (!spares->len)
        return true;
    g_autoptr(Built) built = built_survey(top, given);
    g_autoptr(GHashTable) linked = linked_names(built, top);
    g_autoptr(GHashTable) sources = sources_by_name(given);
    for (guint i = 0; linked && i < spares->len; i++)
        if (!is_idle(top, spares->pdata[i], sources, linked))
            return false;
    return linked;
}
