#include "probes/profile/binary.h"

#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

/* The debug information of one function. */
typedef struct {
    bool is_found;
    Dwarf_Addr address;
    Dwarf_Die unit, function;
} Scope;

/* Of several names for one address, the plainest comes last: malloc, not __libc_malloc. */
static int by_start(const void *a, const void *b)
{
    const Extent *x = a, *y = b;
    if (x->start != y->start)
        return x->start < y->start ? -1 : 1;
    return (int)strlen(y->name) - (int)strlen(x->name);
}

static void read_symbols(Binary *binary, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(binary->elf, header->sh_link, symbol.st_name);
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF && symbol.st_size && name)
            g_array_append_vals(binary->named, &(Extent){symbol.st_value, symbol.st_value + symbol.st_size, name}, 1);
    }
}

/* The index of the unwinding tables says where each function starts, even in a stripped file. */
static void read_starts(Binary *binary, Elf_Scn *section, const GElf_Shdr *header)
{
    static const uint8_t USUAL[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const size_t HEAD_BYTES = 12, ROW_BYTES = 8, LAST_FUNCTION_BYTES = 4096;
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (!data || !data->d_buf || data->d_size < HEAD_BYTES || memcmp(data->d_buf, USUAL, sizeof USUAL) != 0)
        return;
    for (size_t at = HEAD_BYTES; at + ROW_BYTES <= data->d_size; at += ROW_BYTES) {
        int32_t distance;
        memcpy(&distance, (const char *)data->d_buf + at, sizeof distance);
        uint64_t start = header->sh_addr + distance;
        if (binary->unnamed->len)
            g_array_index(binary->unnamed, Extent, binary->unnamed->len - 1).end = start;
        g_array_append_vals(binary->unnamed, &(Extent){start, start + LAST_FUNCTION_BYTES, NULL}, 1);
    }
}

static void read_sections(Binary *binary)
{
    size_t names = 0;
    elf_getshdrstrndx(binary->elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section)) && gelf_getshdr(section, &header);) {
        binary->is_stripped &= header.sh_type != SHT_SYMTAB;
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            read_symbols(binary, section, &header);
        else if (!g_strcmp0(elf_strptr(binary->elf, names, header.sh_name), ".eh_frame_hdr"))
            read_starts(binary, section, &header);
    }
    g_array_sort(binary->named, by_start);
}

Binary *binary_open(const char *path)
{
    elf_version(EV_CURRENT);
    Binary *binary = g_new(Binary, 1);
    *binary = (Binary){.path = g_strdup(path),
                       .is_stripped = true,
                       .fd = open(path, O_RDONLY | O_CLOEXEC),
                       .named = g_array_new(FALSE, FALSE, sizeof(Extent)),
                       .unnamed = g_array_new(FALSE, FALSE, sizeof(Extent)),
                       .scopes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       .paths = g_string_chunk_new(1024)};
    binary->elf = binary->fd < 0 ? NULL : elf_begin(binary->fd, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    if (!gelf_getehdr(binary->elf, &header)) {
        binary_free(binary);
        return NULL;
    }
    binary->is_arm = header.e_machine == EM_AARCH64;
    binary->unwinding = dwarf_getcfi_elf(binary->elf);
    read_sections(binary);
    return binary;
}

void binary_free(Binary *binary)
{
    if (!binary)
        return;
    dwarf_cfi_end(binary->unwinding);
    dwarf_end(binary->dwarf);
    elf_end(binary->elf);
    if (binary->fd >= 0)
        close(binary->fd);
    g_array_unref(binary->named);
    g_array_unref(binary->unnamed);
    g_hash_table_unref(binary->scopes);
    g_string_chunk_free(binary->paths);
    g_free(binary->path);
    g_free(binary);
}

uint64_t binary_address(const Binary *binary, uint64_t offset)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && offset >= segment.p_offset && offset - segment.p_offset < segment.p_filesz)
            return offset - segment.p_offset + segment.p_vaddr;
    return offset;
}

