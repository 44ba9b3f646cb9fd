#include "probes/profile/resolve.h"

#include "probes/profile/listing.h"
#include "probes/profile/unwind.h"
#include "probes/text.h"

#include <inttypes.h>

#define RUNTIME_LIBRARY "^(lib(c|m|mvec|pthread|stdc\\+\\+|c\\+\\+(abi)?|gcc_s|atomic)[-.]|ld-|\\[vdso)"
#define SYSTEM_HEADER "^/usr/(include|lib)|/include/c\\+\\+/|/lib/(gcc|clang)/|(^|/)perfhunt\\.h$"
#define INTERPRETER                                                                                                    \
    "^(lib)?(python|pypy|ruby|perl|node|lua(jit)?|php|java|jvm|julia|R|tclsh|[bd]?a?sh|[gm]?awk)[-.\\d]*(\\.so[.\\d]*" \
    ")?$"

enum { DEEPEST_STACK = 128, MOST_LISTINGS = 16, MOST_LISTED_BYTES = 32768, MOST_NAMES_AT_ONCE = 200 };
static const double LEAST_LISTED_SHARE = 0.01, LEAST_NOTED_SHARE = 0.2;

typedef struct {
    const char *name;
    Binary *binary;        /* NULL for memory that is no readable file */
    GHashTable *locations; /* by address */
    bool is_library;
    bool is_kernel; /* it has debug information wherever that can be had */
    guint samples, unnamed, without_lines;
} Module;

/* A function that may be listed. */
typedef struct {
    Module *module;
    const Extent *extent;
    guint samples; /* in it, or in what it calls directly */
    GString *output;
} Candidate;

typedef struct {
    const Samples *samples;
    const ResolvePlan *plan;
    Profile *profile;
    GHashTable *modules;    /* by path */
    GHashTable *homes;      /* Location to its Module */
    GHashTable *candidates; /* by Extent */
    char **sources;
} Resolver;

static void module_free(Module *module)
{
    binary_free(module->binary);
    g_hash_table_unref(module->locations);
    g_free(module);
}

static void candidate_free(Candidate *candidate)
{
    g_string_free(candidate->output, TRUE);
    g_free(candidate);
}

static bool is_kernel_program(const Resolver *resolver, const char *path)
{
    return resolver->plan->kernel_program && g_str_equal(basename(path), basename(resolver->plan->kernel_program));
}

static Module *module_at(Resolver *resolver, const char *path)
{
    Module *module = g_hash_table_lookup(resolver->modules, path);
    if (module)
        return module;
    const char *name = is_kernel_program(resolver, path) ? "program" : *path ? basename(path) : "generated code";
    module = g_new(Module, 1);
    *module = (Module){.name = profile_keep(resolver->profile, name),
                       .binary = *path == '/' ? binary_open(path) : NULL,
                       .locations = g_hash_table_new(NULL, NULL),
                       .is_kernel = is_kernel_program(resolver, path),
                       .is_library = text_matches(RUNTIME_LIBRARY, name)};
    g_hash_table_insert(resolver->modules, g_strdup(path), module);
    return module;
}

static const Extent *extent_at(const Module *module, uint64_t address)
{
    return module->binary ? binary_extent(module->binary, address) : NULL;
}

static void name_frame(const Resolver *resolver, const Module *module, const Extent *extent, Frame *frame)
{
    Profile *profile = resolver->profile;
    const char *top = resolver->plan->top;
    const char *symbol = frame->function ? frame->function : extent ? extent->name : NULL;
    g_autofree char *name = symbol                 ? listing_plain_name(symbol)
                            : *module->name == '[' ? g_strdup(module->name)
                                                   : g_strdup_printf("[%s]", module->name);
    const char *file = frame->file;
    if (file && top && g_str_has_prefix(file, top) && file[strlen(top)] == '/')
        file += strlen(top) + 1;
    while (file && g_str_has_prefix(file, "./"))
        file += strlen("./");
    /* In a file with symbols, what has none is a stub that leads to a library. */
    bool is_stub = !symbol && module->binary && !module->binary->is_stripped;
    frame->function = profile_keep(profile, is_stub ? "[plt]" : name);
    frame->file = profile_keep(profile, file);
    frame->is_library = module->is_library || is_stub || (file && text_matches(SYSTEM_HEADER, file));
}

static Location *location_at(Resolver *resolver, Module *module, uint64_t address)
{
    Location *location = g_hash_table_lookup(module->locations, (gpointer)address);
    if (location)
        return location;
    location = profile_add_location(resolver->profile, module->name, address);
    if (module->binary && !module->is_library)
        binary_frames(module->binary, address, location->frames);
    if (!location->frames->len)
        g_array_append_vals(location->frames, &(Frame){0}, 1);
    for (guint i = 0; i < location->frames->len; i++)
        name_frame(resolver, module, extent_at(module, address), &g_array_index(location->frames, Frame, i));
    g_hash_table_insert(module->locations, (gpointer)address, location);
    g_hash_table_insert(resolver->homes, location, module);
    return location;
}

