#pragma once

#include "daemon/unwind/arm_exidx.h"

namespace op {

struct arm_image {
    const code_reader& code;
    const exidx_table& index;
    std::function<bool(link_address)> is_plt;
};

/// A rule for any instruction of 32-bit ARM code, prologues and epilogues included. It follows the code
/// forward, keeping track of the stack, until the function returns, or makes a call, where the exception
/// index is right. `lr_is_live` is false for a frame that is waiting in a call.
std::optional<unwind_rule> walk_arm_code(const arm_image& image, link_address start, bool lr_is_live);

} // namespace op
