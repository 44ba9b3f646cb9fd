#include "core/build/shifted.h"

#include "core/build/spares.h"
#include "core/build/toolchain.h"
#include "probes/image.h"
#include "probes/object.h"

#include <stdio.h>
#include <sys/stat.h>

static const double LONGEST_LINK_S = 5;
enum { LARGEST_COPY_MB = 256, OFFSET_BYTES = 16 };

/* "R" keeps a section that nothing refers to. */
#define PADDING                                                                                                        \
    ".section .note.GNU-stack,\"\",%%progbits\n.section .text.unlikely.padding,\"axR\",%%progbits\n.balign 16\n.zero " \
    "%d\n"

static bool on_padded(const JobResult *result, void *is_padded, GError **error G_GNUC_UNUSED)
{
    *(bool *)is_padded = result->succeeded;
    return true;
}

static bool pad(Workshop *workshop, char *object, int offset, bool *is_padded, GError **error)
{
    g_autofree char *text = g_strdup_printf(PADDING, offset * OFFSET_BYTES), *cc = toolchain_locate(POINT_OWN_CC, NULL),
                    *source = cache_named_file(workshop->cache, "padding.s", text, error),
                    *draft = cache_scratch_path(workshop->cache, ".o");
    if (!source)
        return false;
    jobs_add(workshop->jobs, g_strdupv((char *[]){cc, "-r", "-nostdlib", source, object, "-o", draft, NULL}), "/",
             on_padded, is_padded);
    bool ok = jobs_finish(workshop->jobs, error);
    *is_padded = ok && *is_padded && rename(draft, object) == 0;
    return ok;
}

/* The first object of each program, as a set of paths. */
static GHashTable *choose_objects(const Product *product, const char *top, char *const *programs)
{
    GHashTable *objects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(Built) built = built_survey(top, product->snapshot);
    for (; *programs; programs++) {
        g_autofree char *path = g_build_filename(top, *programs, NULL);
        g_autoptr(Image) image = image_read(path);
        const char *object = NULL;
        for (guint i = 0; i < image->sources->len && !object; i++)
            object = g_hash_table_lookup(built->objects, image->sources->pdata[i]);
        if (object)
            g_hash_table_add(objects, g_build_filename(top, object, NULL));
    }
    return objects;
}

static Digest digest_programs(const char *top, char *const *programs)
{
    GChecksum *sum = digest_start();
    for (; *programs; programs++) {
        g_autofree char *path = g_build_filename(top, *programs, NULL);
        Digest own = {""};
        object_digest_loaded(path, &own);
        digest_add(sum, own.hex);
    }
    return digest_end(sum);
}

static bool shift(const Product *product, char *const *programs, int offset, bool *is_shifted, GError **error)
{
    g_autofree char *top = product_mount(product, error), *failure = NULL;
    if (!top)
        return false;
    g_autoptr(GHashTable) objects = choose_objects(product, top, programs);
    if (!g_hash_table_size(objects) || site_bytes(top) >> 20 > LARGEST_COPY_MB)
        return true;
    Digest before = digest_programs(top, programs);
    bool ok = product_copy_here(product, error), is_padded = true;
    GHashTableIter each;
    gpointer object;
    for (g_hash_table_iter_init(&each, objects); ok && is_padded && g_hash_table_iter_next(&each, &object, NULL);)
        ok = pad(product->workshop, object, offset, &is_padded, error);
    double elapsed_s = 0;
    ok = ok && (!is_padded || product_build_here(product, &elapsed_s, &failure, error));
    Digest after = digest_programs(top, programs);
    *is_shifted = ok && !failure && !digest_equal(&before, &after) && elapsed_s < LONGEST_LINK_S;
    return ok;
}

bool shifted_get(const Product *product, char *const *programs, int offset, const char **home, GError **error)
{
    Workshop *workshop = product->workshop;
    g_autofree char *names = g_strjoinv("\n", (char **)programs), *number = g_strdup_printf("%d", offset);
    Digest key = digest_of("shifted", product->key.hex, names, number, NULL),
           refusal = digest_of("cannot shift", product->suite->name, NULL);
    *home = workshop_find(workshop, &key);
    if (*home || workshop_find(workshop, &refusal))
        return true;
    char *own = site_recall(product->site, &key);
    bool is_shifted = false;
    if (!own && !shift(product, programs, offset, &is_shifted, error))
        return false;
    if (own || is_shifted)
        *home = workshop_keep(workshop, &key, own ? own : site_adopt(product->site, &key), g_free);
    else
        workshop_keep(workshop, &refusal, workshop, NULL);
    return true;
}
