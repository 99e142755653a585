#pragma once

#include "daemon/unwind/code_reader.h"
#include "daemon/unwind/rule.h"

/// The unwind tables of 32-bit ARM's exception-handling ABI (EHABI). Exceptions pass only through calls, so
/// the tables describe a function's body, and are wrong in its prologue and epilogue.
namespace op {

/// The section .ARM.exidx.
struct exidx_table {
    link_address start;
    u64 size = 0; ///< in bytes

    /// The rule for the body of the function that holds the address. Nothing if it has no usable entry.
    std::optional<unwind_rule> find(link_address address, const code_reader& code) const;
};

/// Reduces a function's unwind instructions to a rule. Nothing if they are malformed or refuse to unwind.
std::optional<unwind_rule> run_exidx_instructions(std::string_view instructions);

} // namespace op
