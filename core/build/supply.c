#include "core/build/supply.h"

#include "core/build/product.h"
#include "core/build/strays.h"
#include "core/build/variant.h"
#include "core/config/glob.h"
#include "probes/image.h"
#include "probes/text.h"

#include <glob.h>

static void add_search_folder(GStrvBuilder *words, const char *folder)
{
    g_strv_builder_add_many(words, "-Xlinker", "-rpath", "-Xlinker", folder, NULL);
}

static bool add_libraries(GStrvBuilder *words, const char *pattern, const char *folder)
{
    g_autofree char *literal = glob_literally(folder),
                    *full = *pattern == '/' ? g_strdup(pattern) : g_build_filename(literal, pattern, NULL);
    glob_t found = {0};
    bool is_there = glob(full, 0, NULL, &found) == 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        g_autofree char *parent = g_path_get_dirname(found.gl_pathv[i]);
        g_strv_builder_add(words, found.gl_pathv[i]);
        if (image_kind(found.gl_pathv[i]) == IMAGE_LINKED)
            add_search_folder(words, parent);
    }
    globfree(&found);
    return is_there;
}

/* The files that the words of a link name, outright or with -L and -l. */
static char **list_linked(char *const *words)
{
    char **paths = g_new0(char *, 1);
    for (char *const *word = words; *word; word++) {
        if (**word == '/' && image_kind(*word))
            text_add_once(&paths, *word);
        for (char *const *flag = words; g_str_has_prefix(*word, "-l") && *flag; flag++)
            for (int is_static = 0; g_str_equal(*flag, "-L") && flag[1] && is_static < 2; is_static++) {
                g_autofree char *path = g_strdup_printf("%s/lib%s.%s", flag[1], *word + 2, is_static ? "a" : "so");
                if (image_kind(path))
                    text_add_once(&paths, path);
            }
    }
    return paths;
}

/* A C compiler does not link the runtime that C++ in an archive needs. NULL if there is none. */
static const char *cxx_runtime(char *const *paths)
{
    const char *library = NULL;
    for (; *paths; paths++) {
        g_autoptr(Image) image = image_kind(*paths) == IMAGE_LINKED ? NULL : image_read(*paths);
        g_autofree const char **names = image ? text_sorted_keys(image->globals) : NULL;
        for (const char **name = names; name && *name; name++) {
            if (g_str_has_prefix(*name, "_Z") && strstr(*name, "St3__1"))
                return "-lc++";
            if (text_matches("^(_Z(?!GV[a-z])|__gxx_|__cxa_(?!atexit|finalize))", *name))
                library = "-lstdc++";
        }
    }
    return library;
}

/* A library's own rpath leads to the site, so each is loaded by the kernel's, whether the kernel calls it or not. */
static void find_libraries(Tree *tree, const char *folder)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "-Wl,--push-state,--no-as-needed", "-Wl,--start-group", NULL);
    for (char **word = tree->suite->link; *word && !tree->failure; word++) {
        const char *searched = g_str_equal(*word, "-L") && word[1] ? *++word
                               : g_str_has_prefix(*word, "-L")     ? *word + 2
                                                                   : NULL;
        g_autofree char *absolute = searched ? g_canonicalize_filename(searched, folder) : NULL;
        if (absolute) {
            g_strv_builder_add_many(words, "-L", absolute, NULL);
            add_search_folder(words, absolute);
        } else if (**word == '-')
            g_strv_builder_add(words, *word);
        else if (!add_libraries(words, *word, folder))
            tree->failure = g_strdup_printf("`build` did not make %s, which `link` names", *word);
    }
    g_strv_builder_add_many(words, "-Wl,--end-group", "-Wl,--pop-state", NULL);
    tree->libraries = g_strv_builder_end(words);
}

