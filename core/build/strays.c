#include "core/build/strays.h"

#include "core/build/spares.h"
#include "probes/image.h"
#include "probes/text.h"

#include <sys/stat.h>

typedef struct {
    const Product *product;
    const char *top;
    GHashTable *own;   /* the set of the names of the C and C++ files that the build may have compiled */
    GHashTable *calls; /* a name to how often the wrappers compiled it */
} Search;

static void add_own(const char *path, const char *full_path G_GNUC_UNUSED, const struct stat *status, void *data)
{
    const Search *search = data;
    GHashTable *reads = search->product->reads;
    Language language = language_of(path);
    if ((language == LANGUAGE_C || language == LANGUAGE_CXX) &&
        (status->st_atime || !g_hash_table_size(reads) || g_hash_table_contains(reads, path) ||
         !snapshot_find(search->product->snapshot, path)))
        g_hash_table_add(search->own, g_strdup(basename(path)));
}

static guint count_of(GHashTable *counts, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, name));
}

static guint count_up(GHashTable *counts, const char *name)
{
    guint count = count_of(counts, name) + 1;
    g_hash_table_insert(counts, g_strdup(name), GUINT_TO_POINTER(count));
    return count;
}

/* Sources in different folders may share a name, so they are counted. */
static char *named_stray(const Search *search, const Image *image)
{
    g_autoptr(GHashTable) counts = text_set_new();
    for (guint i = 0; i < image->sources->len; i++) {
        const char *name = image->sources->pdata[i];
        if (g_hash_table_contains(search->own, name) && count_up(counts, name) > count_of(search->calls, name))
            return g_strdup(name);
    }
    return NULL;
}

/* A stripped program may hold any object that no other program accounts for. */
static char *unplaced_stray(const Search *search)
{
    g_autoptr(Built) built = built_survey(search->top, search->product->snapshot);
    for (guint i = 0; i < built->programs->len; i++) {
        g_autofree char *path = g_build_filename(search->top, built->programs->pdata[i], NULL);
        g_autoptr(Image) image = image_read(path);
        for (guint j = 0; j < image->sources->len; j++)
            g_hash_table_remove(built->objects, image->sources->pdata[j]);
    }
    g_autofree const char **names = text_sorted_keys(built->objects);
    for (const char **name = names; *name; name++)
        if (g_hash_table_contains(search->own, *name) && !count_of(search->calls, *name))
            return g_strdup(*name);
    return NULL;
}

char *strays_describe(const Product *product, const char *top, char *const *programs, const char *compiled)
{
    g_autoptr(GHashTable) own = text_set_new(), calls = text_set_new();
    Search search = {product, top, own, calls};
    site_walk(top, add_own, &search);
    g_auto(GStrv) names = g_strsplit(compiled, "/", -1);
    for (char **name = names; *name; name++)
        count_up(calls, *name);
    for (char *const *program = programs; *program; program++) {
        g_autofree char *path = g_canonicalize_filename(*program, top);
        g_autoptr(Image) image = image_read(path);
        g_autofree char *stray = image->sources->len ? named_stray(&search, image) : unplaced_stray(&search);
        if (stray)
            return g_strdup_printf("the variant was ignored in part: %s, which %s %s, was not compiled through $CC or "
                                   "$CXX; have the commands use them, as in `make CC=\"$CC\"`",
                                   stray, image->sources->len ? "is in" : "may be in the stripped", basename(path));
    }
    return NULL;
}
