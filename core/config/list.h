/* A value of perfhunt.yaml read as a list, one entry at a time. */
#pragma once

#include "core/config/document.h"

enum { LIST_MAX_ENTRIES = 10000 };

typedef struct {
    Document *document;
    const char *folder; /* where the file lies within the work tree */
    const char *key;
    const Node *node;
} Value;

/* One entry of a list. */
typedef struct {
    const Value *value;
    const Node *node;
    const char *text;
} Item;

/* Adds what `item` stands for to `list`. The caller puts the file, line and key before an error. */
typedef bool ItemRead(const Item *item, GPtrArray *list, GError **error);

/* YAML ends an entry of `[...]` at every comma. Where no space follows the comma, this says whether the writer meant
 * `before` and `after` as one entry. */
typedef bool CommaJoins(const char *before, const char *after);

/* Replaces `*field` with what `read` makes of each entry. `joins` may be NULL. */
bool list_read(const Value *value, ItemRead *read, CommaJoins *joins, char ***field, GError **error);

/* Replaces `*field` with the strings of `list`, which is left empty. */
void list_store(GPtrArray *list, char ***field);
