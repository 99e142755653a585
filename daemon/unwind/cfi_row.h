#pragma once

#include "daemon/unwind/cfi_entry.h"
#include "daemon/unwind/registers.h"

namespace op {

/// One row of the table that an FDE's instructions describe (DWARF 5, section 6.4.1). An expression is given
/// by its offset in those instructions, where its length comes first.
struct cfi_row {
    struct column {
        enum class kind : u8 {
            unspecified,
            same_value,
            undefined,
            at_offset,
            is_offset,
            in_register,
            at_expression,
            is_expression,
        };
        kind how = kind::unspecified;
        u64 operand = 0; ///< an offset from the CFA, a register or an expression
    };
    /// CFA = register + offset, unless it has an expression.
    u64 cfa_register = 0;
    u64 cfa_offset = 0;
    std::optional<size_t> cfa_expression;
    /// Higher registers are never needed to find a caller.
    std::array<column, pc_column> columns{};
};

struct found_row {
    enum class outcome : u8 { found, damaged, past_limits };
    outcome what = outcome::damaged;
    link_address start, end; ///< the code for which it holds
    cfi_row row;
};

/// Runs the instructions up to an address that the FDE covers, in fixed memory. libdw is not used, since it
/// allocates for the highest register that an instruction names, and again for each remembered state: ten
/// bytes of instructions can take gigabytes.
found_row find_cfi_row(const frame_description& fde, link_address address, u8 stack_pointer);

} // namespace op
