#include "core/config/document.h"

#include "core/config/error.h"
#include "core/config/syntax.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static GString *read_text(const char *path, const char *name, GError **error)
{
    struct stat status;
    g_autofree char *bytes = NULL;
    gsize length = 0;

    if (stat(path, &status) != 0)
        error_set(error, "cannot read %s: %s", path, g_strerror(errno));
    else if (!S_ISREG(status.st_mode))
        error_set(error, "cannot read %s: it is not a plain file", path);
    else if (status.st_size > DOCUMENT_MAX_BYTES)
        error_set(error, "%s:1: the file is over %d KiB; list files by pattern", name, DOCUMENT_MAX_BYTES / 1024);
    else if (g_file_get_contents(path, &bytes, &length, error))
        return g_string_new_len(bytes, length);
    return NULL;
}

Document *document_load(const char *path, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autoptr(Document) document = g_new0(Document, 1);
    document->name = g_path_get_basename(path);
    document->folder = g_path_get_dirname(absolute);

    g_autoptr(GString) text = read_text(path, document->name, error);
    if (!text || !syntax_check(document->name, text, error))
        return NULL;

    g_auto(yaml_parser_t) parser = {0};
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const guchar *)text->str, text->len);
    if (!yaml_parser_load(&parser, &document->yaml)) {
        syntax_fail(document->name, text, &parser, error);
        return NULL;
    }
    return g_steal_pointer(&document);
}

void document_free(Document *document)
{
    yaml_document_delete(&document->yaml);
    g_free(document->name);
    g_free(document->folder);
    g_free(document);
}

const Node *document_root(Document *document)
{
    const Node *root = yaml_document_get_root_node(&document->yaml);
    return root && !node_is_null(root) ? root : NULL;
}

bool document_fail(const Document *document, const Node *node, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(error, "%s:%d: %s", document->name, node_line(node), message);
}

static bool check_key(Document *document, const Node *key, GHashTable *seen, GError **error)
{
    const char *name = node_text(key);
    if (!name)
        return document_fail(document, key, error, "a key must be a name; write 'key: value'");

    const Node *first = g_hash_table_lookup(seen, name);
    if (first)
        return document_fail(document, key, error, "'%s' is repeated from line %d; keep one of the two", name,
                             node_line(first));
    g_hash_table_insert(seen, (char *)name, (Node *)key);
    return true;
}

/* Adds the pairs of `node` whose keys are not yet `taken`. Its own come first, and so win over those that it merges. */
static bool add_pairs(Document *document, const Node *node, GArray *pairs, GHashTable *taken, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) merged = NULL;

    if (node->type != YAML_MAPPING_NODE)
        return document_fail(document, node, error, "'<<' merges keys, so it takes the alias of a mapping");
    for (const yaml_node_pair_t *ids = node->data.mapping.pairs.start; ids < node->data.mapping.pairs.top; ids++) {
        Pair pair = {yaml_document_get_node(&document->yaml, ids->key),
                     yaml_document_get_node(&document->yaml, ids->value)};
        if (!check_key(document, pair.key, seen, error))
            return false;
        if (g_strcmp0(node_text(pair.key), "<<") == 0)
            merged = document_items(document, pair.value);
        else if (g_hash_table_add(taken, (char *)node_text(pair.key)))
            g_array_append_val(pairs, pair);
    }
    for (guint i = 0; merged && i < merged->len; i++)
        if (!add_pairs(document, merged->pdata[i], pairs, taken, error))
            return false;
    return true;
}

GArray *document_pairs(Document *document, const Node *node, GError **error)
{
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(Pair));
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);

    if (!node_is_null(node) && !add_pairs(document, node, pairs, taken, error))
        return NULL;
    return g_steal_pointer(&pairs);
}

static void add_items(Document *document, const Node *node, GPtrArray *items)
{
    if (node->type == YAML_SEQUENCE_NODE) {
        for (const yaml_node_item_t *id = node->data.sequence.items.start; id < node->data.sequence.items.top; id++)
            add_items(document, yaml_document_get_node(&document->yaml, *id), items);
    } else if (!node_is_null(node)) {
        g_ptr_array_add(items, (Node *)node);
    }
}

GPtrArray *document_items(Document *document, const Node *node)
{
    GPtrArray *items = g_ptr_array_new();
    add_items(document, node, items);
    return items;
}

const Node *document_inner_list(Document *document, const Node *node)
{
    if (node->type != YAML_SEQUENCE_NODE)
        return NULL;
    for (const yaml_node_item_t *id = node->data.sequence.items.start; id < node->data.sequence.items.top; id++) {
        const Node *item = yaml_document_get_node(&document->yaml, *id);
        if (item->type == YAML_SEQUENCE_NODE)
            return item;
    }
    return NULL;
}

const char *node_text(const Node *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

bool node_is_null(const Node *node)
{
    static const char *const spellings[] = {"", "~", "null", "Null", "NULL", NULL};
    return node_is_unquoted(node) && g_strv_contains(spellings, node_text(node));
}

bool node_is_unquoted(const Node *node)
{
    return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
}

bool node_touches(const Node *node, const Node *next)
{
    return node_is_unquoted(node) && node_is_unquoted(next) && node->end_mark.line == next->start_mark.line &&
           node->end_mark.column + 1 == next->start_mark.column;
}

int node_line(const Node *node)
{
    return (int)node->start_mark.line + 1;
}
