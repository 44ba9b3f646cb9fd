#include "core/build/reach.h"

typedef struct {
    const Object *object;
    const Definition *definition;
    const Object *rival; /* another that defines it strongly; linked too, so that the linker says so */
} Symbol;

typedef struct {
    const Object *object;
    const Section *section;
} Place;

struct Symbols {
    GHashTable *by_name;
    GArray *roots; /* of Place */
};

static void define(Symbols *symbols, const Object *object, char *name, const Definition *definition)
{
    Symbol *known = g_hash_table_lookup(symbols->by_name, name);
    if (!known || (known->definition->is_weak && !definition->is_weak))
        g_hash_table_insert(symbols->by_name, name, g_memdup2(&(Symbol){object, definition, NULL}, sizeof(Symbol)));
    else if (!definition->is_weak)
        known->rival = object;
}

Symbols *symbols_new(const GPtrArray *objects)
{
    Symbols *symbols = g_new(Symbols, 1);
    *symbols = (Symbols){g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                         g_array_new(FALSE, FALSE, sizeof(Place))};
    for (guint i = 0; i < objects->len; i++) {
        const Object *object = objects->pdata[i];
        GHashTableIter each;
        gpointer name, definition;
        for (g_hash_table_iter_init(&each, object->definitions); g_hash_table_iter_next(&each, &name, &definition);)
            define(symbols, object, name, definition);
        for (guint j = 0; j < object->section_count; j++)
            if (object->sections[j].is_root)
                g_array_append_vals(symbols->roots, &(Place){object, &object->sections[j]}, 1);
    }
    return symbols;
}

void symbols_free(Symbols *symbols)
{
    g_hash_table_unref(symbols->by_name);
    g_array_unref(symbols->roots);
    g_free(symbols);
}

/* Sections are numbered as they are met, and the identity is written in those numbers. */
typedef struct {
    const Symbols *symbols;
    Reach *reach;
    GArray *met;         /* of Place */
    GHashTable *numbers; /* Section to its index in `met`, plus one */
    GChecksum *identity;
} Walk;

static void follow_section(Walk *walk, Place place)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(walk->numbers, place.section));
    if (!number) {
        number = g_array_append_val(walk->met, place)->len;
        g_hash_table_insert(walk->numbers, (gpointer)place.section, GUINT_TO_POINTER(number));
        g_hash_table_add(walk->reach->objects, (gpointer)place.object);
    }
    digest_add_number(walk->identity, number);
}

static void follow_name(Walk *walk, const char *name)
{
    const Symbol *symbol = g_hash_table_lookup(walk->symbols->by_name, name);
    if (!symbol || symbol->definition->is_weak)
        g_hash_table_insert(walk->reach->open, (gpointer)name, GINT_TO_POINTER(!symbol));
    if (!symbol || !symbol->definition->section)
        digest_add(walk->identity, name);
    if (!symbol)
        return;
    if (symbol->rival)
        g_hash_table_add(walk->reach->objects, (gpointer)symbol->rival);
    digest_add_number(walk->identity, symbol->definition->value);
    follow_section(walk, (Place){symbol->object, &symbol->object->sections[symbol->definition->section]});
}

static void visit(Walk *walk, Place place, GChecksum *placement)
{
    const Section *section = place.section;
    digest_add(walk->identity, section->digest.hex);
    digest_add_number(placement, section->offset % 64);
    walk->reach->code_bytes += section->code_bytes;
    if (section->function)
        g_hash_table_insert(walk->reach->functions, (gpointer)section->function, (gpointer)section->digest.hex);
    for (guint i = 0; section->references && i < section->references->len; i++) {
        const Reference *reference = &g_array_index(section->references, Reference, i);
        if (reference->symbol)
            follow_name(walk, reference->symbol);
        else
            follow_section(walk, (Place){place.object, &place.object->sections[reference->section]});
    }
}

Reach *reach_unknown(const Digest *identity)
{
    Reach *reach = g_new(Reach, 1);
    *reach = (Reach){*identity,
                     *identity,
                     g_hash_table_new(g_str_hash, g_str_equal),
                     g_hash_table_new(g_str_hash, g_str_equal),
                     g_hash_table_new(NULL, NULL),
                     0};
    return reach;
}

Reach *reach_walk(const Symbols *symbols, const char *kernel)
{
    /* libc calls these by name, so a project's own take effect unreferenced. */
    static const char *const INTERPOSED[] = {"malloc", "calloc", "realloc", "free"};
    g_autoptr(GArray) met = g_array_new(FALSE, FALSE, sizeof(Place));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autofree char *entry = g_strconcat("ph_kernel_", kernel, NULL);
    Walk walk = {symbols, reach_unknown(&(Digest){""}), met, numbers, digest_start()};
    follow_name(&walk, g_intern_string(entry));
    for (size_t i = 0; i < G_N_ELEMENTS(INTERPOSED); i++)
        follow_name(&walk, INTERPOSED[i]);
    for (guint i = 0; i < symbols->roots->len; i++)
        follow_section(&walk, g_array_index(symbols->roots, Place, i));

    GChecksum *placement = digest_start();
    for (guint i = 0; i < met->len; i++)
        visit(&walk, g_array_index(met, Place, i), placement);
    walk.reach->identity = digest_end(walk.identity);
    walk.reach->placement = digest_end(placement);
    return walk.reach;
}

void reach_free(Reach *reach)
{
    g_hash_table_unref(reach->functions);
    g_hash_table_unref(reach->open);
    g_hash_table_unref(reach->objects);
    g_free(reach);
}
