#pragma once

#include "daemon/unwind/rule.h"

#include <optional>
#include <string_view>

namespace op {

/// The code that a jitdump's record of unwinding data describes.
struct described_code {
    u64 start = 0;
    u64 size = 0;
};

/// The rule that a whole JIT_CODE_UNWINDING_INFO record gives an address in that code. Nothing if the record
/// is malformed or has no FDE for it, which is how a JIT asks for frame pointers. `row` is set only with a
/// rule. It does no I/O.
std::optional<unwind_rule> rule_from_jitdump(std::string_view record, const described_code& code, u64 address,
                                             const architecture& cpu, row_extent& row);

} // namespace op
