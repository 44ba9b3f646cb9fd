#include "core/config/value.h"

#include "core/config/config.h"
#include "core/config/error.h"
#include "probes/text.h"

#include <sched.h>
#include <string.h>

#define VARIABLE_NAME "[A-Za-z_][A-Za-z0-9_]*"

enum { LONGEST_PATH = 4096 };

/* The last of `characters` in `text`, or NULL. */
static const char *find_last_of(const char *text, const char *characters)
{
    const char *last = NULL;
    for (const char *at = strpbrk(text, characters); at; at = strpbrk(at + 1, characters))
        last = at;
    return last;
}

/* A pattern may match nothing, so `a.c b.c` taken as one name would go unnoticed. It is one name if the work tree has
 * that name, or if it is quoted inside a list. */
static bool is_one_path(const Item *item)
{
    const char *separator = find_last_of(item->text, " ,;");
    if (!separator || (item->node != item->value->node && !node_is_unquoted(item->node)))
        return true;

    g_autofree char *start = g_strndup(item->text, strchrnul(separator, '/') - item->text);
    g_autofree char *on_disk = g_canonicalize_filename(start, item->value->document->folder);
    return g_file_test(on_disk, G_FILE_TEST_EXISTS);
}

static bool check_path(const Item *item, GError **error)
{
    const char *text = item->text;

    if (!*text)
        return error_set(error, "an entry is empty; write '.' for this folder");
    if (strlen(text) > LONGEST_PATH)
        return error_set(error, "an entry is over %d bytes long; write a list, such as [a, b]", LONGEST_PATH);
    if (strchr(text, '\\'))
        return error_set(error, "'%s' holds a backslash; write / between folders", text);
    if (text_matches("[\\x01-\\x1f]", text))
        return error_set(error, "an entry holds a line break, tab or backslash escape; write a list, such as [a/b, c]");
    if (text_matches("^(~/|\\$)", text))
        return error_set(error, "'%s': ~ and variables are not expanded; write the path out", text);
    if (text[0] == '!')
        return error_set(error, "'%s': ! does not negate a pattern; list files to leave out in 'exclude'", text);
    if (text_matches("\\{[^}]*,", text))
        return error_set(error, "'%s': braces are not expanded; write each pattern out", text);
    if (text_matches("[^/]\\*\\*|\\*\\*[^/]", text))
        return error_set(error, "'%s': ** must be a name of its own, as in src/**/*.c", text);
    if (!is_one_path(item))
        return error_set(error, "'%s' looks like several paths; write a list, such as [a, b], or ['%s'] if it is one",
                         text, text);
    return true;
}

