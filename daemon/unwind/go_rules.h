#pragma once

#include "daemon/unwind/code_reader.h"
#include "daemon/unwind/rule.h"
#include "libutil++/symbols/go_table.h"

namespace op {

/// The rule at an address by the frame sizes in Go's function table, which also sets `row`. Nothing outside
/// Go's functions. The rule is `unknown` in a function that may switch stacks.
std::optional<unwind_rule> rule_from_go_table(const go_layout& layout, const code_reader& image,
                                              link_address address, const architecture& cpu, row_extent& row);

} // namespace op
