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
    u16 add_section(std::string_view name, Elf64_Shdr header);
    /// Overwrites the entries of the symbol table that has this index.
    void replace_symbols(u16 section, const std::vector<Elf64_Sym>& symbols);
    unique_fd finish();

private:
    void write_at(u64 offset, std::string_view bytes) const;

    Elf64_Ehdr header_;
    unique_fd copy_;
    std::vector<Elf64_Shdr> sections_{Elf64_Shdr{}};
    std::string names_{'\0'};
};

} // namespace op
