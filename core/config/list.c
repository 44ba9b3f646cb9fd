#include "core/config/list.h"

void list_store(GPtrArray *list, char ***field)
{
    g_ptr_array_add(list, NULL);
    g_strfreev(*field);
    *field = (char **)g_ptr_array_steal(list, NULL);
}

/* The entry that starts at `*index`, which moves past it. */
static char *take_entry(const GPtrArray *nodes, guint *index, CommaJoins *joins)
{
    GString *text = g_string_new(node_text(nodes->pdata[*index]));

    for ((*index)++; joins && *index < nodes->len; (*index)++) {
        const Node *next = nodes->pdata[*index];
        if (!node_touches(nodes->pdata[*index - 1], next) || !joins(text->str, node_text(next)))
            break;
        g_string_append_printf(text, ",%s", node_text(next));
    }
    return g_string_free(text, false);
}

bool list_read(const Value *value, ItemRead *read, CommaJoins *joins, char ***field, GError **error)
{
    g_autoptr(GPtrArray) nodes = document_items(value->document, value->node);
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);

    if (nodes->len > LIST_MAX_ENTRIES)
        return document_fail(value->document, value->node, error, "'%s' has over %d entries; list files by pattern",
                             value->key, LIST_MAX_ENTRIES);
    for (guint i = 0; i < nodes->len;) {
        const Node *node = nodes->pdata[i];
        if (!node_text(node))
            return document_fail(value->document, node, error,
                                 "'%s' takes a value or a list, not keys; check the indentation, and quote a value "
                                 "that holds ': '",
                                 value->key);

        g_autofree char *text = take_entry(nodes, &i, joins);
        g_autoptr(GError) mistake = NULL;
        if (!read(&(Item){value, node, text}, list, &mistake))
            return document_fail(value->document, node, error, "%s: %s", value->key, mistake->message);
    }
    list_store(list, field);
    return true;
}
