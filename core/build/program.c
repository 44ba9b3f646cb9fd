#include "core/build/program.h"

#include "core/build/inputs.h"
#include "core/build/members.h"
#include "probes/text.h"

/* An attempt runs from its start each time that the steps it waits for have ended; those are kept, so it gets further
 * each time. Its parts return false to stop it: to wait, with a failure, or with an error. */
typedef struct {
    Program *program;
    const char *failure;
    bool has_failed_to_link, is_in_kernel_file;
    GError **error;
} Attempt;

static void await(Attempt *attempt, const bool *is_busy)
{
    if (*is_busy)
        g_ptr_array_add(attempt->program->awaited, (gpointer)is_busy);
}

static bool is_waiting(const Attempt *attempt)
{
    return attempt->program->awaited->len;
}

/* Whether to go on, given a step's failure. */
static bool passes(Attempt *attempt, const char *failure)
{
    attempt->failure = failure;
    return !failure;
}

static Toolchain *toolchain_for(Attempt *attempt, const Point *point, Language language)
{
    const Program *program = attempt->program;
    const Suite *suite = program->link.tree->suite;
    Point own = *point;
    own.cc = program->link.tree->compiler ? program->link.tree->compiler : point->cc;
    return toolchain_get(program->workshop, suite, &own, program->attempt ? suite->compat[program->attempt - 1] : "",
                         language, attempt->error);
}

static bool ready_toolchains(Attempt *attempt)
{
    Program *program = attempt->program;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (const Point *point = program->point; point; point = point->other)
        for (Language language = LANGUAGE_C; language <= (program->link.tree->has_cxx ? LANGUAGE_CXX : LANGUAGE_C);
             language++) {
            Toolchain *toolchain = toolchain_for(attempt, point, language);
            if (!toolchain)
                return false;
            await(attempt, &toolchain->is_busy);
            g_ptr_array_add(all, toolchain);
        }
    program->link.toolchain = all->pdata[0];
    for (guint i = 0; i < all->len && !is_waiting(attempt); i++) {
        program->is_unsupported = ((Toolchain *)all->pdata[i])->is_unsupported;
        if (!passes(attempt, ((Toolchain *)all->pdata[i])->failure))
            return false;
    }
    return !is_waiting(attempt);
}

static Unit *ask_unit(Attempt *attempt, const char *path)
{
    const Program *program = attempt->program;
    const Point *point = program->point;
    bool is_other = point->other && g_strv_contains((const char *const *)point->other_paths, path);
    const Toolchain *toolchain = toolchain_for(attempt, is_other ? point->other : point, language_of(path));
    Unit *unit = unit_get(program->workshop, program->link.tree, toolchain, path, attempt->error);
    if (unit)
        await(attempt, &unit->is_busy);
    return unit;
}

static bool ask_object(Attempt *attempt, Unit *unit)
{
    if (unit->is_busy || unit->failure)
        return true;
    bool was_asked = unit->object;
    if (!unit_compile(unit, attempt->error))
        return false;
    attempt->program->is_fresh |= unit->is_fresh && !was_asked;
    await(attempt, &unit->object->is_busy);
    return true;
}

static void choose_kernels(Program *program, char **all)
{
    g_autoptr(GStrvBuilder) chosen = g_strv_builder_new();
    for (char **kernel = all; *kernel; kernel++)
        if (program->choice.wants(*kernel, program->choice.data))
            g_strv_builder_add(chosen, *kernel);
    g_strfreev(program->all_kernels);
    g_strfreev(program->kernels);
    program->all_kernels = all;
    program->kernels = g_strv_builder_end(chosen);
}

/* The units that the program may be made of. A kernel file with no kernel in it is a source like any other. */
static GPtrArray *ask_candidates(Attempt *attempt)
{
    Program *program = attempt->program;
    g_autoptr(GPtrArray) paths = members_candidates(program);
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++) {
        Unit *unit = ask_unit(attempt, paths->pdata[i]);
        if (!unit)
            return NULL;
        if (!unit->is_busy && !*unit->kernels)
            g_ptr_array_add(units, unit);
    }
    return g_steal_pointer(&units);
}

