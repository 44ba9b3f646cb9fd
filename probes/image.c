#include "probes/image.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

ImageKind image_kind(const char *path)
{
    Elf64_Ehdr header = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t size = fd < 0 ? 0 : read(fd, &header, sizeof header);
    if (fd >= 0)
        close(fd);
    if (size <= 0)
        return IMAGE_NONE;
    if (!memcmp(header.e_ident, "!<arch>\n", 8) || !memcmp(header.e_ident, "!<thin>\n", 8))
        return IMAGE_ARCHIVE;
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return IMAGE_NONE;
    return header.e_type == ET_REL ? IMAGE_OBJECT : IMAGE_LINKED;
}

static char *name_at(Image *image, Elf *elf, size_t table, size_t offset)
{
    const char *name = elf_strptr(elf, table, offset);
    g_autofree char *unversioned = name ? g_strndup(name, strcspn(name, "@")) : g_strdup("");
    return g_string_chunk_insert_const(image->names, unversioned);
}

static void read_symbols(Image *image, Elf *elf, const GElf_Shdr *header, Elf_Data *table)
{
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(table, i, &symbol); i++) {
        char *name = name_at(image, elf, header->sh_link, symbol.st_name);
        int type = GELF_ST_TYPE(symbol.st_info);
        bool is_defined = symbol.st_shndx != SHN_UNDEF;
        if (GELF_ST_BIND(symbol.st_info) != STB_LOCAL)
            g_hash_table_add(image->globals, name);
        if (!is_defined)
            g_ptr_array_add(image->needs, name);
        if (header->sh_type == SHT_DYNSYM && is_defined)
            g_ptr_array_add(image->exports, name);
        else if (type == STT_FILE && *name)
            g_ptr_array_add(image->sources, basename(name));
        else if (is_defined && (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT))
            g_array_append_vals(image->symbols,
                                &(ImageSymbol){symbol.st_value, symbol.st_size, name, type != STT_OBJECT}, 1);
    }
}

static void zero_pointer(const Image *image, uint64_t address)
{
    for (guint i = 0; i < image->data->len; i++) {
        const ImageData *data = &g_array_index(image->data, ImageData, i);
        if (address >= data->address && address + sizeof address <= data->address + data->size)
            memset(data->bytes + (address - data->address), 0, sizeof address);
    }
}

static void read_pointers(Image *image, Elf *elf, const GElf_Shdr *header, Elf_Data *table)
{
    Elf_Scn *section = elf_getscn(elf, header->sh_link);
    GElf_Shdr symbols = {0};
    gelf_getshdr(section, &symbols);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(table, i, &relocation); i++) {
        GElf_Sym symbol = {0};
        int index = (int)GELF_R_SYM(relocation.r_info);
        zero_pointer(image, relocation.r_offset);
        if (!index)
            g_array_append_vals(image->pointers, (uint64_t[]){relocation.r_addend}, 1);
        else if (GELF_R_TYPE(relocation.r_info) != R_X86_64_JUMP_SLOT &&
                 gelf_getsym(elf_getdata(section, NULL), index, &symbol))
            g_ptr_array_add(image->imports, name_at(image, elf, symbols.sh_link, symbol.st_name));
    }
}

static void read_needs(Image *image, Elf *elf, const GElf_Shdr *header, Elf_Data *table)
{
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(table, i, &entry); i++) {
        if (entry.d_tag == DT_NEEDED || entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
            g_ptr_array_add(image->imports, name_at(image, elf, header->sh_link, entry.d_un.d_val));
        image->is_executable |= entry.d_tag == DT_DEBUG;
        image->is_relative &= entry.d_tag != DT_RELR;
    }
}

static void read_section(Image *image, Elf *elf, const GElf_Shdr *header, const char *name, Elf_Data *content)
{
    bool is_data = header->sh_type == SHT_PROGBITS && header->sh_flags & SHF_ALLOC &&
                   !(header->sh_flags & SHF_EXECINSTR) && !g_str_has_prefix(name, ".got");
    if (header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM)
        read_symbols(image, elf, header, content);
    else if (header->sh_type == SHT_DYNAMIC)
        read_needs(image, elf, header, content);
    else if (is_data && header->sh_addr)
        g_array_append_vals(
            image->data, &(ImageData){header->sh_addr, content->d_size, g_memdup2(content->d_buf, content->d_size)}, 1);
    /* The first values of threads' variables are reached by no address. */
    image->is_relative &= !g_str_equal(name, ".tdata");
}

static void read_sections(Image *image, Elf *elf)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (int is_for_pointers = 0; is_for_pointers < 2; is_for_pointers++)
        for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
            GElf_Shdr header;
            Elf_Data *content = elf_getdata(section, NULL);
            if (!gelf_getshdr(section, &header) || !content || !content->d_buf || !content->d_size)
                continue;
            if (!is_for_pointers)
                read_section(image, elf, &header, name_at(image, elf, names, header.sh_name), content);
            else if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
                read_pointers(image, elf, &header, content);
        }
}

static int by_address(const void *a, const void *b)
{
    const ImageSymbol *x = a, *y = b;
    return x->address != y->address ? (x->address > y->address) - (x->address < y->address) : strcmp(x->name, y->name);
}

static void read_members(Image *image, int fd, Elf *archive)
{
    Elf_Cmd next = ELF_C_READ_MMAP;
    image->is_legible = true;
    for (Elf *member; (member = elf_begin(fd, next, archive)); elf_end(member)) {
        read_sections(image, member);
        const Elf_Arhdr *header = elf_getarhdr(member);
        /* The names of the archive's own tables start with a slash. */
        image->is_legible &= elf_kind(member) == ELF_K_ELF || (header && *header->ar_name == '/');
        next = elf_next(member);
    }
    image->is_legible &= !g_hash_table_contains(image->globals, "__gnu_lto_slim");
}

Image *image_read(const char *path)
{
    Image *image = g_new(Image, 1);
    *image = (Image){.sources = g_ptr_array_new(),
                     .globals = g_hash_table_new(g_str_hash, g_str_equal),
                     .exports = g_ptr_array_new(),
                     .symbols = g_array_new(FALSE, FALSE, sizeof(ImageSymbol)),
                     .data = g_array_new(FALSE, FALSE, sizeof(ImageData)),
                     .pointers = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                     .imports = g_ptr_array_new(),
                     .needs = g_ptr_array_new(),
                     .names = g_string_chunk_new(4096)};
    elf_version(EV_CURRENT);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    if (elf_kind(elf) == ELF_K_AR)
        read_members(image, fd, elf);
    else if (gelf_getehdr(elf, &header)) {
        image->is_executable = header.e_type == ET_EXEC;
        image->is_relative = header.e_type == ET_DYN && header.e_machine == EM_X86_64;
        read_sections(image, elf);
    }
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    g_array_sort(image->symbols, by_address);
    return image;
}

void image_free(Image *image)
{
    for (guint i = 0; i < image->data->len; i++)
        g_free(g_array_index(image->data, ImageData, i).bytes);
    g_ptr_array_unref(image->sources);
    g_hash_table_unref(image->globals);
    g_ptr_array_unref(image->exports);
    g_array_unref(image->symbols);
    g_array_unref(image->data);
    g_array_unref(image->pointers);
    g_ptr_array_unref(image->imports);
    g_ptr_array_unref(image->needs);
    g_string_chunk_free(image->names);
    g_free(image);
}
