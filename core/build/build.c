#include "core/build/build.h"

#include "core/build/supply.h"

static bool is_named(const char *kernel, const void *name)
{
    return g_str_equal(kernel, name);
}

/* A source that does not build should fail only the kernels that need it. */
static void divide(Workshop *workshop, const Build *build, guint index)
{
    const Program *whole = g_ptr_array_steal_index(build->programs, index);
    for (char **kernel = whole->kernels; *kernel; kernel++) {
        Program *part = program_new(workshop, whole->link.tree, build->point, whole->file, (Choice){is_named, *kernel},
                                    build->depth);
        part->is_fresh = whole->is_fresh;
        g_ptr_array_insert(build->programs, index++, part);
    }
}

static bool advance(Workshop *workshop, const Build *build, bool *is_busy, GError **error)
{
    for (guint i = 0; i < build->programs->len;) {
        Program *program = build->programs->pdata[i];
        if (!program_advance(program, error))
            return false;
        if (!program->is_busy && program->failure && program->is_divisible && g_strv_length(program->kernels) > 1)
            divide(workshop, build, i);
        else {
            *is_busy |= program->is_busy;
            i++;
        }
    }
    return true;
}

static bool build_together(Workshop *workshop, const Build *builds, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++) {
        Tree *tree = tree_get(workshop, builds[i].suite, builds[i].point, error);
        tree = tree ? supply_get(workshop, tree, builds[i].point, builds[i].depth == DEPTH_REMEMBERED, error) : NULL;
        if (!tree)
            return false;
        for (guint j = 0; j < tree->kernel_files->len; j++)
            g_ptr_array_add(builds[i].programs,
                            program_new(workshop, tree, builds[i].point, tree->kernel_files->pdata[j], builds[i].choice,
                                        builds[i].depth));
    }
    for (bool is_busy = true; is_busy;) {
        is_busy = false;
        for (size_t i = 0; i < count; i++)
            if (!advance(workshop, &builds[i], &is_busy, error))
                return false;
        if (!jobs_step(workshop->jobs, error))
            return false;
    }
    return jobs_finish(workshop->jobs, error);
}

bool build_all(Workshop *workshop, const Build *builds, size_t count, GError **error)
{
    /* Each build in flight may need a folder of its own. */
    size_t most = 4 * (size_t)workshop->width;
    bool ok = true;
    for (size_t done = 0; ok && done < count; done += most) {
        ok = build_together(workshop, builds + done, MIN(most, count - done), error);
        checkouts_release(workshop->checkouts);
    }
    return ok;
}