/* `path` from the top of the work tree, or NULL if it climbs out. */
static char *normalise(const char *folder, const char *path)
{
    g_autofree char *joined = g_strconcat(folder, "/", path, NULL);
    g_auto(GStrv) names = g_strsplit(joined, "/", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();

    for (char **name = names; *name; name++) {
        if (strcmp(*name, "..") == 0) {
            if (kept->len == 0)
                return NULL;
            g_ptr_array_remove_index(kept, kept->len - 1);
        } else if (**name && strcmp(*name, ".") != 0) {
            g_ptr_array_add(kept, *name);
        }
    }
    g_ptr_array_add(kept, NULL);
    return kept->len == 1 ? g_strdup(".") : g_strjoinv("/", (char **)kept->pdata);
}

static bool add_any_path(const Item *item, GPtrArray *list, GError **error)
{
    if (!check_path(item, error))
        return false;

    char *path = g_path_is_absolute(item->text) ? g_canonicalize_filename(item->text, NULL)
                                                : normalise(item->value->folder, item->text);
    if (!path)
        return error_set(error, "'%s' leaves the work tree; only 'include' and 'kernels' may, by an absolute path",
                         item->text);
    g_ptr_array_add(list, path);
    return true;
}

static bool add_pattern(const Item *item, GPtrArray *list, GError **error)
{
    if (g_path_is_absolute(item->text))
        return error_set(error, "'%s' is absolute; write a path within the work tree, relative to this file",
                         item->text);
    return add_any_path(item, list, error);
}

static bool add_folder(const Item *item, GPtrArray *list, GError **error)
{
    if (strpbrk(item->text, "*?"))
        return error_set(error, "'%s' is a pattern; name the folders that hold the headers", item->text);
    if (g_str_has_prefix(item->text, "-I"))
        return error_set(error, "'%s' is a flag; write the folder without -I", item->text);
    return add_any_path(item, list, error);
}

bool value_read_patterns(const Value *value, void *field, GError **error)
{
    return list_read(value, add_pattern, NULL, field, error);
}

bool value_read_kernels(const Value *value, void *field, GError **error)
{
    return list_read(value, add_any_path, NULL, field, error);
}

bool value_read_folders(const Value *value, void *field, GError **error)
{
    return list_read(value, add_folder, NULL, field, error);
}

/* -Wl, -Wa and -Wp hand what follows their commas to another tool. */
static bool is_pass_through(const char *flag)
{
    return flag[0] == '-' && flag[1] == 'W' && flag[2] && strchr("lap", flag[2]) && (!flag[3] || flag[3] == ',');
}

/* `[-Wl,-z,now]` and `[-fsanitize=a,b]` are one flag each; `[-O2,-O3]` and `[-DA=1,-DB]` are two. */
static bool comma_joins_flag(const char *before, const char *after)
{
    const char *space = strrchr(before, ' ');
    const char *flag = space ? space + 1 : before;
    return is_pass_through(flag) || (strchr(flag, '=') && after[0] != '-');
}

static bool check_flag(const char *flag, GError **error)
{
    if (strchr(flag, '`') || strstr(flag, "$("))
        return error_set(error, "'%s': no shell runs here; write out the flags that the command prints", flag);
    if (is_pass_through(flag) && (!flag[3] || g_str_has_suffix(flag, ",")))
        return error_set(error, "'%s' is cut short; write it with no space after a comma, as in -Wl,-z,now", flag);
    if (g_str_has_suffix(flag, ",") || (!is_pass_through(flag) && !strchr(flag, '=') && strstr(flag, ",-")))
        return error_set(error, "'%s': a comma separates only inside [ ]; use spaces, or a list such as [-O2, -O3]",
                         flag);
    return true;
}

static bool add_arguments(const Item *item, GPtrArray *list, GError **error)
{
    g_auto(GStrv) arguments = NULL;
    g_autoptr(GError) mistake = NULL;

    if (!g_shell_parse_argv(item->text, NULL, &arguments, &mistake))
        return g_error_matches(mistake, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING) ||
               error_set(error, "'%s' has an open quote or a last backslash; quote as in a shell", item->text);
    for (char **argument = arguments; *argument; argument++) {
        if (!check_flag(*argument, error))
            return false;
        g_ptr_array_add(list, g_strdup(*argument));
    }
    return true;
}

/* A word without a dash can only be the operand of a flag before it, as in `[-I, x]`. */
static bool add_flags(const Item *item, GPtrArray *list, GError **error)
{
    guint first = list->len;

    if (!add_arguments(item, list, error))
        return false;
    if (first == list->len || text_matches("^[-@]", list->pdata[first]))
        return true;
    if (first > 0 && text_matches("^-[^=]*$", list->pdata[first - 1]))
        return true;
    return error_set(error, "'%s' is not a flag; start it with a plain -, or quote it with the flag that it is part of",
                     item->text);
}

static bool add_alternative(const Item *item, GPtrArray *list, GError **error)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);

    if (!add_flags(item, arguments, error))
        return false;
    g_ptr_array_add(list, g_strstrip(g_strdup(arguments->len ? item->text : "")));
    return true;
}

bool value_read_flags(const Value *value, void *field, GError **error)
{
    return list_read(value, add_flags, comma_joins_flag, field, error);
}

bool value_read_libraries(const Value *value, void *field, GError **error)
{
    return list_read(value, add_arguments, comma_joins_flag, field, error);
}

/* `[[-O2, -g], -O3]` could mean two alternatives or three. */
bool value_read_alternatives(const Value *value, void *field, GError **error)
{
    const Node *inner = document_inner_list(value->document, value->node);
    if (inner)
        return document_fail(value->document, inner, error,
                             "%s: a list within the list; write each set of flags as one entry, as in [-O2 -g, -O3]",
                             value->key);
    return list_read(value, add_alternative, comma_joins_flag, field, error);
}

/* A CPU feature belongs to the target before it: `znver4,-avx512f`. */
static bool comma_joins_name(const char *before G_GNUC_UNUSED, const char *after)
{
    return after[0] == '-' || after[0] == '+';
}

