#include "libutil++/debug/dwz_file.h"

#include "libutil++/base/bytes.h"

namespace op {

dwz_link parse_debug_sup(std::string_view section)
{
    try {
        byte_reader in(section);
        in.skip(sizeof(u16)); // version
        in.skip(sizeof(u8));  // is_supplementary
        dwz_link link;
        link.name = in.c_string();
        link.id = in.string();
        return link;
    } catch (const error&) {
        return {};
    }
}

std::string id_of_dwz_file(const elf_file& elf)
{
    // In DWARF 5's form, the shared file has a .debug_sup too, with the same checksum.
    const elf_section* debug_sup = elf.section(".debug_sup");
    return debug_sup ? parse_debug_sup(elf.contents(*debug_sup)).id : elf.build_id();
}

strings dwz_file_candidates(const dwz_link& link, const std::string& linking_path, const strings& folders)
{
    const std::string_view file_name = base_name(link.name);
    const std::string as_linked = link.name.starts_with('/')
                                      ? link.name
                                      : strf("{}/{}", folder_of(absolute_path(linking_path)), link.name);
    const std::string beside_linking_file = strf("{}/{}", folder_of(linking_path), file_name);
    strings candidates{as_linked, link.name, beside_linking_file};
    for (const std::string& folder : folders) {
        candidates.push_back(folder + link.name);
        candidates.push_back(strf("{}/{}", folder, file_name));
        candidates.push_back(folder + build_id_path(link.id));
        candidates.push_back(strf("{}/usr/lib/debug{}", folder, build_id_path(link.id)));
    }
    return candidates;
}

unique_fd empty_dwarf_file()
{
    enum : u16 { null_index, names_index, debug_line_index, section_count };
    constexpr u8 byte_order = std::endian::native == std::endian::big ? ELFDATA2MSB : ELFDATA2LSB;
    struct {
        Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, byte_order, EV_CURRENT},
                          .e_version = EV_CURRENT,
                          .e_shoff = sizeof(Elf64_Ehdr),
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = section_count,
                          .e_shstrndx = names_index};
        Elf64_Shdr sections[section_count]{};
        char names[16] = "\0.debug_line";
    } file;
    constexpr u64 names_offset = sizeof file - sizeof file.names;
    file.sections[names_index] = {
        .sh_type = SHT_STRTAB, .sh_offset = names_offset, .sh_size = sizeof file.names};
    // libdw ignores an empty section, so this one borrows the first byte of the names.
    file.sections[debug_line_index] = {
        .sh_name = 1, .sh_type = SHT_PROGBITS, .sh_offset = names_offset, .sh_size = 1};
    return temporary_file({reinterpret_cast<const char*>(&file), sizeof file});
}

} // namespace op
