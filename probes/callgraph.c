#include "probes/callgraph.h"

#include "probes/text.h"

/* Functions that share a name are one. */
typedef struct {
    GChecksum *sum;
    GPtrArray *callees; /* names */
    uint64_t address;
} Function;

struct CallGraph {
    GHashTable *functions;
    GPtrArray *roots, *exports; /* names */
    GChecksum *data;
    bool has_executable, looks_up_names, is_opaque;
};

static void function_free(Function *function)
{
    g_checksum_free(function->sum);
    g_ptr_array_unref(function->callees);
    g_free(function);
}

CallGraph *callgraph_new(void)
{
    CallGraph *graph = g_new(CallGraph, 1);
    *graph =
        (CallGraph){.functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)function_free),
                    .roots = g_ptr_array_new_with_free_func(g_free),
                    .exports = g_ptr_array_new_with_free_func(g_free),
                    .data = digest_start()};
    return graph;
}

void callgraph_free(CallGraph *graph)
{
    g_hash_table_unref(graph->functions);
    g_ptr_array_unref(graph->roots);
    g_ptr_array_unref(graph->exports);
    g_checksum_free(graph->data);
    g_free(graph);
}

static Function *function_named(CallGraph *graph, const char *name)
{
    Function *function = g_hash_table_lookup(graph->functions, name);
    if (!function) {
        function = g_memdup2(&(Function){digest_start(), g_ptr_array_new_with_free_func(g_free), 0}, sizeof *function);
        g_hash_table_insert(graph->functions, g_strdup(name), function);
    }
    return function;
}

/* One program while it is read. */
typedef struct {
    CallGraph *graph;
    const Image *image;
    GTree *starts; /* the addresses at which something starts, to their ImageSymbol or NULL */
} Program;

static int compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static const ImageData *data_at(const Image *image, uint64_t address)
{
    for (guint i = 0; i < image->data->len; i++) {
        const ImageData *data = &g_array_index(image->data, ImageData, i);
        if (address >= data->address && address < data->address + data->size)
            return data;
    }
    return NULL;
}

/* A constant has no name or size. It ends where the next thing starts, or later if it is a string with a shared tail.
 */
static void digest_constant(const Program *program, const ImageData *data, uint64_t address, GChecksum *sum)
{
    GTreeNode *next = g_tree_upper_bound(program->starts, GSIZE_TO_POINTER(address));
    const char *bytes = (const char *)data->bytes + (address - data->address);
    size_t room = data->address + data->size - address;
    size_t size = MAX(next ? MIN(GPOINTER_TO_SIZE(g_tree_node_key(next)) - address, room) : room, strnlen(bytes, room));
    while (size && !bytes[size - 1])
        size--;
    digest_add_bytes(sum, bytes, size);
}

/* "1139 <sort+0x10>" at the end of an instruction: returns the name, and sets the address and where that is written. */
static const char *find_target(const char *line, uint64_t *address, const char **start)
{
    const char *mark = strstr(line, " <");
    if (!mark)
        return NULL;
    for (*start = mark; *start > line && g_ascii_isxdigit((*start)[-1]);)
        --*start;
    *address = g_ascii_strtoull(*start, NULL, 16);
    return mark + 2;
}

static void add_instruction(const Program *program, Function *function, const char *text)
{
    uint64_t address;
    const char *start, *name = find_target(text, &address, &start), *rip = strstr(text, "(%rip)");
    if (!name) {
        digest_add(function->sum, text);
        return;
    }
    const char *distance = rip ? rip : start;
    while (rip && distance > text && (g_ascii_isxdigit(distance[-1]) || strchr("x-", distance[-1])))
        distance--;
    digest_add_bytes(function->sum, text, distance - text);
    if (rip)
        digest_add_bytes(function->sum, rip, strcspn(rip, " "));
    const ImageData *data = data_at(program->image, address);
    if (data && !g_tree_lookup(program->starts, GSIZE_TO_POINTER(address)))
        digest_constant(program, data, address, function->sum);
    else
        digest_add(function->sum, name);
    g_ptr_array_add(function->callees, g_strndup(name, strcspn(name, "+-@>")));
}

static bool is_padding(const char *text)
{
    return text_matches("^((data16|cs) )*(nop|int3|xchg +%ax,%ax)", text);
}

static void read_code(const Program *program, GPtrArray *lines)
{
    Function *function = NULL;
    const char *last = "";
    for (guint i = 0; i < lines->len; i++) {
        const char *line = lines->pdata[i], *text = strchr(line, '\t'), *label = strstr(line, " <");
        if (text && function && text > line && !is_padding(text + 1))
            add_instruction(program, function, last = text + 1);
        if (text || !label || !g_str_has_suffix(label, ">:"))
            continue;
        g_autofree char *name = g_strndup(label + 2, strlen(label) - 4);
        /* Assembly may run on past a label. */
        if (function && !text_matches("^(\\w+ )?(ret|jmp|call|hlt|ud2|b\\s|bl\\s|br\\s)", last))
            g_ptr_array_add(function->callees, g_strdup(name));
        function = function_named(program->graph, name);
        function->address += g_ascii_strtoull(line, NULL, 16);
    }
}

