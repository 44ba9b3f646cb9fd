#include "core/build/shifted.h"

#include "core/build/spares.h"
#include "core/build/toolchain.h"
#include "probes/files.h"
#include "probes/image.h"
#include "probes/object.h"
#include "probes/text.h"

#include <stdio.h>
#include <sys/stat.h>

static const double LONGEST_BUILD_S = 10;
enum { LARGEST_COPY_MB = 256, OFFSET_BYTES = 16 };

/* "R" keeps a section that nothing refers to. */
#define PADDING(quote)                                                                                                 \
    ".pushsection .text.unlikely.padding," quote "axR" quote ",%%progbits; .balign 16; .zero %d; .popsection"
#define PADDING_OBJECT ".section .note.GNU-stack,\"\",%%progbits\n" PADDING("\"") "\n"
#define PADDING_SOURCE "\n__asm__(\"" PADDING("\\\"") "\");\n"

static bool on_padded(const JobResult *result, void *is_padded, GError **error G_GNUC_UNUSED)
{
    *(bool *)is_padded = result->succeeded;
    return true;
}

static bool pad_object(Workshop *workshop, char *object, int offset, bool *is_padded, GError **error)
{
    g_autofree char *text = g_strdup_printf(PADDING_OBJECT, offset * OFFSET_BYTES),
                    *cc = toolchain_locate(POINT_OWN_CC, NULL),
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

static bool pad_source(Workshop *workshop G_GNUC_UNUSED, char *source, int offset, bool *is_padded,
                       GError **error G_GNUC_UNUSED)
{
    /* A link may lead out of the copy. */
    FILE *file = g_file_test(source, G_FILE_TEST_IS_SYMLINK) ? NULL : fopen(source, "ae");
    *is_padded = file && fprintf(file, PADDING_SOURCE, offset * OFFSET_BYTES) > 0;
    *is_padded &= file && fclose(file) == 0;
    return true;
}

/* A source's name to the path of its object, or of itself. */
static GHashTable *list_objects(const Product *product, const char *top)
{
    g_autoptr(Built) built = built_survey(top, product->snapshot);
    return g_hash_table_ref(built->objects);
}

static GHashTable *list_sources(const Product *product, const char *top G_GNUC_UNUSED)
{
    GHashTable *sources = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree const char **paths = text_sorted_keys(product->reads);
    for (const char **path = paths; *path; path++)
        if (text_matches("\\.(c|cc|cpp|cxx|C)$", *path))
            g_hash_table_insert(sources, basename(*path), (gpointer)*path);
    return sources;
}

typedef struct {
    const char *name;
    GHashTable *(*list)(const Product *product, const char *top);
    bool (*pad)(Workshop *workshop, char *path, int offset, bool *is_padded, GError **error);
} Way;

static const Way WAYS[] = {{"objects", list_objects, pad_object}, {"sources", list_sources, pad_source}};

/* The first file of each program, as a set of paths. One that is stripped may be made of any. */
static GHashTable *choose_files(const Way *way, const Product *product, const char *top, char *const *programs)
{
    GHashTable *chosen = text_set_new();
    g_autoptr(GHashTable) files = way->list(product, top);
    g_autofree const char **names = text_sorted_keys(files);
    for (; *programs; programs++) {
        g_autofree char *path = g_build_filename(top, *programs, NULL);
        g_autoptr(Image) image = image_read(path);
        const char *file = !image->sources->len && *names ? g_hash_table_lookup(files, *names) : NULL;
        for (guint i = 0; i < image->sources->len && !file; i++)
            file = g_hash_table_lookup(files, image->sources->pdata[i]);
        if (file)
            g_hash_table_add(chosen, g_build_filename(top, file, NULL));
    }
    return chosen;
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

typedef enum { SHIFT_DONE, SHIFT_FAILED, SHIFT_TOO_COSTLY } Outcome;

static bool shift(const Way *way, const Product *product, char *const *programs, int offset, Outcome *outcome,
                  GError **error)
{
    g_autofree char *top = product_mount(product, error), *failure = NULL;
    if (!top)
        return false;
    g_autoptr(GHashTable) files = choose_files(way, product, top, programs);
    *outcome = files_bytes(top) >> 20 > LARGEST_COPY_MB ? SHIFT_TOO_COSTLY : SHIFT_FAILED;
    if (!g_hash_table_size(files) || *outcome == SHIFT_TOO_COSTLY)
        return true;
    Digest before = digest_programs(top, programs);
    bool ok = product_copy_here(product, error), is_padded = true;
    GHashTableIter each;
    gpointer file;
    site_next_tick_ns();
    for (g_hash_table_iter_init(&each, files); ok && is_padded && g_hash_table_iter_next(&each, &file, NULL);)
        ok = way->pad(product->workshop, file, offset, &is_padded, error);
    double elapsed_s = 0;
    ok = ok && (!is_padded || product_build_here(product, &elapsed_s, &failure, error));
    Digest after = digest_programs(top, programs);
    if (elapsed_s > LONGEST_BUILD_S)
        *outcome = SHIFT_TOO_COSTLY;
    else if (ok && !failure && !digest_equal(&before, &after))
        *outcome = SHIFT_DONE;
    return ok;
}

static Digest refusal_of(const Product *product, const char *way)
{
    return digest_of("cannot shift", product->suite->name, way, NULL);
}

/* A way that has failed is not tried again for the suite, and none is once one has cost too much. */
static bool shift_somehow(const Product *product, char *const *programs, int offset, bool *is_shifted, GError **error)
{
    Workshop *workshop = product->workshop;
    Digest of_all = refusal_of(product, "");
    for (size_t i = 0; i < G_N_ELEMENTS(WAYS) && !*is_shifted && !workshop_find(workshop, &of_all); i++) {
        Digest of_way = refusal_of(product, WAYS[i].name);
        Outcome outcome = SHIFT_FAILED;
        if (workshop_find(workshop, &of_way))
            continue;
        if (!shift(&WAYS[i], product, programs, offset, &outcome, error))
            return false;
        *is_shifted = outcome == SHIFT_DONE;
        if (!*is_shifted)
            workshop_keep(workshop, outcome == SHIFT_FAILED ? &of_way : &of_all, workshop, NULL);
    }
    return true;
}

bool shifted_get(const Product *product, char *const *programs, int offset, const char **home, GError **error)
{
    Workshop *workshop = product->workshop;
    g_autofree char *names = g_strjoinv("\n", (char **)programs), *number = g_strdup_printf("%d", offset);
    Digest key = digest_of("shifted", product->key.hex, names, number, NULL);
    *home = workshop_find(workshop, &key);
    if (*home)
        return true;
    char *own = site_recall(product->site, &key);
    bool is_shifted = false;
    if (!own && !shift_somehow(product, programs, offset, &is_shifted, error))
        return false;
    if (own || is_shifted)
        *home = workshop_keep(workshop, &key, own ? own : site_adopt(product->site, &key), g_free);
    return true;
}
