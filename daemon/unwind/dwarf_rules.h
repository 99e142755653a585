#pragma once

#include "daemon/unwind/rule.h"
#include "libutil++/elf/elf_file.h"

struct Dwarf_CFI_s;

namespace op {

constexpr u64 largest_unwind_table = 64 << 20;

/// One table of call-frame information. libdw parses it; each row is reduced to a rule.
class dwarf_rules {
public:
    /// These give an empty table if the section is missing or too large.
    static dwarf_rules from_eh_frame(const elf_file& elf);
    static dwarf_rules from_debug_frame(const elf_file& elf);

    explicit operator bool() const { return cfi_ != nullptr; }
    /// `row` is set only if there is a rule.
    std::optional<unwind_rule> find(link_address address, const architecture& cpu, row_extent& row) const;
    u64 size() const { return size_; }

private:
    std::shared_ptr<Dwarf_CFI_s> cfi_;
    u64 size_ = 0;
};

} // namespace op
