/* What many parts of the report's data refer to, kept once: texts, the store's series, and commits. */
#pragma once

#include "cmd/view/page.h"
#include "store/excerpts.h"

#include <jansson.h>

typedef struct {
    const PageSource *source;
    json_t *texts, *settings, *commits;

    /* Private. */
    GHashTable *indexes; /* of the texts, plus 1 */
    char *chosen;        /* the ids of the source's; NULL for all */
    bool *has_commit;    /* by id */
} PageTables;

PageTables page_tables_new(const PageSource *source);
void page_tables_clear(PageTables *tables);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PageTables, page_tables_clear)

/* Each enters what has that id in the store, and returns the id. */
guint page_setting(PageTables *tables, guint id);
guint page_commit(PageTables *tables, guint id);

/* The first `most` rows as objects, with what their columns `*series` and `*revision` name entered. Adds the number
 * of the other rows to `left_out`, if that is given. */
json_t *page_rows(PageTables *tables, Excerpt excerpt, int64_t id, guint most, guint *left_out, GError **error);