static bool is_kernel(const Location *location)
{
    return g_str_has_prefix(location_frame(location, 0)->function, "ph_kernel_");
}

/* The locations of a sample, innermost first, up to its kernel or main(). */
static void walk(Resolver *resolver, const Sample *sample, GPtrArray *locations)
{
    Registers registers = sample->registers;
    while (locations->len < DEEPEST_STACK) {
        /* A return address is that of the instruction after the call. */
        uint64_t pc = registers.pc - (locations->len > 0);
        const Mapping *mapping = samples_mapping(resolver->samples, sample->pid, sample->time_us, pc);
        if (!mapping)
            return;
        Module *module = module_at(resolver, mapping->path);
        uint64_t address = module->binary ? binary_address(module->binary, pc - mapping->start + mapping->offset) : 0;
        Location *location = location_at(resolver, module, address);
        /* A kernel that ends in a call has left no frame. */
        if (g_str_equal(location_frame(location, 0)->function, "__wrap_main"))
            return;
        g_ptr_array_add(locations, location);
        if (is_kernel(location) || g_str_equal(location_frame(location, 0)->function, "main") ||
            !unwind_step(module->binary, address, sample, &registers))
            return;
    }
}

/* Loading, with the libraries' constructors; the program's own; and exit(). */
static bool is_start_or_end(const GPtrArray *locations)
{
    for (guint i = 0; i < locations->len; i++)
        if (text_matches("^(exit|_dl_runtime_resolve.*|_GLOBAL__sub_I.*)$",
                         location_frame(locations->pdata[i], 0)->function))
            return true;
    return g_str_has_prefix(((Location *)locations->pdata[locations->len - 1])->module, "ld-");
}

static void add_stacks(Resolver *resolver)
{
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (guint i = 0; i < resolver->samples->all->len; i++) {
        g_autoptr(GPtrArray) locations = g_ptr_array_new();
        walk(resolver, resolver->samples->all->pdata[i], locations);
        if (!locations->len || (resolver->plan->skips_start && is_start_or_end(locations)))
            continue;
        GBytes *key = g_bytes_new(locations->pdata, locations->len * sizeof(gpointer));
        Stack *stack = g_hash_table_lookup(known, key);
        stack = stack ? stack : profile_add_stack(resolver->profile, 0);
        for (guint j = locations->len; !stack->count && j > 0; j--)
            g_ptr_array_add(stack->locations, locations->pdata[j - 1]);
        stack->count++;
        g_hash_table_insert(known, key, stack);
    }
}

static void nominate(Resolver *resolver, const Location *location, guint samples)
{
    Module *module = g_hash_table_lookup(resolver->homes, location);
    const Extent *extent = extent_at(module, location->address);
    if (!extent)
        return;
    Candidate *candidate = g_hash_table_lookup(resolver->candidates, extent);
    if (!candidate) {
        candidate = g_memdup2(&(Candidate){module, extent, 0, g_string_new(NULL)}, sizeof(Candidate));
        g_hash_table_insert(resolver->candidates, (gpointer)extent, candidate);
    }
    candidate->samples += samples;
}

/* The last two functions outside the libraries, since the loop around a short function is its caller's; and the kernel,
 * whose listing tells which samples are of its reset. */
static void weigh(Resolver *resolver, const Stack *stack)
{
    int wanted = 2;
    for (guint i = stack->locations->len; i > 0; i--) {
        const Location *location = stack->locations->pdata[i - 1];
        Module *module = g_hash_table_lookup(resolver->homes, location);
        if (module->is_library || g_str_equal(location_frame(location, 0)->function, "[plt]"))
            continue;
        if (wanted == 2) {
            module->samples += stack->count;
            module->unnamed += *location_frame(location, 0)->function == '[' ? stack->count : 0;
            module->without_lines += location_frame(location, 0)->file || module->is_kernel ? 0 : stack->count;
        }
        if (wanted-- > 0 || (i == 1 && module->is_kernel))
            nominate(resolver, location, stack->count);
    }
}

static bool on_output(const JobResult *result, void *data, GError **error G_GNUC_UNUSED)
{
    g_string_append(data, result->output);
    return true;
}

