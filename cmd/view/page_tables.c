#include "cmd/view/page_tables.h"

#include "cmd/view/json.h"

enum { ID_DIGITS = 12, SUBJECT_LENGTH = 160 };

static char *ids_of(const GPtrArray *settings)
{
    json_auto_t *ids = json_array();
    for (guint i = 0; i < settings->len; i++)
        json_array_append_new(ids, json_integer(((const ArchiveSeries *)settings->pdata[i])->id));
    return json_dumps(ids, JSON_COMPACT);
}

PageTables page_tables_new(const PageSource *source)
{
    return (PageTables){source,
                        json_array(),
                        json_object(),
                        json_array(),
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        source->chosen->len < source->history->settings->len ? ids_of(source->chosen) : NULL,
                        g_new0(bool, source->history->commits->len)};
}

void page_tables_clear(PageTables *tables)
{
    json_decref(tables->texts);
    json_decref(tables->settings);
    json_decref(tables->commits);
    g_hash_table_unref(tables->indexes);
    g_free(tables->chosen);
    g_free(tables->has_commit);
}

static json_t *text_index(PageTables *tables, const char *text)
{
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(tables->indexes, text));
    if (!number) {
        json_array_append_new(tables->texts, json_of_text(text));
        number = json_array_size(tables->texts);
        g_hash_table_insert(tables->indexes, g_strdup(text), GSIZE_TO_POINTER(number));
    }
    return json_integer((json_int_t)number - 1);
}

static int by_id(const void *id, const void *setting)
{
    guint a = *(const guint *)id, b = ((const ArchiveSeries *)setting)->id;
    return (a > b) - (a < b);
}

guint page_setting(PageTables *tables, guint id)
{
    const GArray *all = tables->source->history->settings;
    const ArchiveSeries *setting = bsearch(&id, all->data, all->len, sizeof *setting, by_id);
    g_autofree char *key = g_strdup_printf("%u", id);
    if (!setting || json_object_get(tables->settings, key))
        return id;
    g_autofree char *variant = history_variant(setting);
    const char *texts[] = {setting->suite, setting->kernel, variant, setting->host, setting->cpu, setting->metric};
    json_t *row = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        json_array_append_new(row, text_index(tables, texts[i]));
    json_object_set_new(tables->settings, key, row);
    return id;
}

guint page_commit(PageTables *tables, guint id)
{
    const GPtrArray *all = tables->source->history->commits;
    if (id >= all->len || tables->has_commit[id] || !all->pdata[id])
        return id;
    tables->has_commit[id] = true;
    const HistoryCommit *commit = all->pdata[id];
    g_autofree char *digits = g_strndup(commit->line.id, ID_DIGITS), *subject = g_utf8_make_valid(commit->subject, -1);
    if (g_utf8_strlen(subject, -1) > SUBJECT_LENGTH)
        memcpy(g_utf8_offset_to_pointer(subject, SUBJECT_LENGTH - 3), "...", sizeof "...");
    json_int_t place = commit->line.place == LINEAGE_NOWHERE ? -1 : (json_int_t)commit->line.place;
    json_array_append_new(tables->commits, json_pack("[IIosI]", (json_int_t)id, place, json_of_text(digits), subject,
                                                     (json_int_t)commit->line.committed_at));
    return id;
}

typedef struct {
    PageTables *tables;
    json_t *rows;
    guint most, left_out;
} Listing;

static json_t *cell_of(PageTables *tables, const char *name, Value value)
{
    if (value.type != VALUE_INTEGER)
        return value.type == VALUE_REAL ? json_of_number(value.real) : json_of_text(value.bytes);
    if (g_str_has_suffix(name, "series"))
        page_setting(tables, value.integer);
    if (g_str_has_suffix(name, "revision"))
        page_commit(tables, value.integer);
    return json_integer(value.integer);
}

static void add_row(const char *const *names, const Value *values, int count, void *data)
{
    Listing *listing = data;
    if (json_array_size(listing->rows) == listing->most) {
        listing->left_out++;
        return;
    }
    json_t *row = json_object();
    for (int i = 0; i < count; i++)
        json_object_set_new(row, names[i], cell_of(listing->tables, names[i], values[i]));
    json_array_append_new(listing->rows, row);
}

json_t *page_rows(PageTables *tables, Excerpt excerpt, int64_t id, guint most, guint *left_out, GError **error)
{
    json_auto_t *rows = json_array();
    Listing listing = {tables, rows, most, 0};
    if (!excerpt_visit(tables->source->archive, excerpt, id, tables->chosen, add_row, &listing, error))
        return NULL;
    if (left_out)
        *left_out += listing.left_out;
    return json_incref(rows);
}
