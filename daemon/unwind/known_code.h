#pragma once

#include "daemon/unwind/code_reader.h"
#include "daemon/unwind/rule.h"

/// Pieces of code that have no tables, and are recognised by their bytes.
namespace op {

/// Whether the instruction that ends at `return_address` is a call, or the code there returns from a signal.
bool follows_call(cpu_type cpu, link_address return_address, const code_reader& code);

/// The rule for ARM's and AArch64's sigreturn stubs, if one starts at the address.
std::optional<unwind_rule> signal_return_rule(cpu_type cpu, link_address address, const code_reader& code);

/// Whether a thread exits at `return_address`, as it does in the C library's clone().
bool exits_thread(cpu_type cpu, link_address return_address, const code_reader& code);

/// For an instruction in a PLT.
std::optional<unwind_rule> plt_rule(cpu_type cpu, link_address address, const code_reader& code);

} // namespace op