static GHashTable *needs_of_archives(const Tree *tree)
{
    g_autoptr(GHashTable) needs = text_set_new();
    for (char **word = tree->suite->link; *word; word++)
        if (**word == '-' && !text_matches("^-(l[\\w+.-]+|pthread)$", *word))
            return NULL;
    for (char **word = tree->libraries; *word; word++) {
        g_autoptr(Image) image = **word == '/' ? image_read(*word) : NULL;
        if (image && !image->is_legible)
            return NULL;
        for (guint i = 0; image && i < image->needs->len; i++)
            g_hash_table_add(needs, g_strdup(image->needs->pdata[i]));
    }
    return g_steal_pointer(&needs);
}

static void examine_libraries(Tree *tree, const Point *point, const char *top)
{
    g_auto(GStrv) paths = list_linked(tree->libraries);
    tree->library_needs = needs_of_archives(tree);
    const char *runtime = cxx_runtime(paths);
    if (runtime) {
        text_add_once(&tree->libraries, runtime);
        text_add_once(&tree->libraries, "-lm");
    }
    for (guint i = g_strv_length(paths); i-- > 0 && !tree->failure && variant_is_asked(point);)
        if (g_str_has_prefix(paths[i], top))
            tree->failure =
                strays_describe(tree->product, top, (char *[]){paths[i], NULL}, tree->product->compiled->str);
}

static void find_compiler(const Workshop *workshop, Tree *tree, const char *cc, const char *top, const char *folder)
{
    const char *inner = *cc == '/' ? project_relative(workshop->project, cc) : NULL;
    if (*cc == '/' && !inner)
        return;
    tree->compiler = g_canonicalize_filename(inner ? inner : cc, inner ? top : folder);
    if (!g_file_test(tree->compiler, G_FILE_TEST_IS_EXECUTABLE))
        tree->failure = g_strdup_printf("`build` did not make the compiler %s", cc);
}

/* Machine code is used where it was built. */
static void add_generated(Tree *tree, const char *top)
{
    g_autoptr(Snapshot) built = snapshot_of_folder(top);
    GHashTableIter each;
    gpointer path, file;
    for (g_hash_table_iter_init(&each, built->files); g_hash_table_iter_next(&each, &path, &file);)
        if (!snapshot_find(tree->snapshot, path) && !text_matches("(^|/)CMakeFiles/|\\.d$", path) &&
            !image_kind(((TreeFile *)file)->disk_path)) {
            snapshot_put(tree->snapshot, file);
            g_hash_table_add(tree->generated, g_strdup(path));
        }
}

static bool take_product(Workshop *workshop, Tree *tree, const Point *point, GError **error)
{
    const Product *product = tree->product;
    if (product->failure) {
        tree->failure = g_strdup(product->failure);
        return true;
    }
    g_autofree char *top = product_park(product, error);
    if (!top)
        return false;
    g_autofree char *folder = g_canonicalize_filename(workshop->project->folder, top);
    add_generated(tree, top);
    if (*tree->suite->link && variant_is_asked(point) && !product->compiler_flags)
        tree->failure = variant_describe_ignored(point);
    else if (*tree->suite->link) {
        find_libraries(tree, folder);
        examine_libraries(tree, point, top);
    } else if (suite_builds_compiler(tree->suite, point->cc))
        find_compiler(workshop, tree, point->cc, top, folder);
    return true;
}

Tree *supply_get(Workshop *workshop, Tree *plain, const Point *point, bool is_probe, GError **error)
{
    const Suite *suite = plain->suite;
    if (!suite->build || plain->failure)
        return plain;
    Product *product = product_get(workshop, suite, plain->snapshot, *suite->link ? point : NULL,
                                   is_probe ? CARE_INCREMENTAL : CARE_CLEAN, error);
    if (!product)
        return NULL;
    Digest name = digest_of("supplied", plain->name.hex, product->key.hex, point->cc, NULL);
    Tree *tree = workshop_find(workshop, &name);
    if (tree)
        return tree;
    tree = tree_derive(workshop, plain, &name);
    tree->product = product;
    return take_product(workshop, tree, point, error) && tree_list_files(workshop, tree, error) ? tree : NULL;
}
