#pragma once

#include "libutil++/elf/elf_file.h"

namespace op {

/// The dynamic symbols that an ELF file defines. They survive `strip`, and runtimes export much for
/// their extensions and for debuggers. It reads the file, so the collector uses it only in a file call.
class exported_symbols {
public:
    /// `elf` must outlive this. A table of over 8 MB counts as empty.
    explicit exported_symbols(const elf_file& elf);

    struct definition {
        link_address address;
        u64 size = 0;
    };
    std::optional<definition> find(std::string_view name) const;
    /// What the file holds at that address; empty unless it has all of it.
    std::string bytes_at(link_address address, size_t size) const;

private:
    const elf_file& elf_;
    std::string table_, names_;
};

} // namespace op
