#pragma once

#include "daemon/unwind/code_reader.h"
#include "daemon/unwind/rule.h"

namespace op {

/// For the body of a 32-bit ARM function that has no unwind entry and never returns, such as the one in which
/// the C library starts a thread. The rule comes from the nearest prologue before the address:
///     CFA = sp + the bytes that the prologue takes; lr = *(CFA - 4); pc = lr.
/// What looks like its prologue may be another function's, or data, so the rule is `only_below_outermost`.
std::optional<unwind_rule> rule_from_arm_prologue(link_address address, const code_reader& code);

} // namespace op
