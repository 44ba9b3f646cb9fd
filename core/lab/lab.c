#include "core/lab/lab.h"

#include <math.h>

const char *status_name(Status status)
{
    static const char *const NAMES[] = {"ok", "unsupported", "build-failed", "crashed", "timed-out", "wrong-result"};
    return NAMES[status];
}

const char *lab_node(const Lab *lab)
{
    return lab->node ? lab->node : g_get_host_name();
}

GPtrArray *lab_prepare(Lab *lab, const GPtrArray *points, bool is_probe, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autofree Order *orders = g_new(Order, points->len);
    for (guint i = 0; i < points->len; i++) {
        orders[i] = (Order){points->pdata[i], is_probe, g_ptr_array_new()};
        g_ptr_array_add(all, orders[i].entries);
    }
    return !points->len || lab->ops->prepare(lab, orders, points->len, error) ? g_steal_pointer(&all) : NULL;
}

Entry *entry_new(const Point *point, const char *kernel)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){.point = point_copy(point), .figures = {NAN, NAN, NAN, NAN}, .build_width = 1};
    point_set(&entry->point->kernel, kernel);
    return entry;
}

void entry_free(Entry *entry)
{
    point_free(entry->point);
    g_clear_pointer(&entry->inputs, g_hash_table_unref);
    g_free(entry->detail);
    g_free(entry);
}

void entry_fail(Entry *entry, Status status, const char *detail)
{
    entry->status = status;
    point_set(&entry->detail, detail);
}

bool entry_is_same(const Entry *a, const Entry *b)
{
    return *a->identity.hex && digest_equal(&a->identity, &b->identity);
}

bool entry_is_alike(const Entry *a, const Entry *b)
{
    return entry_is_same(a, b) || (*a->likeness.hex && digest_equal(&a->likeness, &b->likeness));
}

bool entry_has_only_moved(const Entry *a, const Entry *b)
{
    return *a->code.hex && digest_equal(&a->code, &b->code) && !digest_equal(&a->placement, &b->placement) &&
           !point_differs(a->point, b->point, AXIS_HOST);
}

bool case_is_of(const char *name, const char *kernel)
{
    size_t length = strlen(kernel);
    return !strncmp(name, kernel, length) && (!name[length] || name[length] == '/');
}