static bool disassemble(Resolver *resolver, const char *objdump, const Candidate *candidate, const Extent *extent)
{
    if (!extent)
        return false;
    g_autofree char *start = g_strdup_printf("--start-address=%#" PRIx64, extent->start),
                    *stop = g_strdup_printf("--stop-address=%#" PRIx64,
                                            MIN(extent->end, extent->start + MOST_LISTED_BYTES));
    char *argv[] = {(char *)objdump, "-d", "--no-show-raw-insn", start, stop, candidate->module->binary->path, NULL};
    jobs_add(resolver->plan->jobs, g_strdupv(argv), "/", on_output, candidate->output);
    return true;
}

static void add_listing(Resolver *resolver, const Candidate *candidate)
{
    Profile *profile = resolver->profile;
    Listing *listing = profile_add_listing(profile, candidate->module->binary->is_arm);
    listing_parse(profile, listing, candidate->output->str);
    for (guint i = 0; i < listing->instructions->len; i++) {
        Instruction *one = &g_array_index(listing->instructions, Instruction, i);
        one->location = location_at(resolver, candidate->module, one->address);
    }
    if (!listing->instructions->len) {
        profile_note(profile, "objdump could not read %s, so it has no listing.", candidate->module->name);
        g_ptr_array_remove(profile->listings, listing);
    }
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(Frame));
    const char *source = binary_frames(candidate->module->binary, candidate->extent->start, frames);
    if (source)
        text_add_once(&resolver->sources, basename(source));
}

static int most_samples_first(const void *a, const void *b)
{
    return (int)(*(Candidate *const *)b)->samples - (int)(*(Candidate *const *)a)->samples;
}

static bool add_listings(Resolver *resolver, GError **error)
{
    g_autofree char *objdump = g_find_program_in_path("objdump");
    if (!objdump) {
        profile_note(resolver->profile, "objdump is missing, so there are no listings and no findings about "
                                        "instructions; it comes with binutils.");
        return true;
    }
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    double least = LEAST_LISTED_SHARE * profile_sample_count(resolver->profile);
    GHashTableIter each;
    gpointer one;
    for (g_hash_table_iter_init(&each, resolver->candidates); g_hash_table_iter_next(&each, NULL, &one);)
        if (((Candidate *)one)->samples >= least)
            g_ptr_array_add(chosen, one);
    g_ptr_array_sort(chosen, most_samples_first);
    g_ptr_array_set_size(chosen, MIN(chosen->len, MOST_LISTINGS));
    /* Cold parts wait for a second pass, so that they come last. */
    for (int is_cold = 0; is_cold < 2; is_cold++) {
        for (guint i = 0; i < chosen->len; i++) {
            const Candidate *candidate = chosen->pdata[i];
            disassemble(resolver, objdump, candidate,
                        is_cold ? binary_cold_part(candidate->module->binary, candidate->extent) : candidate->extent);
        }
        if (!jobs_finish(resolver->plan->jobs, error))
            return false;
    }
    for (guint i = 0; i < chosen->len; i++)
        add_listing(resolver, chosen->pdata[i]);
    return true;
}

/* All of a macro's code has the line and column of its name, so the reset of PH_LOOP_RESET has those of its pause. */
static const Frame *find_reset(const Profile *profile)
{
    for (guint i = 0; i < profile->listings->len; i++)
        for (guint j = 0; j < ((Listing *)profile->listings->pdata[i])->instructions->len; j++) {
            const Instruction *one = listing_at(profile->listings->pdata[i], j);
            if (g_str_has_suffix(one->text, " ph_pause") && one->location->frames->len)
                return location_frame(one->location, one->location->frames->len - 1);
        }
    return NULL;
}

static bool is_untimed(const Stack *stack, const Frame *reset)
{
    for (guint i = 0; i < stack->locations->len; i++)
        for (guint j = 0; j < ((Location *)stack->locations->pdata[i])->frames->len; j++) {
            const Frame *frame = location_frame(stack->locations->pdata[i], j);
            if (text_matches("^ph_(batch|pause|resume)$", frame->function) ||
                (reset && reset->file && frame->file == reset->file && frame->line == reset->line &&
                 frame->column == reset->column))
                return true;
        }
    return false;
}

static void drop_untimed(Profile *profile)
{
    const Frame *reset = find_reset(profile);
    for (guint i = profile->stacks->len; i > 0; i--)
        if (is_untimed(profile->stacks->pdata[i - 1], reset))
            g_ptr_array_remove_index_fast(profile->stacks, i - 1);
}

/* Calls `visit` on each text that may end in a mangled name. */
static void visit_names(Profile *profile, void (*visit)(Profile *, const char **, GHashTable *), GHashTable *names)
{
    for (guint i = 0; i < profile->locations->len; i++)
        for (guint j = 0; j < ((Location *)profile->locations->pdata[i])->frames->len; j++)
            visit(profile, &g_array_index(((Location *)profile->locations->pdata[i])->frames, Frame, j).function,
                  names);
    for (guint i = 0; i < profile->listings->len; i++)
        for (guint j = 0; j < ((Listing *)profile->listings->pdata[i])->instructions->len; j++)
            visit(profile, &g_array_index(((Listing *)profile->listings->pdata[i])->instructions, Instruction, j).text,
                  names);
}

