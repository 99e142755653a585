#pragma once

#include "libutil++/bfd/bfd_handle.h"
#include "libutil++/debug/libelf_access.h"
#include "libutil++/elf/elf_file.h"

#include <functional>

namespace op {

enum class symbol_table_kind { symtab, dynsym };

/// An entry of an ELF symbol table that lies in a code section: a function or a label.
struct code_symbol {
    const char* name;         ///< never null. It is no string_view, since measuring it would page it in
    u32 name_offset;          ///< in the table's string table
    std::string_view version; ///< only in .dynsym; in .symtab a version is part of the name
    bool is_old_version;
    u64 start; ///< without the Thumb bit
    u64 size;
    u64 section_end;
    bool is_local;
    bool is_weak;
    bool is_ifunc;
    bool is_thumb;
    bool has_type; ///< false for STT_NOTYPE, which assembly labels have
};

/// Reads the symbol tables of one ELF file. libbfd gives names, sections and versions. Sizes and types come
/// from libelf, since libbfd's public header hides them.
class code_symbol_reader {
public:
    /// `elf` is the file at `fd`, and must outlive this object. Throws if libbfd cannot read the file.
    code_symbol_reader(int fd, const elf_file& elf);

    /// The string table; empty if the file lacks this kind of table.
    std::string_view names(symbol_table_kind kind) const;
    /// An upper bound on the number of symbols.
    size_t most_symbols(symbol_table_kind kind) const;
    /// Visits the symbols in the file's order; only those in `section`, unless that is empty. A symbol's
    /// strings live as long as this object.
    void for_each(symbol_table_kind kind, const std::string& section,
                  const std::function<void(const code_symbol&)>& visit) const;

private:
    const elf_section* table(symbol_table_kind kind) const;
    Elf_Data* entries(symbol_table_kind kind) const;

    const elf_file& elf_;
    bfd_handle file_;
};

} // namespace op
