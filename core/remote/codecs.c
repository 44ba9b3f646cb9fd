#include "core/remote/codecs.h"

#include "core/remote/wire.h"
#include "probes/kernel.h"
#include "probes/text.h"

static GVariant *pack_plain(const void *member, size_t size)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, member, size, 1);
}

static void unpack_plain(GVariant *packed, void *member, size_t size)
{
    if (g_variant_get_size(packed) == size)
        g_variant_store(packed, member);
}

static GVariant *pack_text(const void *member, size_t size G_GNUC_UNUSED)
{
    const char *text = *(char *const *)member;
    return g_variant_new("m@ay", text ? g_variant_new_bytestring(text) : NULL);
}

static char *text_of(GVariant *packed)
{
    g_autoptr(GVariant) text = g_variant_get_maybe(packed);
    return text ? g_variant_dup_bytestring(text, NULL) : NULL;
}

static void unpack_text(GVariant *packed, void *member, size_t size G_GNUC_UNUSED)
{
    g_free(*(char **)member);
    *(char **)member = text_of(packed);
}

static void unpack_name(GVariant *packed, void *member, size_t size G_GNUC_UNUSED)
{
    g_autofree char *text = text_of(packed);
    *(const char **)member = g_intern_string(text);
}

/* From here on, NULL crosses as no value, which leaves the member as it was. */
static GVariant *pack_texts(const void *member, size_t size G_GNUC_UNUSED)
{
    const char *const *texts = *(const char *const *const *)member;
    return texts ? g_variant_new_bytestring_array(texts, -1) : NULL;
}

static void unpack_texts(GVariant *packed, void *member, size_t size G_GNUC_UNUSED)
{
    g_strfreev(*(char ***)member);
    *(char ***)member = g_variant_dup_bytestring_array(packed, NULL);
}

static GVariant *pack_set(const void *member, size_t size)
{
    GHashTable *set = *(GHashTable *const *)member;
    g_autofree gpointer *keys = set ? g_hash_table_get_keys_as_array(set, NULL) : NULL;
    return pack_texts(&keys, size);
}

static void unpack_set(GVariant *packed, void *member, size_t size G_GNUC_UNUSED)
{
    GHashTable **set = member;
    g_autofree char **keys = g_variant_dup_bytestring_array(packed, NULL);
    *set = *set ? *set : text_set_new();
    for (char **key = keys; *key; key++)
        g_hash_table_add(*set, *key);
}

static void add_text_pair(gpointer key, gpointer value, gpointer pairs)
{
    g_variant_builder_add(pairs, "(^ay^ay)", key, value);
}

static void add_edit(gpointer path, gpointer content, gpointer pairs)
{
    g_variant_builder_add(pairs, "(^aym@ay)", path,
                          content ? g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, content, TRUE) : NULL);
}

static GVariant *pack_pairs(GHashTable *table, const char *type, GHFunc add)
{
    if (!table)
        return NULL;
    GVariantBuilder pairs;
    g_variant_builder_init(&pairs, G_VARIANT_TYPE(type));
    g_hash_table_foreach(table, add, &pairs);
    return g_variant_builder_end(&pairs);
}

static GVariant *pack_map(const void *member, size_t size G_GNUC_UNUSED)
{
    return pack_pairs(*(GHashTable *const *)member, "a(ayay)", add_text_pair);
}

static void unpack_map(GVariant *packed, void *member, size_t size G_GNUC_UNUSED)
{
    GHashTable *map = *(GHashTable **)member = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GVariantIter each;
    char *key, *value;
    for (g_variant_iter_init(&each, packed); g_variant_iter_next(&each, "(^ay^ay)", &key, &value);)
        g_hash_table_insert(map, key, value);
}

static GVariant *pack_edits(const void *member, size_t size G_GNUC_UNUSED)
{
    return pack_pairs(*(GHashTable *const *)member, "a(aymay)", add_edit);
}

static void unpack_edits(GVariant *packed, void *member, size_t size G_GNUC_UNUSED)
{
    GHashTable *edits = *(GHashTable **)member =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    GVariantIter each;
    char *path;
    GVariant *content;
    for (g_variant_iter_init(&each, packed); g_variant_iter_next(&each, "(^aym@ay)", &path, &content);) {
        g_hash_table_insert(edits, path, content ? g_variant_get_data_as_bytes(content) : NULL);
        g_clear_pointer(&content, g_variant_unref);
    }
}

static GVariant *pack_point(const void *member, size_t size G_GNUC_UNUSED)
{
    const Point *point = *(Point *const *)member;
    return point ? wire_pack(POINT_FIELDS, point) : NULL;
}

static void unpack_point(GVariant *packed, void *member, size_t size G_GNUC_UNUSED)
{
    wire_unpack(POINT_FIELDS, packed, *(Point **)member = point_new());
}

static GVariant *pack_results(const void *member, size_t size G_GNUC_UNUSED)
{
    const GArray *results = *(GArray *const *)member;
    if (!results)
        return NULL;
    GVariantBuilder list;
    g_variant_builder_init(&list, G_VARIANT_TYPE("a(maydd)"));
    for (guint i = 0; i < results->len; i++) {
        const KernelResult *result = &g_array_index(results, KernelResult, i);
        g_variant_builder_add(&list, "(@maydd)", pack_text(&result->exact, 0), result->value, result->tolerance);
    }
    return g_variant_builder_end(&list);
}

static void result_clear(KernelResult *result)
{
    g_free(result->exact);
}

static void unpack_results(GVariant *packed, void *member, size_t size G_GNUC_UNUSED)
{
    GArray *results = *(GArray **)member = g_array_new(FALSE, FALSE, sizeof(KernelResult));
    g_array_set_clear_func(results, (GDestroyNotify)result_clear);
    GVariantIter each;
    GVariant *exact;
    double value, tolerance;
    for (g_variant_iter_init(&each, packed); g_variant_iter_loop(&each, "(@maydd)", &exact, &value, &tolerance);)
        g_array_append_vals(results, &(KernelResult){text_of(exact), value, tolerance}, 1);
}

static GVariant *pack_regex(const void *member, size_t size G_GNUC_UNUSED)
{
    const GRegex *regex = *(GRegex *const *)member;
    return regex ? g_variant_new_bytestring(g_regex_get_pattern(regex)) : NULL;
}

static void unpack_regex(GVariant *packed, void *member, size_t size G_GNUC_UNUSED)
{
    *(GRegex **)member = g_regex_new(g_variant_get_bytestring(packed), G_REGEX_RAW, 0, NULL);
}

const Codec CODEC_PLAIN = {pack_plain, unpack_plain};
const Codec CODEC_TEXT = {pack_text, unpack_text};
const Codec CODEC_NAME = {pack_text, unpack_name};
const Codec CODEC_TEXTS = {pack_texts, unpack_texts};
const Codec CODEC_SET = {pack_set, unpack_set};
const Codec CODEC_MAP = {pack_map, unpack_map};
const Codec CODEC_EDITS = {pack_edits, unpack_edits};
const Codec CODEC_POINT = {pack_point, unpack_point};
const Codec CODEC_RESULTS = {pack_results, unpack_results};
const Codec CODEC_REGEX = {pack_regex, unpack_regex};
