#include "core/build/link.h"

extern const char embedded_runtime_c[];

enum { LINE_BYTES = 64, GAP_BYTES = 5 * LINE_BYTES, MOST_GAPS = 12 };
#define NO_EXECUTABLE_STACK ".section .note.GNU-stack,\"\",%progbits\n"

/* The flags under test have no say in these. */
static Artifact *ask_support(Workshop *workshop, const Toolchain *toolchain, const char *text, bool is_c,
                             GError **error)
{
    Digest key = digest_of("support", toolchain->compiler.hex, workshop->header_folder, text, NULL);
    Artifact *artifact = artifact_find(workshop, &key);
    if (artifact)
        return artifact;
    g_autofree char *source = cache_scratch_path(workshop->cache, is_c ? ".c" : ".s");
    if (!g_file_set_contents_full(source, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error))
        return NULL;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, toolchain->driver, "-c", is_c ? "-xc" : "-xassembler", source, NULL);
    if (is_c)
        g_strv_builder_add_many(command, "-O1", "-fPIE", "-std=gnu11", "-I", workshop->header_folder, NULL);
    return artifact_make(workshop, &key, command, workshop->cache->scratch);
}

/* "R" keeps a section that nothing refers to. */
static char *padding_source(int bytes)
{
    static const char *const SECTIONS[] = {".text.padding,\"axR\",%progbits", ".text.hot.padding,\"axR\",%progbits",
                                           ".rodata.padding,\"aR\",%progbits", ".data.padding,\"awR\",%progbits",
                                           ".bss.padding,\"awR\",%nobits"};
    GString *text = g_string_new(NO_EXECUTABLE_STACK);
    for (size_t i = 0; i < G_N_ELEMENTS(SECTIONS); i++)
        g_string_append_printf(text, ".section %s\n.balign %d\n.zero %d\n", SECTIONS[i], LINE_BYTES, bytes);
    return g_string_free(text, FALSE);
}

/* The runtime's `ph_table`. Only the kernels that it names survive the link. */
static char *table_source(char *const *kernels)
{
    GString *text =
        g_string_new(NO_EXECUTABLE_STACK ".section .data.rel.ro,\"aw\"\n.balign 8\n.globl ph_table\nph_table:\n");
    for (guint i = 0; kernels[i]; i++)
        g_string_append_printf(text, ".quad .Lname%u, \"ph_kernel_%s\"\n", i, kernels[i]);
    g_string_append(text, ".quad 0, 0\n");
    for (guint i = 0; kernels[i]; i++)
        g_string_append_printf(text, ".Lname%u: .asciz \"%s\"\n", i, kernels[i]);
    return g_string_free(text, FALSE);
}

bool link_ask_support(Workshop *workshop, Link *link, const Toolchain *toolchain, char *const *kernels, GError **error)
{
    for (int i = SUPPORT_COUNT - 1; i >= 0; i--) {
        g_autofree char *text = i == SUPPORT_TABLE     ? table_source(kernels)
                                : i == SUPPORT_RUNTIME ? g_strdup(embedded_runtime_c)
                                : i == SUPPORT_GAP     ? padding_source(GAP_BYTES)
                                                       : padding_source(LINE_BYTES + i * LINE_BYTES / LAYOUT_OFFSETS);
        link->support[i] = ask_support(workshop, toolchain, text, i == SUPPORT_RUNTIME, error);
        if (!link->support[i])
            return false;
    }
    return true;
}

/* The gaps follow from the layout's number alone, so that links can be cached and both sides get the same. */
static char **list_objects(const Link *link, int layout)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(layout);
    g_strv_builder_add_many(paths, link->support[SUPPORT_RUNTIME]->path, link->support[SUPPORT_TABLE]->path, NULL);
    for (guint i = 0; i < link->units->len; i++) {
        int most_gaps = i < 4 ? MOST_GAPS : 1;
        for (int gaps = layout < 0 ? 0 : g_rand_int_range(random, 0, most_gaps + 1); gaps > 0; gaps--)
            g_strv_builder_add(paths, link->support[SUPPORT_GAP]->path);
        if (layout >= 0)
            g_strv_builder_add(paths, link->support[layout % LAYOUT_OFFSETS]->path);
        g_strv_builder_add(paths, ((Unit *)link->units->pdata[i])->object->path);
    }
    return g_strv_builder_end(paths);
}

Artifact *link_ask(Workshop *workshop, const Link *link, int layout, GError **error)
{
    const Toolchain *toolchain = link->toolchain;
    bool needs_tree = toolchain->links_files || toolchain->reads_files;
    g_auto(GStrv) objects = list_objects(link, layout);
    GChecksum *sum = digest_start();
    digest_add_all(sum, (char *[]){"link", (char *)toolchain->id.hex, (char *)toolchain->link.hex,
                                   needs_tree ? workshop->nonce.hex : NULL, link->tree->name.hex, NULL});
    digest_add_all(sum, objects);
    Digest key = digest_end(sum);
    Artifact *artifact = artifact_find(workshop, &key);
    if (artifact)
        return artifact;

    g_autofree char *folder =
        needs_tree ? tree_folder(workshop, link->tree, false, error) : g_strdup(workshop->cache->scratch);
    g_autoptr(GStrvBuilder) command = toolchain_command(toolchain);
    g_strv_builder_add(command, "-Wl,--wrap=main");
    /* Functions that are kept though unreachable may call into sources that were never compiled. The loader would
     * refuse a position-independent program with such calls. */
    if (layout < 0)
        g_strv_builder_add_many(command, "-Wl,--unresolved-symbols=ignore-all", "-no-pie", NULL);
    else
        g_strv_builder_add(command, "-Wl,--gc-sections");
    g_strv_builder_addv(command, (const char **)objects);
    if (link->tree->libraries)
        g_strv_builder_addv(command, (const char **)link->tree->libraries);
    g_strv_builder_addv(command, (const char **)toolchain->libs);
    return folder ? artifact_make(workshop, &key, command, folder) : NULL;
}
