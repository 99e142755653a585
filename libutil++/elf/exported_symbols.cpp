#include "libutil++/elf/exported_symbols.h"

#include "libutil++/base/bytes.h"

namespace op {

exported_symbols::exported_symbols(const elf_file& elf) : elf_(elf)
{
    constexpr u64 largest_table = 8 << 20;
    const elf_section* table = elf.section_of_type(SHT_DYNSYM);
    if (!table || table->header.sh_link >= elf.sections().size())
        return;
    const Elf64_Shdr& names = elf.sections()[table->header.sh_link].header;
    if (table->header.sh_size > largest_table || names.sh_size > largest_table)
        return;
    table_ = elf.bytes_at(table->header.sh_offset, table->header.sh_size);
    names_ = elf.bytes_at(names.sh_offset, names.sh_size);
}

std::optional<exported_symbols::definition> exported_symbols::find(std::string_view name) const
{
    const size_t entry_size = elf_.is_64_bit() ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    byte_reader table(table_, elf_.big_endian() ? std::endian::big : std::endian::little);
    while (table.left() >= entry_size) {
        byte_reader entry(table.take(entry_size), elf_.big_endian() ? std::endian::big : std::endian::little);
        const u32 name_offset = entry.get<u32>();
        if (name_offset >= names_.size())
            continue;
        const std::string_view from_name = std::string_view(names_).substr(name_offset);
        if (!from_name.starts_with(name) || !from_name.substr(name.size()).starts_with('\0'))
            continue;

        constexpr size_t type_and_visibility = 2;
        definition found;
        if (!elf_.is_64_bit())
            found = {link_address(entry.get<u32>()), entry.get<u32>()};
        const u16 section = entry.skip(type_and_visibility).get<u16>();
        if (elf_.is_64_bit())
            found = {link_address(entry.get<u64>()), entry.get<u64>()};
        if (section != SHN_UNDEF)
            return found;
    }
    return std::nullopt;
}

std::string exported_symbols::bytes_at(link_address address, size_t size) const
{
    const std::optional<file_offset> offset = to_file_offset(elf_.segments(), address);
    return offset ? elf_.bytes_at(offset->value, size) : std::string();
}

} // namespace op
