#pragma once

#include "daemon/unwind/architecture_rules.h"

/// Unwind rules that are read from a function's instructions, for an architecture that has a `dialect`.
namespace op {

/// The code of a function, as its table has it.
struct function_extent {
    link_address start;
    u64 size = 0;
};

/// For code without a table. Nothing if the code does not show its caller.
std::optional<unwind_rule> rule_from_code(const architecture_rules& rules, const image_code& image,
                                          frame_position frame);

/// For a frame whose first rule has led nowhere. It takes more work, and also tells what no table does:
/// `has_frame_record` and `may_be_outermost`, even in a rule that is `unknown`.
unwind_rule second_opinion_from_code(const architecture_rules& rules, const image_code& image,
                                     frame_position frame, std::optional<function_extent> function);

} // namespace op
