// How a section of CFI is handed to libdw.
#include "daemon/unwind/dwarf_rules.h"
#include "libutil++/elf/compressed_section.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include <elfutils/libdw.h>

namespace op {
namespace {

/// How many bytes libdw will read. Each part is capped, so that sizes from a corrupt file cannot overflow.
u64 size_of_eh_frame(const elf_file& elf)
{
    const auto capped = [](u64 size) { return std::min(size, 2 * largest_unwind_table); };
    u64 size = 0;
    for (const elf_section& section : elf.sections())
        if (section.name.starts_with(".eh_frame"))
            size += capped(section.header.sh_size);
    // Without section headers libdw knows only where the table starts, and reads to the end of the file.
    const bool has_section_headers = elf.sections().size() > 1;
    if (!has_section_headers)
        for (const load_segment& segment : elf.segments())
            size += capped(segment.size);
    return size;
}

/// The bytes of an ELF file that has no section but this .debug_frame, and the table of section names.
template <typename FileHeader, typename SectionHeader>
std::string elf_with_only_debug_frame(const elf_file& original, std::string_view debug_frame)
{
    using namespace std::string_view_literals;
    constexpr std::string_view names = "\0.shstrtab\0.debug_frame\0"sv;
    enum : u16 { null_section, names_section, debug_frame_section, section_count };

    FileHeader header{};
    std::memcpy(header.e_ident, original.header().e_ident, EI_NIDENT);
    header.e_type = ET_DYN;
    header.e_machine = original.header().e_machine;
    header.e_version = EV_CURRENT;
    header.e_ehsize = sizeof header;
    header.e_shoff = sizeof header;
    header.e_shentsize = sizeof(SectionHeader);
    header.e_shnum = section_count;
    header.e_shstrndx = names_section;

    SectionHeader sections[section_count] = {};
    const auto describe = [&](std::string_view name, u32 type, size_t offset, size_t size) {
        return SectionHeader{.sh_name = static_cast<u32>(names.find(name)),
                             .sh_type = type,
                             .sh_offset = static_cast<u32>(offset),
                             .sh_size = static_cast<u32>(size)};
    };
    constexpr size_t names_offset = sizeof header + sizeof sections;
    sections[names_section] = describe(".shstrtab", SHT_STRTAB, names_offset, names.size());
    sections[debug_frame_section] =
        describe(".debug_frame", SHT_PROGBITS, names_offset + names.size(), debug_frame.size());

    return std::string(reinterpret_cast<const char*>(&header), sizeof header)
        .append(reinterpret_cast<const char*>(sections), sizeof sections)
        .append(names)
        .append(debug_frame);
}

} // namespace

dwarf_rules dwarf_rules::from_eh_frame(const elf_file& elf)
{
    constexpr u64 terminator_size = 4; // all that a section without entries holds
    const u64 size = size_of_eh_frame(elf);
    if (size <= terminator_size || size > largest_unwind_table)
        return {};
    Dwarf_CFI* cfi = dwarf_getcfi_elf(elf.handle());
    if (!cfi)
        return {};
    dwarf_rules table;
    table.size_ = size;
    table.cfi_.reset(cfi, [kept_alive = elf](Dwarf_CFI* done) { dwarf_cfi_end(done); });
    return table;
}

dwarf_rules dwarf_rules::from_debug_frame(const elf_file& elf)
{
    const elf_section* section = elf.section(".debug_frame");
    const bool has_our_byte_order = elf.big_endian() == (std::endian::native == std::endian::big);
    if (!section || !has_our_byte_order)
        return {};
    const std::string contents = expanded_contents(elf, *section, largest_unwind_table);
    if (contents.empty())
        return {};

    // Given the real file, libdw would read and decompress every one of its debug sections.
    const auto bytes = std::make_shared<std::string>(
        elf.is_64_bit() ? elf_with_only_debug_frame<Elf64_Ehdr, Elf64_Shdr>(elf, contents)
                        : elf_with_only_debug_frame<Elf32_Ehdr, Elf32_Shdr>(elf, contents));
    const std::optional<elf_file> small_elf = elf_file::from_memory(*bytes);
    Dwarf* dwarf = small_elf ? dwarf_begin_elf(small_elf->handle(), DWARF_C_READ, nullptr) : nullptr;
    if (!dwarf)
        return {};
    dwarf_rules table;
    table.size_ = bytes->size();
    // The CFI belongs to `dwarf`, which needs the small file and its bytes.
    table.cfi_.reset(dwarf_getcfi(dwarf), [dwarf, bytes, small_elf](Dwarf_CFI*) { dwarf_end(dwarf); });
    return table;
}

} // namespace op
