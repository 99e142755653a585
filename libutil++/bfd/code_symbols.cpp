#include "libutil++/bfd/code_symbols.h"

#include "libutil++/arch/architecture.h"
#include "libutil++/base/error.h"
#include "libutil++/debug/libelf_access.h"

namespace op {
namespace {

/// In the file's order, without the null entry at index 0.
std::vector<asymbol*> read_bfd_symbols(bfd* file, symbol_table_kind kind)
{
    const bool is_dynamic = kind == symbol_table_kind::dynsym;
    const long bytes_needed =
        is_dynamic ? bfd_get_dynamic_symtab_upper_bound(file) : bfd_get_symtab_upper_bound(file);
    if (bytes_needed <= 0)
        return {};
    std::vector<asymbol*> symbols(static_cast<size_t>(bytes_needed) / sizeof(void*) + 1);
    const long count = is_dynamic ? bfd_canonicalize_dynamic_symtab(file, symbols.data())
                                  : bfd_canonicalize_symtab(file, symbols.data());
    symbols.resize(static_cast<size_t>(std::max(count, 0L)));
    return symbols;
}

bool is_function_or_label(const asymbol& bfd_symbol)
{
    const bool is_in_code = (bfd_symbol.section->flags & SEC_CODE) != 0;
    const bool names_something_else = (bfd_symbol.flags & (BSF_SECTION_SYM | BSF_FILE | BSF_OBJECT)) != 0;
    return is_in_code && !names_something_else;
}

code_symbol code_symbol_from(const asymbol& bfd_symbol, const GElf_Sym& elf_symbol, const architecture& cpu)
{
    const int type = GELF_ST_TYPE(elf_symbol.st_info);
    const bool has_type = type != STT_NOTYPE;
    // A label's value is a plain address, even an odd one.
    const u64 start = has_type ? cpu.without_thumb_bit(elf_symbol.st_value) : elf_symbol.st_value;
    return {
        .name = bfd_symbol.name ? bfd_symbol.name : "",
        .name_offset = elf_symbol.st_name,
        .start = start,
        .size = elf_symbol.st_size,
        .section_end = bfd_symbol.section->vma + bfd_symbol.section->size,
        .is_local = (bfd_symbol.flags & BSF_LOCAL) != 0,
        .is_weak = (bfd_symbol.flags & BSF_WEAK) != 0,
        .is_ifunc = type == STT_GNU_IFUNC,
        .is_thumb = start != elf_symbol.st_value,
        .has_type = has_type,
    };
}

} // namespace

code_symbol_reader::code_symbol_reader(int fd, const elf_file& elf) : elf_(elf), file_(open_bfd(fd))
{
    if (!file_)
        fail("libbfd cannot read it: {}", bfd_errmsg(bfd_get_error()));
}

const elf_section* code_symbol_reader::table(symbol_table_kind kind) const
{
    return elf_.section_of_type(kind == symbol_table_kind::dynsym ? SHT_DYNSYM : SHT_SYMTAB);
}

Elf_Data* code_symbol_reader::entries(symbol_table_kind kind) const
{
    const elf_section* section = table(kind);
    return section ? elf_getdata(elf_.handle(*section), nullptr) : nullptr;
}

std::string_view code_symbol_reader::names(symbol_table_kind kind) const
{
    if (!entries(kind))
        return {};
    const size_t names_index = table(kind)->header.sh_link;
    return names_index < elf_.sections().size() ? elf_.contents(elf_.sections()[names_index]) : "";
}

size_t code_symbol_reader::most_symbols(symbol_table_kind kind) const
{
    const Elf_Data* data = entries(kind);
    return data ? data->d_size / sizeof(Elf32_Sym) : 0;
}

void code_symbol_reader::for_each(symbol_table_kind kind, const std::string& section,
                                  const std::function<void(const code_symbol&)>& visit) const
{
    Elf_Data* elf_entries = entries(kind);
    if (!elf_entries)
        return;
    const architecture& cpu = architecture_of_elf_machine(elf_.header().e_machine);
    int index = 0;
    for (asymbol* bfd_symbol : read_bfd_symbols(file_.get(), kind)) {
        ++index;
        const bool is_in_wanted_section = section.empty() || section == bfd_symbol->section->name;
        if (!is_function_or_label(*bfd_symbol) || !is_in_wanted_section)
            continue;
        GElf_Sym elf_symbol{};
        if (!gelf_getsym(elf_entries, index, &elf_symbol))
            continue;
        code_symbol found = code_symbol_from(*bfd_symbol, elf_symbol, cpu);
        if (kind == symbol_table_kind::dynsym) {
            const char* version =
                bfd_get_symbol_version_string(file_.get(), bfd_symbol, false, &found.is_old_version);
            found.version = version ? version : "";
        }
        visit(found);
    }
}

} // namespace op
