#pragma once

#include "libutil++/bfd/elf_symbols.h"
#include "libutil++/bfd/mangling_evidence.h"
#include "libutil++/bfd/op_bfd.h"
#include "libutil++/debug/go_source.h"

namespace op {

/// The code of one ELF image: which function is where, and its bytes and instructions. Not thread-safe.
class elf_code {
public:
    /// The arguments are those of elf_sources; `binary` must stay open. Throws if a file cannot be read, or
    /// the binary lacks the section.
    elf_code(const named_file& binary, const named_file& extra_symbols, const std::string& module_section);

    const elf_file& file() const { return elf_; }
    const elf_symbols& symbols() const { return symbols_; }
    /// Stands for the files that the symbols are from, in keys of the cache. Nothing if none can.
    const std::optional<std::string>& cache_key() const { return cache_key_; }

    /// Null unless it is a Go program.
    go_source* go() { return go_.get(); }
    mangling mangling_of(std::string_view name) { return languages_.mangling_of(name); }

    /// A function from the symbol tables or from Go's own table, or a PLT stub.
    elf_symbols::match function_at(link_address address);
    /// Empty if the file does not hold them, as a debug file does not.
    std::string_view bytes_of(const symbol& function) const;
    /// `options` are those of objdump -M. Throws if libopcodes lacks the architecture.
    std::vector<instruction> disassemble(const symbol& function, const std::string& options);

private:
    void read_symbols(std::span<const int> descriptors, std::span<const elf_file> files,
                      const std::string& module_section);
    const elf_section* section_at(link_address address) const;
    const symbol* plt_stub_at(link_address address);
    bool has_call_target_between(const elf_section& section, link_address after, link_address last);
    std::string describe_target(link_address target);

    unique_fd rebuilt_; ///< stands in for a binary that has no usable section headers
    elf_file elf_;
    const elf_section* module_section_ = nullptr; ///< null unless the image is one section of a module
    elf_symbols symbols_;
    std::optional<std::string> cache_key_;
    std::unique_ptr<go_source> go_;
    mangling_evidence languages_;
    std::optional<std::map<u64, symbol>> plt_stubs_;           ///< by start; decoded when first needed
    bool is_stripped_ = false;                                 ///< only its exported functions have symbols
    std::map<size_t, std::vector<link_address>> call_targets_; ///< by section; found when first needed
};

} // namespace op
