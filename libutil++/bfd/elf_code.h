#pragma once

#include "libutil++/bfd/elf_symbols.h"
#include "libutil++/bfd/op_bfd.h"

namespace op {

/// The code of one ELF image: which function is where, and its bytes and instructions. Not thread-safe.
class elf_code {
public:
    /// The arguments are those of elf_sources; `binary` must stay open. Throws if a file cannot be read, or
    /// the binary lacks the section.
    elf_code(const named_file& binary, const named_file& extra_symbols, const std::string& module_section);

    const elf_file& file() const { return elf_; }
    const elf_symbols& symbols() const { return symbols_; }

    /// A function from the symbol tables, or a PLT stub.
    elf_symbols::match function_at(link_address address);
    /// Empty if the file does not hold them, as a debug file does not.
    std::string_view bytes_of(const symbol& function) const;
    /// `options` are those of objdump -M. Throws if libopcodes lacks the architecture.
    std::vector<instruction> disassemble(const symbol& function, const std::string& options);

private:
    const elf_section* section_at(link_address address) const;
    const symbol* plt_stub_at(link_address address);
    std::string describe_target(link_address target);

    elf_file elf_;
    const elf_section* module_section_ = nullptr; ///< null unless the image is one section of a module
    elf_symbols symbols_;
    std::optional<std::map<u64, symbol>> plt_stubs_; ///< by start; decoded when first needed
};

} // namespace op
