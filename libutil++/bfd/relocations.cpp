#include "libutil++/bfd/relocations.h"

#include "libutil++/debug/libelf_access.h"

#include <optional>

namespace op {
namespace {

/// Nothing past the section's end.
std::optional<GElf_Rela> relocation_entry(Elf_Data* entries, bool has_addends, int index)
{
    if (has_addends) {
        GElf_Rela entry{};
        return gelf_getrela(entries, index, &entry) ? std::optional(entry) : std::nullopt;
    }
    GElf_Rel entry{};
    if (!gelf_getrel(entries, index, &entry))
        return std::nullopt;
    return GElf_Rela{entry.r_offset, entry.r_info, 0};
}

/// Empty if the table has no such symbol.
std::string name_of_relocated_symbol(const elf_file& elf, const elf_section& symbol_table, u64 index)
{
    Elf_Data* symbols = elf_getdata(elf.handle(symbol_table), nullptr);
    GElf_Sym entry{};
    if (index == STN_UNDEF || !symbols || !gelf_getsym(symbols, static_cast<int>(index), &entry))
        return "";
    if (GELF_ST_TYPE(entry.st_info) == STT_SECTION && entry.st_shndx < elf.sections().size())
        return std::string(elf.sections()[entry.st_shndx].name);
    const char* name = elf_strptr(elf.handle(), symbol_table.header.sh_link, entry.st_name);
    return name ? name : "";
}

} // namespace

std::vector<relocation> read_relocations(const elf_file& elf, const elf_section& section)
{
    Elf_Data* entries = elf_getdata(elf.handle(section), nullptr);
    if (!entries)
        return {};
    const bool has_addends = section.header.sh_type == SHT_RELA;
    const size_t table_index = section.header.sh_link;
    const bool has_symbol_table = table_index < elf.sections().size();

    std::vector<relocation> relocations;
    for (int index = 0;; ++index) {
        const std::optional<GElf_Rela> entry = relocation_entry(entries, has_addends, index);
        if (!entry)
            return relocations;
        std::string name;
        if (has_symbol_table)
            name = name_of_relocated_symbol(elf, elf.sections()[table_index], GELF_R_SYM(entry->r_info));
        relocations.push_back({entry->r_offset, std::move(name), entry->r_addend});
    }
}

} // namespace op