/* Every variable counts, since code can reach one from an address that lies beside it. */
static void read_symbols(const Program *program)
{
    for (guint i = 0; i < program->image->symbols->len; i++) {
        const ImageSymbol *symbol = &g_array_index(program->image->symbols, ImageSymbol, i);
        const ImageSymbol *alias = g_tree_lookup(program->starts, GSIZE_TO_POINTER(symbol->address));
        const ImageData *data = data_at(program->image, symbol->address);
        g_tree_insert(program->starts, GSIZE_TO_POINTER(symbol->address), (gpointer)symbol);
        if (symbol->is_function && alias) {
            g_ptr_array_add(function_named(program->graph, alias->name)->callees, g_strdup(symbol->name));
            g_ptr_array_add(function_named(program->graph, symbol->name)->callees, g_strdup(alias->name));
        }
        if (symbol->is_function || !symbol->size)
            continue;
        digest_add(program->graph->data, symbol->name);
        digest_add_number(program->graph->data, (int64_t)symbol->size);
        if (data)
            digest_add_bytes(program->graph->data, data->bytes + (symbol->address - data->address),
                             MIN(symbol->size, data->address + data->size - symbol->address));
    }
}

static void note_start(const Program *program, uint64_t address)
{
    if (!g_tree_lookup_node(program->starts, GSIZE_TO_POINTER(address)))
        g_tree_insert(program->starts, GSIZE_TO_POINTER(address), NULL);
}

static void read_roots(const Program *program)
{
    const Image *image = program->image;
    CallGraph *graph = program->graph;
    for (guint i = 0; i < image->pointers->len; i++) {
        uint64_t address = g_array_index(image->pointers, uint64_t, i);
        const ImageSymbol *symbol = g_tree_lookup(program->starts, GSIZE_TO_POINTER(address));
        const ImageData *data = data_at(image, address);
        digest_add(graph->data, symbol ? symbol->name : "");
        if (symbol)
            g_ptr_array_add(graph->roots, g_strdup(symbol->name));
        else if (data)
            digest_constant(program, data, address, graph->data);
    }
    for (guint i = 0; i < image->imports->len; i++) {
        digest_add(graph->data, image->imports->pdata[i]);
        g_ptr_array_add(graph->roots, g_strdup(image->imports->pdata[i]));
    }
    /* What an executable exports overrides the libraries' own, as a malloc() of its own does. */
    for (guint i = 0; i < image->exports->len; i++)
        g_ptr_array_add(image->is_executable ? graph->roots : graph->exports, g_strdup(image->exports->pdata[i]));
}

void callgraph_add(CallGraph *graph, const Image *image, const char *listing)
{
    g_autoptr(GTree) starts = g_tree_new(compare_addresses);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autofree char *text = g_strdup(listing);
    Program program = {graph, image, starts};
    read_symbols(&program);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        uint64_t address;
        const char *start;
        g_ptr_array_add(lines, line);
        if (find_target(line, &address, &start) && data_at(image, address))
            note_start(&program, address);
    }
    for (guint i = 0; i < image->pointers->len; i++)
        note_start(&program, g_array_index(image->pointers, uint64_t, i));
    read_code(&program, lines);
    read_roots(&program);
    graph->has_executable |= image->is_executable;
    graph->looks_up_names |= g_hash_table_contains(image->globals, "dlsym");
    graph->is_opaque |= !image->is_relative || !image->sources->len || !*listing;
}

static GHashTable *find_reached(CallGraph *graph)
{
    GHashTable *reached = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_autofree const char **all = text_sorted_keys(graph->functions);
    for (const char *const *name = graph->is_opaque ? all : (const char *[]){"_start", "main", NULL}; *name; name++)
        g_ptr_array_add(stack, (gpointer)*name);
    g_ptr_array_extend(stack, graph->roots, NULL, NULL);
    if (!graph->has_executable || graph->looks_up_names)
        g_ptr_array_extend(stack, graph->exports, NULL, NULL);
    while (stack->len) {
        const char *name = g_ptr_array_steal_index(stack, stack->len - 1);
        const Function *function = g_hash_table_lookup(graph->functions, name);
        if (!function || g_hash_table_contains(reached, name))
            continue;
        g_hash_table_insert(reached, g_strdup(name), g_strdup(digest_end(g_checksum_copy(function->sum)).hex));
        g_ptr_array_extend(stack, function->callees, NULL, NULL);
    }
    return reached;
}

Reached callgraph_walk(CallGraph *graph)
{
    GHashTable *functions = find_reached(graph);
    GChecksum *code = g_checksum_copy(graph->data), *placement = digest_start();
    g_autofree const char **names = text_sorted_keys(functions);
    for (const char **name = names; *name; name++) {
        digest_add(code, *name);
        digest_add(code, g_hash_table_lookup(functions, *name));
        digest_add_number(placement, (int64_t)function_named(graph, *name)->address);
    }
    Reached reached = {functions, digest_end(code), digest_end(placement)};
    if (graph->is_opaque || !*names)
        reached.code = (Digest){""};
    return reached;
}
