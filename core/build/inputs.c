#include "core/build/inputs.h"

#include "core/config/error.h"
#include "probes/files.h"
#include "probes/text.h"

#define NAMED "//"

/* The names that a file asks about with __has_include, which no compiler reports when they are absent. */
static char **names_asked(const char *path)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !strstr(text, "__has_include"))
        return g_new0(char *, 1);
    if (text_matches("(?<!define )__has_include\\w*\\s*\\(\\s*[^<\"\\s]", text))
        return g_strdupv((char *[]){SNAPSHOT_ANY_NAME, NULL});
    return text_capture_all("__has_include\\w*\\s*\\(\\s*[<\"](?:[^>\"\n]*/)?([^>\"/\n]+)", text);
}

typedef struct {
    char *real_path;
    char **asked;
} Header;

static void header_free(Header *header)
{
    g_free(header->real_path);
    g_strfreev(header->asked);
    g_free(header);
}

/* A scratch folder holds one tree after another, so what is known of a path holds for one tree. */
static const Header *header_get(Workshop *workshop, const Tree *tree, const char *folder, const char *spelled)
{
    g_autofree char *path = g_path_is_absolute(spelled) ? g_strdup(spelled) : g_build_filename(folder, spelled, NULL);
    Digest key = digest_of("header", g_path_is_absolute(spelled) ? "" : tree->name.hex, path, NULL);
    Header *header = workshop_find(workshop, &key);
    if (header)
        return header;
    char *real_path = realpath(path, NULL);
    header = g_new(Header, 1);
    *header = (Header){real_path ? real_path : g_canonicalize_filename(path, NULL), names_asked(path)};
    return workshop_keep(workshop, &key, header, (GDestroyNotify)header_free);
}

char **inputs_list(Workshop *workshop, const Tree *tree, const char *top, char *const *spelled)
{
    g_autoptr(GHashTable) inputs = text_set_new();
    g_autofree char *folder = g_build_filename(top, workshop->project->folder, NULL),
                    *prefix = g_strconcat(top, "/", NULL);
    g_hash_table_add(inputs, g_strdup(NAMED SNAPSHOT_LINKS));
    for (char *const *name = spelled; *name; name++) {
        if (g_str_has_prefix(*name, workshop->header_folder))
            continue;
        const Header *header = header_get(workshop, tree, folder, *name);
        const char *path = header->real_path;
        if (!g_path_is_absolute(*name) && g_str_has_prefix(path, prefix) &&
            snapshot_find(tree->snapshot, path + strlen(prefix)))
            g_hash_table_add(inputs, g_strdup(path + strlen(prefix)));
        else {
            g_hash_table_add(inputs, g_strdup(g_path_is_absolute(*name) ? *name : path));
            g_hash_table_add(inputs, g_path_get_dirname(path));
        }
        g_hash_table_add(inputs, g_strconcat(NAMED, basename(*name), NULL));
        for (char **asked = header->asked; *asked; asked++)
            g_hash_table_add(inputs, g_strconcat(NAMED, *asked, NULL));
    }
    g_autofree const char **sorted = text_sorted_keys(inputs);
    return g_strdupv((char **)sorted);
}

bool input_is_in_tree(const char *input)
{
    return *input != '/';
}

static const char *input_state(Workshop *workshop, const Tree *tree, const char *input)
{
    if (g_str_has_prefix(input, NAMED))
        return snapshot_namesakes(tree->snapshot, input + strlen(NAMED));
    if (!input_is_in_tree(input))
        return workshop_stamp(workshop, input);
    TreeFile *file = snapshot_find(tree->snapshot, input);
    return file ? tree_file_id(file) : "";
}

Digest inputs_digest(Workshop *workshop, const Tree *tree, char *const *inputs, const Digest *base)
{
    GChecksum *sum = digest_start();
    digest_add(sum, base->hex);
    for (; *inputs; inputs++) {
        digest_add(sum, *inputs);
        digest_add(sum, input_state(workshop, tree, *inputs));
    }
    return digest_end(sum);
}

bool inputs_are_alike(Workshop *workshop, const Tree *one, const Tree *other, char *const *inputs)
{
    for (; *inputs; inputs++)
        if ((input_is_in_tree(*inputs) || g_str_has_prefix(*inputs, NAMED)) &&
            !g_str_equal(input_state(workshop, one, *inputs), input_state(workshop, other, *inputs)))
            return false;
    return true;
}

bool inputs_check_unchanged(const Workshop *workshop, const Tree *tree, char *const *inputs, GError **error)
{
    for (; *inputs; inputs++) {
        if (g_str_has_prefix(*inputs, NAMED) || (input_is_in_tree(*inputs) && !tree->is_in_place))
            continue;
        g_autofree char *path = g_canonicalize_filename(*inputs, workshop->project->root);
        if (files_changed_since(path, workshop->started_ns) && !g_file_test(path, G_FILE_TEST_IS_DIR))
            return error_set(error, "%s changed while perfhunt was building from it; run the command again", *inputs);
    }
    return true;
}
