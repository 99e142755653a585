#pragma once

#include "daemon/unwind/arm_exidx.h"

namespace op {

/// What the walk may know of an image.
struct arm_image {
    const code_reader& code;
    const exidx_table& index;
    std::function<bool(link_address)> is_plt;
};

/// A rule for any instruction of 32-bit ARM code, prologues and epilogues included. The code is followed
/// forward, with a model of the stack, until the function returns or makes a call: at a call .ARM.exidx is
/// right. `lr_is_live` is false for a frame that is waiting in a call, which has overwritten lr.
std::optional<unwind_rule> walk_arm_code(const arm_image& image, link_address start, bool lr_is_live);

} // namespace op
