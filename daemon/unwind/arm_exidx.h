#pragma once

#include "daemon/unwind/code_reader.h"
#include "daemon/unwind/rule.h"

namespace op {

/// ARM's exception index. It describes a function's body at its calls, and not its prologue or epilogue.
struct exidx_table {
    link_address start;
    u64 size = 0;

    std::optional<unwind_rule> find(link_address address, const code_reader& code) const;
};

/// Reduces the unwind instructions of the ARM exception-handling ABI to a rule.
std::optional<unwind_rule> run_exidx_instructions(std::string_view instructions);

} // namespace op
