#pragma once

#include "libutil++/base/bytes.h"

#include <vector>

#include <elf.h>

namespace op {

/// A hand-laid, little-endian, 64-bit ELF file. One segment loads all of it at address 0, so that addresses
/// are file offsets.
class laid_elf {
public:
    explicit laid_elf(u16 machine = EM_X86_64) : machine_(machine) {}

    /// The address that the next section will have.
    u64 next_address() const { return bytes_.size(); }

    /// The result may be changed until the next section is added.
    Elf64_Shdr& add(std::string_view name, std::string_view contents, u64 flags = SHF_ALLOC)
    {
        sections_.push_back({.sh_name = static_cast<u32>(names_.size()),
                             .sh_type = SHT_PROGBITS,
                             .sh_flags = flags,
                             .sh_addr = next_address(),
                             .sh_offset = next_address(),
                             .sh_size = contents.size()});
        names_.append(name).push_back('\0');
        bytes_.append(contents);
        return sections_.back();
    }

    /// Gives the file its second program header, which covers the section that was added last.
    void add_segment(u32 type)
    {
        const Elf64_Shdr& last = sections_.back();
        segment_ = {
            .p_type = type, .p_offset = last.sh_offset, .p_vaddr = last.sh_addr, .p_filesz = last.sh_size};
    }

    /// The section headers come last, and the table of their names is the last section.
    std::string bytes() const
    {
        laid_elf whole = *this;
        whole.add("", names_ + '\0', 0).sh_type = SHT_STRTAB;
        const Elf64_Ehdr header{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                                .e_type = ET_DYN,
                                .e_machine = machine_,
                                .e_version = EV_CURRENT,
                                .e_phoff = sizeof(Elf64_Ehdr),
                                .e_shoff = whole.next_address(),
                                .e_ehsize = sizeof(Elf64_Ehdr),
                                .e_phentsize = sizeof(Elf64_Phdr),
                                .e_phnum = 2,
                                .e_shentsize = sizeof(Elf64_Shdr),
                                .e_shnum = static_cast<u16>(whole.sections_.size()),
                                .e_shstrndx = static_cast<u16>(sections_.size())};
        const Elf64_Phdr load{.p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_filesz = next_address()};
        whole.bytes_.replace(0, headers_size, bytes_of(header) + bytes_of(load) + bytes_of(segment_));
        for (const Elf64_Shdr& section : whole.sections_)
            whole.bytes_ += bytes_of(section);
        return whole.bytes_;
    }

    template <typename Header>
    static std::string bytes_of(const Header& header)
    {
        return {reinterpret_cast<const char*>(&header), sizeof header};
    }

private:
    static constexpr size_t headers_size = sizeof(Elf64_Ehdr) + 2 * sizeof(Elf64_Phdr);

    u16 machine_;
    std::string bytes_ = std::string(headers_size, '\0');
    std::string names_ = std::string(1, '\0');
    std::vector<Elf64_Shdr> sections_ = std::vector<Elf64_Shdr>(1);
    Elf64_Phdr segment_{};
};

/// The contents of a note section.
inline std::string build_id_note(std::string_view id)
{
    const Elf64_Nhdr header{
        .n_namesz = sizeof ELF_NOTE_GNU, .n_descsz = static_cast<u32>(id.size()), .n_type = NT_GNU_BUILD_ID};
    return laid_elf::bytes_of(header).append(ELF_NOTE_GNU, sizeof ELF_NOTE_GNU).append(id);
}

/// Changes a header that lies at this offset of a file's bytes.
template <typename Header, typename Change>
void change_header(std::string& file, size_t offset, Change change)
{
    Header header;
    std::memcpy(&header, file.data() + offset, sizeof header);
    change(header);
    std::memcpy(file.data() + offset, &header, sizeof header);
}

} // namespace op