static bool ready_members(Attempt *attempt)
{
    const GPtrArray *members = attempt->program->members;
    for (guint i = 0; i < members->len; i++)
        if (!ask_object(attempt, members->pdata[i]))
            return false;
    for (guint i = 0; i < members->len && !is_waiting(attempt); i++) {
        const Unit *unit = members->pdata[i];
        attempt->is_in_kernel_file = i == 0;
        if (!passes(attempt, unit->failure ? unit->failure : unit->object->failure))
            return false;
    }
    attempt->is_in_kernel_file = false;
    return !is_waiting(attempt);
}

static bool gather(Attempt *attempt, Unit *kernel_unit)
{
    Program *program = attempt->program;
    for (;;) {
        if (program->depth == DEPTH_REMEMBERED && !members_are_remembered(program))
            program->depth = DEPTH_OUTLINED;
        g_autoptr(GPtrArray) candidates = ask_candidates(attempt);
        if (!candidates)
            return false;
        members_start(program, kernel_unit, candidates);
        if (!ready_members(attempt))
            return false;
        if (members_settle(program, candidates))
            return true;
    }
}

static Digest code_digest(const Program *program)
{
    GChecksum *sum = digest_start();
    digest_add(sum, program->link.toolchain->link.hex);
    digest_add_all(sum, program->kernels);
    for (guint i = 0; i < program->reaches->len; i++)
        digest_add(sum, ((Reach *)program->reaches->pdata[i])->identity.hex);
    return digest_end(sum);
}

/* Where libraries or the link itself bring in code, only the executable tells what a kernel runs. */
static void identify_by_executable(Program *program, const char *path)
{
    Digest whole = program->workshop->nonce;
    object_digest_loaded(path, &whole);
    for (guint i = 0; program->kernels[i]; i++) {
        Digest identity = digest_of(whole.hex, program->kernels[i], NULL);
        if (i < program->reaches->len)
            ((Reach *)program->reaches->pdata[i])->identity = identity;
        else
            g_ptr_array_add(program->reaches, reach_unknown(&identity));
    }
}

static bool ready_executable(Attempt *attempt)
{
    Program *program = attempt->program;
    for (guint i = 0; i < program->link.units->len; i++)
        if (((Unit *)program->link.units->pdata[i])->language == LANGUAGE_CXX)
            program->link.toolchain = toolchain_for(attempt, program->point, LANGUAGE_CXX);
    for (int i = 0; i < SUPPORT_COUNT; i++)
        if (!passes(attempt, program->link.support[i]->failure))
            return false;
    bool is_transparent = program->depth != DEPTH_WHOLE && !program->link.toolchain->links_files;
    Digest code = code_digest(program);
    program->twin = is_transparent ? workshop_find(program->workshop, &code) : NULL;
    if (program->twin)
        return true;

    const Artifact *executable = link_ask(program->workshop, &program->link, 0, attempt->error);
    if (!executable)
        return false;
    await(attempt, &executable->is_busy);
    attempt->has_failed_to_link = executable->failure;
    if (is_waiting(attempt) || !passes(attempt, executable->failure))
        return false;
    program->twin = program;
    if (is_transparent)
        workshop_keep(program->workshop, &code, program, NULL);
    else
        identify_by_executable(program, executable->path);
    return true;
}

static bool run_attempt(Attempt *attempt)
{
    Program *program = attempt->program;
    attempt->is_in_kernel_file = true;
    if (!passes(attempt, program->link.tree->failure) || !ready_toolchains(attempt))
        return false;
    Unit *kernel_unit = ask_unit(attempt, program->file);
    if (!kernel_unit || is_waiting(attempt))
        return false;
    choose_kernels(program, g_strdupv(kernel_unit->kernels));
    if (!*program->kernels)
        return *program->all_kernels || passes(attempt, kernel_unit->failure);
    if (!passes(attempt, kernel_unit->failure) ||
        !link_ask_support(program->workshop, &program->link, program->link.toolchain, program->kernels, attempt->error))
        return false;
    bool is_gathered = gather(attempt, kernel_unit);
    for (int i = 0; is_gathered && i < SUPPORT_COUNT; i++)
        await(attempt, &program->link.support[i]->is_busy);
    return is_gathered && !is_waiting(attempt) && ready_executable(attempt);
}

