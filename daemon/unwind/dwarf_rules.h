#pragma once

#include "daemon/unwind/rule.h"
#include "libutil++/elf/elf_file.h"

struct Dwarf_CFI_s;

namespace op {

/// In bytes. A larger section of CFI is not loaded.
constexpr u64 largest_unwind_table = 64 << 20;

/// One section of DWARF call-frame information (CFI). libdw finds an address's FDE and runs its instructions;
/// this reduces the resulting row to a rule. libdw fills caches as it goes, so this is for one thread.
class dwarf_rules {
public:
    /// These give an empty table if the section is missing or too large.
    static dwarf_rules from_eh_frame(const elf_file& elf);
    static dwarf_rules from_debug_frame(const elf_file& elf);

    /// False for an empty table.
    explicit operator bool() const { return cfi_ != nullptr; }
    /// Nothing if no FDE covers the address, or its row cannot be used. `row` is set only with a rule that
    /// leads to a caller.
    std::optional<unwind_rule> find(link_address address, const architecture& cpu, row_extent& row) const;
    /// The bytes of the file that it may hold in memory.
    u64 size() const { return size_; }

private:
    std::shared_ptr<Dwarf_CFI_s> cfi_;
    u64 size_ = 0;
};

} // namespace op
