#pragma once

#include "libutil++/elf/elf_file.h"
#include "libutil++/os/file.h"

namespace op {

/// Makes a temporary copy of an ELF file, and gives it a new table of sections.
class section_writer {
public:
    /// `elf` is the file at `fd`. Throws if there is no room for the copy.
    section_writer(int fd, const elf_file& elf);

    /// For bytes that the file already has. Gives the section's index.
    u16 add_section(std::string_view name, GElf_Shdr header);
    /// Overwrites the entries of the symbol table that has this index.
    void replace_symbols(u16 section, const std::vector<GElf_Sym>& symbols);
    unique_fd finish();

private:
    void write_at(u64 offset, std::string_view bytes) const;

    GElf_Ehdr header_;
    unique_fd copy_;
    std::vector<GElf_Shdr> sections_{GElf_Shdr{}};
    std::string names_{'\0'};
};

} // namespace op