/* `gcc, clang` is a list, as it is on the command line. */
static bool add_names(const Item *item, GPtrArray *list, GError **error)
{
    g_auto(GStrv) names = text_capture_all("((?:[^,]|,[-+])++)", item->text);

    for (char **name = names; *name; name++) {
        g_strstrip(*name);
        if (**name == '-')
            return error_set(error, "'%s' is a flag; write only a name here, and flags in 'flags'", *name);
        if (strpbrk(*name, " \t\n;") && !g_file_test(*name, G_FILE_TEST_EXISTS))
            return error_set(error, "'%s' is not one name; write a list, such as [a, b], and flags in 'flags'", *name);
        if (list->len == LIST_MAX_ENTRIES)
            return error_set(error, "over %d entries", LIST_MAX_ENTRIES);
        if (**name)
            g_ptr_array_add(list, g_strdup(*name));
    }
    return true;
}

bool value_read_names(const Value *value, void *field, GError **error)
{
    return list_read(value, add_names, comma_joins_name, field, error);
}

static bool add_text(const Item *item, GPtrArray *list, GError **error)
{
    g_ptr_array_add(list, g_strdup(item->text));
    return *item->text || error_set(error, "an entry is empty");
}

bool value_read_texts(const Value *value, void *field, GError **error)
{
    return list_read(value, add_text, NULL, field, error);
}

/* `[GOMP_CPU_AFFINITY=0,2]` is one variable. */
static bool comma_joins_variable(const char *before G_GNUC_UNUSED, const char *after)
{
    return !strchr(after, '=');
}

static bool add_variable(const Item *item, GPtrArray *list, GError **error)
{
    if (!text_matches("^" VARIABLE_NAME "=", item->text))
        return error_set(error, "'%s' is not NAME=VALUE; write that, with no spaces around the =", item->text);
    if (text_matches("\\s" VARIABLE_NAME "=", item->text))
        return error_set(error, "'%s' looks like several variables; write each as 'NAME: VALUE' on a line of its own",
                         item->text);

    int name_length = (int)strcspn(item->text, "=");
    for (guint i = 0; i < list->len; i++)
        if (strncmp(list->pdata[i], item->text, name_length + 1) == 0)
            return error_set(error, "'%.*s' is repeated; keep one of the two", name_length, item->text);
    g_ptr_array_add(list, g_strdup(item->text));
    return true;
}

bool value_read_environment(const Value *value, void *field, GError **error)
{
    if (value->node->type != YAML_MAPPING_NODE)
        return list_read(value, add_variable, comma_joins_variable, field, error);

    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) pairs = document_pairs(value->document, value->node, error);
    if (!pairs)
        return false;
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        const char *name = node_text(pair->key);
        if (!text_matches("^" VARIABLE_NAME "\\z", name) || !node_text(pair->value))
            return document_fail(value->document, pair->key, error,
                                 "%s: '%s' is not a name with one value; write NAME: VALUE, and quote a value that "
                                 "holds a comma or bracket",
                                 value->key, name);
        g_ptr_array_add(list, g_strconcat(name, "=", node_text(pair->value), NULL));
    }
    list_store(list, field);
    return true;
}

/* Leaves `*text` NULL if the value is left out; false if it is a mapping or holds several. */
static bool read_single(const Value *value, const char **text)
{
    g_autoptr(GPtrArray) nodes = document_items(value->document, value->node);
    *text = nodes->len == 1 ? node_text(nodes->pdata[0]) : NULL;
    return nodes->len == 0 || *text;
}

bool value_read_command(const Value *value, void *field, GError **error)
{
    const char *text = NULL;

    if (!read_single(value, &text))
        return document_fail(value->document, value->node, error,
                             "'%s' takes one shell command; join several with &&, and quote one that holds ': '",
                             value->key);
    *(char **)field = text && *text ? g_strdup(text) : NULL;
    return true;
}

bool value_read_cpus(const Value *value, void *field, GError **error)
{
    const char *text = NULL;
    guint64 count = 0;

    if (read_single(value, &text) && !text)
        *(int *)field = SUITE_CPUS_DETECT;
    else if (text && g_ascii_strcasecmp(text, "all") == 0)
        *(int *)field = SUITE_CPUS_ALL;
    else if (text && g_ascii_string_to_unsigned(text, 10, 1, CPU_SETSIZE, &count, NULL))
        *(int *)field = (int)count;
    else
        return document_fail(value->document, value->node, error,
                             "'%s' takes how many CPUs a run needs; write a number from 1 to %d, or 'all'", value->key,
                             CPU_SETSIZE);
    return true;
}
