#include "probes/object.h"

#include "probes/text.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int fd;
    Elf *elf;
    size_t count, names; /* of sections, and the section that names them */
    Elf_Data *symbols, *extended_indexes;
    size_t symbol_count, symbol_names;
} File;

static void file_close(File *file)
{
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(File, file_close)

static bool file_open(File *file, const char *path)
{
    elf_version(EV_CURRENT);
    file->fd = open(path, O_RDONLY | O_CLOEXEC);
    file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
    return elf_getshdrnum(file->elf, &file->count) == 0 && elf_getshdrstrndx(file->elf, &file->names) == 0 &&
           file->count;
}

typedef struct {
    GElf_Shdr header;
    const char *name;
    Elf_Data *data; /* NULL if it has no bytes */
} RawSection;

static RawSection file_section(const File *file, size_t index)
{
    RawSection section = {0};
    Elf_Scn *scn = elf_getscn(file->elf, index);
    gelf_getshdr(scn, &section.header);
    section.name = elf_strptr(file->elf, file->names, section.header.sh_name);
    section.name = section.name ? section.name : "";
    section.data = elf_getdata(scn, NULL);
    if (section.data && !section.data->d_buf)
        section.data = NULL;
    return section;
}

typedef struct {
    GElf_Sym raw;
    const char *name;
    guint section; /* 0 if it is in none */
} Symbol;

static Symbol file_symbol(const File *file, size_t index)
{
    Symbol symbol = {0};
    Elf32_Word extended = 0;
    gelf_getsymshndx(file->symbols, file->extended_indexes, index, &symbol.raw, &extended);
    symbol.name = elf_strptr(file->elf, file->symbol_names, symbol.raw.st_name);
    symbol.name = symbol.name ? symbol.name : "";
    GElf_Section plain = symbol.raw.st_shndx;
    symbol.section = plain == SHN_XINDEX ? extended : plain >= SHN_LORESERVE ? 0 : plain;
    if (symbol.section >= file->count)
        symbol.section = 0;
    return symbol;
}

/* False if the code is left for the link to generate, or its relocations are of a kind that is not read here. */
static bool find_symbols(File *file)
{
    for (size_t i = 1; i < file->count; i++) {
        RawSection section = file_section(file, i);
        if (g_str_has_prefix(section.name, ".gnu.lto_") || g_str_equal(section.name, ".llvm.lto") ||
            g_str_has_prefix(section.name, ".crel") || section.header.sh_type == SHT_REL)
            return false;
        if (section.header.sh_type == SHT_SYMTAB_SHNDX)
            file->extended_indexes = section.data;
        if (section.header.sh_type == SHT_SYMTAB && section.header.sh_entsize) {
            file->symbols = section.data;
            file->symbol_count = section.header.sh_size / section.header.sh_entsize;
            file->symbol_names = section.header.sh_link;
        }
    }
    return true;
}

static void read_symbols(const File *file, Object *object)
{
    for (size_t i = 1; i < file->symbol_count; i++) {
        Symbol symbol = file_symbol(file, i);
        int binding = GELF_ST_BIND(symbol.raw.st_info);
        Section *section = &object->sections[symbol.section];
        if (GELF_ST_TYPE(symbol.raw.st_info) == STT_FUNC && symbol.section && !section->function)
            section->function = g_string_chunk_insert_const(object->names, symbol.name);
        if (binding == STB_LOCAL || symbol.raw.st_shndx == SHN_UNDEF)
            continue;
        bool is_common = symbol.raw.st_shndx == SHN_COMMON;
        Definition definition = {symbol.section, is_common ? symbol.raw.st_size : symbol.raw.st_value,
                                 is_common || binding != STB_GLOBAL};
        g_hash_table_insert(object->definitions, g_string_chunk_insert_const(object->names, symbol.name),
                            g_memdup2(&definition, sizeof definition));
    }
}

static void refer(Section *from, Reference reference)
{
    if (!from->references)
        from->references = g_array_new(FALSE, FALSE, sizeof(Reference));
    g_array_append_val(from->references, reference);
}

/* The constants of all of a file's functions share a section, so only the one that is meant may count. */
static bool digest_constant(const File *file, const Symbol *symbol, int64_t addend, GChecksum *sum)
{
    RawSection pool = file_section(file, symbol->section);
    bool is_section = GELF_ST_TYPE(symbol->raw.st_info) == STT_SECTION;
    uint64_t start = symbol->raw.st_value + (is_section ? addend : 0), width = pool.header.sh_entsize;
    bool is_strings = pool.header.sh_flags & SHF_STRINGS;
    if (!(pool.header.sh_flags & SHF_MERGE) || !pool.data || start >= pool.data->d_size || (is_strings && width != 1))
        return false;
    const char *bytes = (const char *)pool.data->d_buf + start;
    size_t room = pool.data->d_size - start;
    digest_add_bytes(sum, bytes, is_strings ? strnlen(bytes, room) : MIN(width, room));
    digest_add_number(sum, is_section ? 0 : addend);
    return true;
}

static void read_relocations(const File *file, Elf_Data *table, Object *object, Section *section, GChecksum *sum)
{
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(table, i, &relocation); i++) {
        Symbol symbol = file_symbol(file, GELF_R_SYM(relocation.r_info));
        bool is_local = GELF_ST_BIND(symbol.raw.st_info) == STB_LOCAL;
        digest_add_number(sum, relocation.r_offset);
        digest_add_number(sum, GELF_R_TYPE(relocation.r_info));
        if (is_local && digest_constant(file, &symbol, relocation.r_addend, sum))
            continue;
        digest_add_number(sum, relocation.r_addend + (is_local ? symbol.raw.st_value : 0));
        refer(section,
              (Reference){is_local ? NULL : g_string_chunk_insert_const(object->names, symbol.name), symbol.section});
    }
}

