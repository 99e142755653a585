#pragma once

#include "libpp/profile/profile.h"
#include "libutil++/os/output.h"

namespace op {

/// opreport --explain. For each image: where its symbols and lines came from, or what was searched and what
/// to do. Then why stacks were truncated or missing. The profile must have lines and stacks.
void write_explanation(const profile& sampled, output& out);

} // namespace op
