/* One YAML file, parsed by libyaml within fixed limits. Knows nothing of perfhunt's keys.
 * Nodes belong to the document. Every error reads "FILE:LINE: what is wrong". */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <yaml.h>

enum { DOCUMENT_MAX_BYTES = 256 * 1024 };

typedef struct {
    char *name;   /* the file's, for messages */
    char *folder; /* absolute: where the file lies on disk */
    yaml_document_t yaml;
} Document;

typedef yaml_node_t Node;

typedef struct {
    const Node *key; /* always a scalar */
    const Node *value;
} Pair;

Document *document_load(const char *path, GError **error);
void document_free(Document *document);

/* NULL if the file holds only comments and blank lines. */
const Node *document_root(Document *document);

/* Sets `error` for the line of `node`, and returns false. */
bool document_fail(const Document *document, const Node *node, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The Pairs of a mapping or a null: its own in order, then those that its `<<` adds. Fails on a repeated key. */
GArray *document_pairs(Document *document, const Node *node, GError **error);

/* The Nodes of a list, with inner lists spliced in and nulls left out. Any other node is a list of one. */
GPtrArray *document_items(Document *document, const Node *node);

/* The first list directly within the list `node`, or NULL. */
const Node *document_inner_list(Document *document, const Node *node);

/* A scalar's text; NULL for a list or a mapping. */
const char *node_text(const Node *node);

/* Whether the value was left out, or is an unquoted `~` or `null`. */
bool node_is_null(const Node *node);
bool node_is_unquoted(const Node *node);

/* Whether two unquoted scalars were typed with only a comma between them, as in `[-Wl,-z]`. */
bool node_touches(const Node *node, const Node *next);
int node_line(const Node *node);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)