/* Each `compat` is tried on few sources before any is tried on all of them. False if nothing is left to try. */
static bool next_attempt(Program *program, const Attempt *failed)
{
    bool is_last_resort = program->depth == DEPTH_WHOLE && program->link_failed->len &&
                          g_array_index(program->link_failed, guint, 0) == program->attempt;
    g_ptr_array_set_size(program->members, 0);
    if (failed->has_failed_to_link && program->depth == DEPTH_REMEMBERED) {
        program->depth = DEPTH_OUTLINED;
        return true;
    }
    if (!program->failure) {
        program->failure = g_strdup(failed->failure);
        program->is_divisible = !failed->is_in_kernel_file;
    } else if (is_last_resort && !program->attempt && !failed->has_failed_to_link) {
        /* What the link lacked may be defined there, by a macro or a missing header. */
        g_autofree char *first = program->failure;
        program->failure = g_strdup_printf("%s; and a source does not compile: %s", first, failed->failure);
    }
    if (is_last_resort)
        g_array_remove_index(program->link_failed, 0);
    else if (failed->has_failed_to_link && program->depth == DEPTH_OUTLINED)
        g_array_append_val(program->link_failed, program->attempt);
    if (!is_last_resort && !program->is_unsupported && program->link.tree->suite->compat[program->attempt]) {
        program->attempt++;
        program->depth = program->first_depth;
        return true;
    }
    if (!program->link_failed->len)
        return false;
    program->attempt = g_array_index(program->link_failed, guint, 0);
    program->depth = DEPTH_WHOLE;
    return true;
}

bool program_advance(Program *program, GError **error)
{
    GPtrArray *awaited = program->awaited;
    while (awaited->len && !*(const bool *)awaited->pdata[awaited->len - 1])
        g_ptr_array_set_size(awaited, awaited->len - 1);
    while (program->is_busy && !awaited->len) {
        GError *own_error = NULL;
        Attempt attempt = {.program = program, .error = &own_error};
        if (run_attempt(&attempt)) {
            g_clear_pointer(&program->failure, g_free);
            members_remember(program);
            program->is_busy = false;
        } else if (own_error) {
            g_propagate_error(error, own_error);
            return false;
        } else if (attempt.failure)
            program->is_busy = next_attempt(program, &attempt);
    }
    return true;
}

static void program_free(Program *program)
{
    g_free(program->failure);
    g_free(program->file);
    g_strfreev(program->all_kernels);
    g_strfreev(program->kernels);
    g_ptr_array_unref(program->reaches);
    g_ptr_array_unref(program->link.units);
    g_array_unref(program->link_failed);
    g_ptr_array_unref(program->members);
    g_ptr_array_unref(program->awaited);
    point_free(program->point);
    g_free(program);
}

Program *program_new(Workshop *workshop, Tree *tree, const Point *point, const char *file, Choice choice, Depth depth)
{
    Program *program = g_new(Program, 1);
    *program = (Program){
        .is_busy = true,
        .file = g_strdup(file),
        .reaches = g_ptr_array_new_with_free_func((GDestroyNotify)reach_free),
        .depth = depth,
        .link = {.tree = tree, .units = g_ptr_array_new()},
        .workshop = workshop,
        .point = point_copy(point),
        .choice = choice,
        .first_depth = depth,
        .link_failed = g_array_new(FALSE, FALSE, sizeof(guint)),
        .members = g_ptr_array_new(),
        .awaited = g_ptr_array_new(),
    };
    choose_kernels(program, unit_guess_kernels(tree->snapshot, file));
    return workshop_keep(workshop, NULL, program, (GDestroyNotify)program_free);
}

Artifact *program_ask_executable(const Program *program, int layout, GError **error)
{
    return link_ask(program->workshop, layout == LAYOUT_AS_LINKED ? &program->link : &program->twin->link, layout,
                    error);
}

void program_add_inputs(const Program *program, guint kernel, GHashTable *paths)
{
    for (guint i = 0; i < program->link.units->len; i++) {
        const Unit *unit = program->link.units->pdata[i];
        for (char **input = unit->inputs; members_is_needed(program, kernel, unit) && *input; input++)
            if (input_is_in_tree(*input))
                g_hash_table_add(paths, g_strdup(*input));
    }
}