static const char *last_word(const char *text)
{
    return strrchr(text, ' ') ? strrchr(text, ' ') + 1 : text;
}

static void collect_name(Profile *profile G_GNUC_UNUSED, const char **text, GHashTable *names)
{
    if (g_str_has_prefix(last_word(*text), "_Z") || g_str_has_prefix(last_word(*text), "_R"))
        g_hash_table_insert(names, (gpointer)last_word(*text), NULL);
}

static void replace_name(Profile *profile, const char **text, GHashTable *names)
{
    const char *plain = g_hash_table_lookup(names, last_word(*text));
    if (!plain)
        return;
    g_autoptr(GString) whole = g_string_new_len(*text, last_word(*text) - *text);
    g_string_append(whole, plain);
    g_string_replace(whole, "(anonymous namespace)::", "", 0);
    *text = profile_keep(profile, whole->str);
}

static bool demangle(Resolver *resolver, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    visit_names(resolver->profile, collect_name, names);
    g_autofree const char **mangled = text_sorted_keys(names);
    g_autofree char *filter = g_find_program_in_path("c++filt");
    for (guint done = 0, count = g_hash_table_size(names); filter && done < count; done += MOST_NAMES_AT_ONCE) {
        g_autoptr(GStrvBuilder) command = g_strv_builder_new();
        g_autoptr(GString) output = g_string_new(NULL);
        g_strv_builder_add_many(command, filter, "--no-params", "--no-verbose", NULL);
        for (guint i = done; i < MIN(count, done + MOST_NAMES_AT_ONCE); i++)
            g_strv_builder_add(command, mangled[i]);
        jobs_add(resolver->plan->jobs, g_strv_builder_end(command), "/", on_output, output);
        if (!jobs_finish(resolver->plan->jobs, error))
            return false;
        g_auto(GStrv) lines = g_strsplit(g_strchomp(output->str), "\n", -1);
        for (guint i = 0; lines[i] && done + i < count; i++)
            g_hash_table_insert(names, (gpointer)mangled[done + i],
                                (gpointer)profile_keep(resolver->profile, lines[i]));
    }
    visit_names(resolver->profile, replace_name, names);
    return true;
}

static void note_module(gpointer path G_GNUC_UNUSED, gpointer value, gpointer data)
{
    const Module *module = value;
    Profile *profile = data;
    double least = MAX(1, LEAST_NOTED_SHARE * profile_sample_count(profile));
    if (module->samples >= least && text_matches(INTERPRETER, module->name)) {
        profile->is_interpreted = true;
        profile_note(profile,
                     "The functions are those of %s itself, not of the program that it runs; that language's own "
                     "profiler can name those.",
                     module->name);
    } else if (module->unnamed >= least && module->binary)
        profile_note(profile,
                     "[%s] is stripped of its symbols, so its functions have no names or lines; build it "
                     "without -s or strip.",
                     module->name);
    else if (module->unnamed >= least)
        profile_note(profile, "[%s] is in no file that can be read, so it has no names and no listing.", module->name);
    else if (module->without_lines >= least)
        profile_note(profile,
                     "%s has no debug information, so source lines and inlined functions are missing; build "
                     "it with -g.",
                     module->name);
}

Profile *resolve_samples(const Samples *samples, const ResolvePlan *plan, char ***sources, GError **error)
{
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(GHashTable) modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)module_free);
    g_autoptr(GHashTable) homes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) candidates = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)candidate_free);
    Resolver resolver = {samples, plan, profile, modules, homes, candidates, NULL};
    profile->method = samples->method;
    profile->waiting = samples->waiting;
    profile->system = samples->system;
    profile->flushes_subnormals = samples->flushes_subnormals;
    profile->met_subnormals = samples->met_subnormals;
    add_stacks(&resolver);
    for (guint i = 0; i < profile->stacks->len; i++)
        weigh(&resolver, profile->stacks->pdata[i]);
    g_hash_table_foreach(modules, note_module, profile);
    if (!profile->stacks->len && samples->waiting < 0.5)
        profile_note(profile,
                     "No sample could be taken: either the run is too short, or both perf events and ptrace are "
                     "forbidden here (see kernel.perf_event_paranoid).");
    bool ok = add_listings(&resolver, error) && demangle(&resolver, error);
    if (plan->kernel_program)
        drop_untimed(profile);
    *sources = resolver.sources;
    return ok ? g_steal_pointer(&profile) : NULL;
}
