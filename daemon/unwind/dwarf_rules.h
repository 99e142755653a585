#pragma once

#include "daemon/unwind/cfi_entry.h"
#include "daemon/unwind/rule.h"

namespace op {

/// The rule that an FDE gives an address. Nothing if it does not cover the address, or its row cannot be
/// used. `row` is set only with a rule.
std::optional<unwind_rule> rule_from_fde(const frame_description& fde, link_address address,
                                         const architecture& cpu, row_extent& row);

} // namespace op
