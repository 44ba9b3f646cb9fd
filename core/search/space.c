#include "core/search/space.h"

static Point *chain_point(const Space *space, guint step)
{
    const Chain *chain = (const Chain *)space;
    return chain->point(chain->data, step);
}

static char *chain_name(const Space *space, guint step)
{
    return g_strdup(step ? ((const Chain *)space)->names[step - 1] : "the good end");
}

static const guint *chain_parents(const Space *space, guint step, guint *count)
{
    *count = step > 0;
    return ((const Chain *)space)->numbers + step - *count;
}

Chain *chain_new(char *const *names, const char *plural, Point *(*point)(const void *data, guint step),
                 const void *data)
{
    static const SpaceOps OPS = {.point = chain_point, .name = chain_name, .parents = chain_parents};
    guint count = g_strv_length((char **)names) + 1;
    Chain *chain = g_new(Chain, 1);
    *chain = (Chain){{&OPS, count, plural}, point, data, names, g_new(guint, count)};
    for (guint i = 0; i < count; i++)
        chain->numbers[i] = i;
    return chain;
}

void chain_free(Chain *chain)
{
    g_free(chain->numbers);
    g_free(chain);
}

char *space_label(const Space *space, guint step)
{
    g_autofree char *name = space->ops->name(space, step);
    return revision_label(name);
}

guint8 *space_ancestors(const Space *space, guint step)
{
    guint8 *marks = g_new0(guint8, space->count);
    marks[step] = 1;
    for (guint i = step; i > 0; i--) {
        guint count = 0;
        const guint *parents = marks[i] ? space->ops->parents(space, i, &count) : NULL;
        for (guint j = 0; j < count; j++)
            marks[parents[j]] = 1;
    }
    return marks;
}

guint8 *space_heirs(const Space *space, guint step)
{
    guint8 *marks = g_new0(guint8, space->count);
    marks[step] = 1;
    for (guint i = step + 1; i < space->count; i++) {
        guint count;
        const guint *parents = space->ops->parents(space, i, &count);
        for (guint j = 0; j < count; j++)
            marks[i] |= marks[parents[j]];
    }
    return marks;
}
