#include "probes/profile/samples.h"

enum { MOST_SAMPLES = 6000, MOST_ANCESTORS = 16 };

Samples *samples_new(void)
{
    Samples *samples = g_new(Samples, 1);
    *samples = (Samples){.all = g_ptr_array_new_with_free_func(g_free),
                         .mappings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                         .parents = g_hash_table_new(NULL, NULL),
                         .stride = 1};
    return samples;
}

void samples_free(Samples *samples)
{
    g_ptr_array_unref(samples->all);
    g_hash_table_unref(samples->mappings);
    g_hash_table_unref(samples->parents);
    g_free(samples);
}

void samples_add(Samples *samples, const Sample *head, const void *stack)
{
    if (samples->offered++ % samples->stride)
        return;
    Sample *sample = g_malloc(sizeof(Sample) + head->stack_size);
    *sample = *head;
    memcpy(sample->stack, stack, head->stack_size);
    g_ptr_array_add(samples->all, sample);
    if (samples->all->len < MOST_SAMPLES)
        return;
    for (int i = MOST_SAMPLES - 1; i > 0; i -= 2)
        g_ptr_array_remove_index(samples->all, i);
    samples->stride *= 2;
}

void samples_add_mapping(Samples *samples, pid_t pid, const Mapping *head, const char *path)
{
    GPtrArray *own = g_hash_table_lookup(samples->mappings, GINT_TO_POINTER(pid));
    if (!own)
        g_hash_table_insert(samples->mappings, GINT_TO_POINTER(pid), own = g_ptr_array_new_with_free_func(g_free));
    Mapping *mapping = g_malloc(sizeof(Mapping) + strlen(path) + 1);
    *mapping = *head;
    memcpy(mapping->path, path, strlen(path) + 1);
    g_ptr_array_add(own, mapping);
}

void samples_add_fork(Samples *samples, pid_t parent, pid_t child)
{
    if (parent != child)
        g_hash_table_insert(samples->parents, GINT_TO_POINTER(child), GINT_TO_POINTER(parent));
}

/* The last one made before that time; failing that, one that was only noticed later. */
static bool is_better(const Mapping *mapping, const Mapping *best, int64_t time_us)
{
    return !best || (mapping->time_us <= time_us && (best->time_us > time_us || mapping->time_us >= best->time_us));
}

const Mapping *samples_mapping(const Samples *samples, pid_t pid, int64_t time_us, uint64_t address)
{
    const Mapping *best = NULL;
    for (int age = 0; pid && !best && age < MOST_ANCESTORS; age++) {
        const GPtrArray *own = g_hash_table_lookup(samples->mappings, GINT_TO_POINTER(pid));
        for (guint i = 0; own && i < own->len; i++) {
            const Mapping *mapping = own->pdata[i];
            if (address >= mapping->start && address < mapping->end && is_better(mapping, best, time_us))
                best = mapping;
        }
        pid = GPOINTER_TO_INT(g_hash_table_lookup(samples->parents, GINT_TO_POINTER(pid)));
    }
    return best;
}
