#include "core/build/build.h"

#include "core/build/supply.h"

enum { BUILDS_PER_CPU = 16, FILES_PER_CPU = 4000 };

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

/* Each tree in flight may need a folder of its own, which takes long to write and to remove. So this starts as many of
 * the builds as keep the CPUs busy, but few large trees, and lowers `count` to those. */
static bool start_some(Workshop *workshop, const Build *builds, size_t *count, GError **error)
{
    const Tree *last = NULL;
    size_t files = 0;
    *count = MIN(*count, BUILDS_PER_CPU * (size_t)workshop->width);
    for (size_t i = 0; i < *count; i++) {
        Tree *tree = tree_get(workshop, builds[i].suite, builds[i].point, error);
        if (!tree)
            return false;
        files += tree == last || tree->is_in_place ? 0 : g_hash_table_size(tree->snapshot->files);
        if (last && tree != last && files > FILES_PER_CPU * (size_t)workshop->width) {
            *count = i;
            break;
        }
        last = tree;
        if (!(tree = supply_get(workshop, tree, builds[i].point, builds[i].depth == DEPTH_REMEMBERED, error)))
            return false;
        for (guint j = 0; j < tree->kernel_files->len; j++)
            g_ptr_array_add(builds[i].programs,
                            program_new(workshop, tree, builds[i].point, tree->kernel_files->pdata[j], builds[i].choice,
                                        builds[i].depth));
    }
    return true;
}

static bool finish(Workshop *workshop, const Build *builds, size_t count, GError **error)
{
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
    bool ok = true;
    for (size_t done = 0, some; ok && done < count; done += some) {
        some = count - done;
        ok = start_some(workshop, builds + done, &some, error) && finish(workshop, builds + done, some, error);
        checkouts_release(workshop->checkouts);
    }
    return ok;
}