/* Nothing in a function refers to its exception table; its unwind record names the one and then the other. */
static void link_exception_tables(const File *file, Elf_Data *table, Object *object)
{
    GElf_Rela relocation;
    guint function = 0;
    for (int i = 0; gelf_getrela(table, i, &relocation); i++) {
        guint target = file_symbol(file, GELF_R_SYM(relocation.r_info)).section;
        RawSection section = file_section(file, target);
        if (section.header.sh_flags & SHF_EXECINSTR)
            function = target;
        else if (function && g_str_has_prefix(section.name, ".gcc_except_table"))
            refer(&object->sections[function], (Reference){NULL, target});
    }
}

static bool is_root(const RawSection *section)
{
    /* A name without the dot can be walked from __start_NAME. */
    return section->header.sh_flags & SHF_GNU_RETAIN ||
           text_matches("^([^.]|\\.((pre)?init|fini)(_array|$)|\\.[cd]tors)", section->name);
}

static void read_sections(const File *file, Object *object)
{
    g_autofree Elf_Data **relocations = g_new0(Elf_Data *, file->count);
    for (size_t i = 1; i < file->count; i++) {
        RawSection raw = file_section(file, i);
        if (raw.header.sh_type == SHT_RELA && raw.header.sh_info < file->count)
            relocations[raw.header.sh_info] = raw.data;
    }
    uint64_t code_size = 0;
    for (size_t i = 1; i < file->count; i++) {
        RawSection raw = file_section(file, i);
        Section *section = &object->sections[i];
        if (!(raw.header.sh_flags & SHF_ALLOC))
            continue;
        if (g_str_equal(raw.name, ".eh_frame")) {
            link_exception_tables(file, relocations[i], object);
            continue;
        }
        GChecksum *sum = digest_start();
        digest_add_number(sum, raw.header.sh_flags & ~(uint64_t)SHF_GROUP);
        digest_add_number(sum, raw.header.sh_addralign);
        digest_add_number(sum, raw.header.sh_size);
        if (raw.data)
            digest_add_bytes(sum, raw.data->d_buf, raw.data->d_size);
        /* The name of a list of constructors holds its priority. */
        section->is_root = is_root(&raw);
        digest_add(sum, section->is_root ? raw.name : "");
        read_relocations(file, relocations[i], object, section, sum);
        section->digest = digest_end(sum);
        if (raw.header.sh_flags & SHF_EXECINSTR) {
            uint64_t alignment = MAX(raw.header.sh_addralign, 1);
            section->offset = (code_size + alignment - 1) / alignment * alignment;
            section->code_bytes = raw.header.sh_size;
            code_size = section->offset + raw.header.sh_size;
        }
    }
}

Object *object_read(const char *path)
{
    g_auto(File) file = {0};
    if (!file_open(&file, path) || !find_symbols(&file))
        return NULL;
    Object *object = g_new(Object, 1);
    *object = (Object){
        .sections = g_new0(Section, file.count),
        .section_count = file.count,
        .definitions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .names = g_string_chunk_new(1024),
    };
    read_symbols(&file, object);
    read_sections(&file, object);
    return object;
}

void object_free(Object *object)
{
    for (guint i = 0; i < object->section_count; i++)
        g_clear_pointer(&object->sections[i].references, g_array_unref);
    g_free(object->sections);
    g_hash_table_unref(object->definitions);
    g_string_chunk_free(object->names);
    g_free(object);
}

bool object_digest_loaded(const char *path, Digest *digest)
{
    g_auto(File) file = {0};
    if (!file_open(&file, path))
        return false;
    GChecksum *sum = digest_start();
    for (size_t i = 1; i < file.count; i++) {
        RawSection section = file_section(&file, i);
        if (!(section.header.sh_flags & SHF_ALLOC) || section.header.sh_type == SHT_NOTE)
            continue;
        digest_add_number(sum, section.header.sh_size);
        if (section.data)
            digest_add_bytes(sum, section.data->d_buf, section.data->d_size);
    }
    *digest = digest_end(sum);
    return true;
}

uint64_t object_code_bytes(const char *path)
{
    g_auto(File) file = {0};
    uint64_t bytes = 0;
    for (size_t i = 1, count = file_open(&file, path) ? file.count : 0; i < count; i++) {
        GElf_Shdr header = file_section(&file, i).header;
        bytes += header.sh_flags & SHF_EXECINSTR ? header.sh_size : 0;
    }
    return bytes;
}

bool object_is_whole(const char *path)
{
    g_auto(File) file = {0};
    struct stat status;
    GElf_Ehdr header;
    file_open(&file, path);
    if (fstat(file.fd, &status) < 0 || status.st_size < (off_t)sizeof header)
        return false;
    /* The table of sections comes last. */
    return !gelf_getehdr(file.elf, &header) ||
           header.e_shoff + (uint64_t)MAX(header.e_shnum, 1) * header.e_shentsize <= (uint64_t)status.st_size;
}