static const Extent *find_extent(const GArray *extents, uint64_t address)
{
    guint low = 0, high = extents->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(extents, Extent, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < g_array_index(extents, Extent, low - 1).end ? &g_array_index(extents, Extent, low - 1)
                                                                        : NULL;
}

const Extent *binary_extent(const Binary *binary, uint64_t address)
{
    const Extent *named = find_extent(binary->named, address);
    return named ? named : find_extent(binary->unnamed, address);
}

const Extent *binary_cold_part(const Binary *binary, const Extent *extent)
{
    g_autofree char *name = g_strconcat(extent->name ? extent->name : "", ".cold", NULL);
    for (guint i = 0; i < binary->named->len; i++)
        if (g_str_equal(g_array_index(binary->named, Extent, i).name, name))
            return &g_array_index(binary->named, Extent, i);
    return NULL;
}

static int check_function(Dwarf_Die *function, void *data)
{
    Scope *scope = data;
    scope->is_found = dwarf_haspc(function, scope->address) > 0;
    scope->function = *function;
    return scope->is_found ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* The units are walked because clang writes no index of their addresses. */
static Scope *scope_of(Binary *binary, const Extent *extent)
{
    Scope *scope = g_hash_table_lookup(binary->scopes, extent);
    if (scope)
        return scope;
    scope = g_new0(Scope, 1);
    scope->address = extent->start;
    g_hash_table_insert(binary->scopes, (gpointer)extent, scope);
    for (Dwarf_CU *unit = NULL;
         !scope->is_found && dwarf_get_units(binary->dwarf, unit, &unit, NULL, NULL, &scope->unit, NULL) == 0;)
        if (dwarf_haspc(&scope->unit, scope->address) > 0)
            dwarf_getfuncs(&scope->unit, check_function, scope, 0);
    return scope;
}

static Frame frame_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return (Frame){.function = name ? name : dwarf_diename(function)};
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static void add_inlined(Dwarf_Die *parent, uint64_t address, Dwarf_Files *files, GArray *frames)
{
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, address) <= 0)
            continue;
        if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
            Frame *caller = &g_array_index(frames, Frame, frames->len - 1);
            caller->file = dwarf_filesrc(files, number_of(&child, DW_AT_call_file), NULL, NULL);
            caller->line = (int)number_of(&child, DW_AT_call_line);
            caller->column = (int)number_of(&child, DW_AT_call_column);
            g_array_append_vals(frames, (Frame[]){frame_of(&child)}, 1);
        }
        add_inlined(&child, address, files, frames);
        return;
    }
}

/* A build may start its compilers in any folder. */
static void complete_paths(Binary *binary, Dwarf_Die *unit, GArray *frames)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    for (guint i = 0; folder && g_path_is_absolute(folder) && i < frames->len; i++) {
        Frame *frame = &g_array_index(frames, Frame, i);
        g_autofree char *path = frame->file ? g_canonicalize_filename(frame->file, folder) : NULL;
        frame->file = path ? g_string_chunk_insert_const(binary->paths, path) : NULL;
    }
}

const char *binary_frames(Binary *binary, uint64_t address, GArray *frames)
{
    if (!binary->is_dwarf_read)
        binary->dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
    binary->is_dwarf_read = true;
    const Extent *extent = binary_extent(binary, address);
    Scope *scope = binary->dwarf && extent ? scope_of(binary, extent) : NULL;
    if (!scope || !scope->is_found)
        return NULL;
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(&scope->unit, &files, NULL);
    g_array_append_vals(frames, (Frame[]){frame_of(&scope->function)}, 1);
    add_inlined(&scope->function, address, files, frames);
    Frame *innermost = &g_array_index(frames, Frame, frames->len - 1);
    Dwarf_Line *line = dwarf_getsrc_die(&scope->unit, address);
    innermost->file = dwarf_linesrc(line, NULL, NULL);
    dwarf_lineno(line, &innermost->line);
    dwarf_linecol(line, &innermost->column);
    complete_paths(binary, &scope->unit, frames);
    return dwarf_diename(&scope->unit);
}
