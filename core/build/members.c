#include "core/build/members.h"

#include "probes/text.h"

/* What a kernel has needed at any point that was looked into fully. */
typedef struct {
    GHashTable *paths;
    GHashTable *open; /* the names that no source defined */
} Memory;

static void memory_free(Memory *memory)
{
    g_hash_table_unref(memory->paths);
    g_hash_table_unref(memory->open);
    g_free(memory);
}

static Memory *memory_of(const Program *program, guint kernel)
{
    Digest key = digest_of("memory", program->link.tree->suite->name, program->file, program->kernels[kernel], NULL);
    Memory *memory = workshop_find(program->workshop, &key);
    if (memory)
        return memory;
    memory = g_memdup2(&(Memory){text_set_new(), text_set_new()}, sizeof(Memory));
    return workshop_keep(program->workshop, &key, memory, (GDestroyNotify)memory_free);
}

bool members_are_remembered(const Program *program)
{
    for (guint i = 0; program->kernels[i]; i++)
        if (!g_hash_table_size(memory_of(program, i)->paths))
            return false;
    return true;
}

bool members_is_needed(const Program *program, guint kernel, const Unit *unit)
{
    if (program->depth == DEPTH_WHOLE)
        return true;
    const Reach *reach = program->reaches->pdata[kernel];
    return g_hash_table_contains(reach->objects, artifact_object(unit->object));
}

void members_remember(const Program *program)
{
    for (guint i = 0; program->depth == DEPTH_OUTLINED && program->kernels[i]; i++) {
        Memory *memory = memory_of(program, i);
        text_set_add_all(memory->open, ((Reach *)program->reaches->pdata[i])->open);
        for (guint j = 0; j < program->link.units->len; j++) {
            const Unit *unit = program->link.units->pdata[j];
            if (members_is_needed(program, i, unit))
                g_hash_table_add(memory->paths, g_strdup(unit->path));
        }
    }
}

GPtrArray *members_candidates(const Program *program)
{
    g_autoptr(GHashTable) remembered = text_set_new();
    for (guint i = 0; program->depth == DEPTH_REMEMBERED && program->kernels[i]; i++)
        text_set_add_all(remembered, memory_of(program, i)->paths);
    GPtrArray *paths = g_ptr_array_new();
    const GPtrArray *lists[] = {program->link.tree->kernel_files, program->link.tree->sources};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (guint j = 0; j < lists[i]->len; j++)
            if (program->depth != DEPTH_REMEMBERED || g_hash_table_contains(remembered, lists[i]->pdata[j]))
                g_ptr_array_add(paths, lists[i]->pdata[j]);
    return paths;
}

static bool defines_any(const Unit *unit, GHashTable *names)
{
    for (char **name = unit->definitions; *name; name++)
        if (g_hash_table_contains(names, *name))
            return true;
    return false;
}

/* Members keep the order of the candidates, which is the order of the link. */
static void admit(Program *program, Unit *kernel_unit, const GPtrArray *candidates, GHashTable *wanted)
{
    g_autoptr(GHashTable) before = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < program->members->len; i++)
        g_hash_table_add(before, program->members->pdata[i]);
    g_ptr_array_set_size(program->members, 0);
    g_ptr_array_add(program->members, kernel_unit);
    for (guint i = 0; i < candidates->len; i++) {
        Unit *unit = candidates->pdata[i];
        if (program->depth != DEPTH_OUTLINED || unit->is_opaque || g_hash_table_contains(before, unit) ||
            (wanted && defines_any(unit, wanted)))
            g_ptr_array_add(program->members, unit);
    }
}

void members_start(Program *program, Unit *kernel_unit, const GPtrArray *candidates)
{
    admit(program, kernel_unit, candidates, NULL);
}

/* False if an object cannot be looked into. */
static bool walk_kernels(Program *program)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    for (guint i = 0; i < program->members->len; i++) {
        const Object *object = artifact_object(((Unit *)program->members->pdata[i])->object);
        if (!object)
            return false;
        g_ptr_array_add(objects, (gpointer)object);
    }
    g_autoptr(Symbols) symbols = symbols_new(objects);
    for (char **kernel = program->kernels; *kernel; kernel++)
        g_ptr_array_add(program->reaches, reach_walk(symbols, *kernel));
    return true;
}

/* The open names that have not been looked for in every source before. */
static GHashTable *wanted_names(const Program *program)
{
    GHashTable *wanted = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < program->reaches->len; i++) {
        GHashTableIter each;
        gpointer name;
        g_hash_table_iter_init(&each, ((Reach *)program->reaches->pdata[i])->open);
        const Memory *memory = program->depth == DEPTH_REMEMBERED ? memory_of(program, i) : NULL;
        while (g_hash_table_iter_next(&each, &name, NULL))
            if (!memory || !g_hash_table_contains(memory->open, name))
                g_hash_table_add(wanted, name);
    }
    return wanted;
}

bool members_settle(Program *program, const GPtrArray *candidates)
{
    g_ptr_array_set_size(program->reaches, 0);
    g_ptr_array_set_size(program->link.units, 0);
    if (program->depth != DEPTH_WHOLE && !walk_kernels(program)) {
        program->depth = DEPTH_WHOLE;
        return false;
    }
    g_autoptr(GHashTable) wanted = wanted_names(program);
    if (program->depth == DEPTH_REMEMBERED && g_hash_table_size(wanted)) {
        program->depth = DEPTH_OUTLINED;
        return false;
    }
    guint count = program->members->len;
    admit(program, program->members->pdata[0], candidates, wanted);
    if (program->members->len > count)
        return false;
    for (guint i = 0; i < count; i++) {
        bool is_needed = false;
        for (guint j = 0; program->kernels[j] && !is_needed; j++)
            is_needed = members_is_needed(program, j, program->members->pdata[i]);
        if (is_needed)
            g_ptr_array_add(program->link.units, program->members->pdata[i]);
    }
    return true;
}
