#pragma once

#include "libpp/profile/profile.h"

/// The warnings on stderr that tell what a profile lacks, with the cause and the cure.
namespace op {

/// Damaged session files, and samples that were lost.
void warn_about_losses(const profile& sampled);

/// All that a reader of any report must know: those losses, missing debug files, what was left out unasked,
/// and, where they are more than 1%, unnamed code, folded functions, truncated stacks and waits without a
/// stack.
void warn_about(const profile& sampled);

/// Which images' samples have no source lines.
void warn_about_lines(const profile& sampled);

} // namespace op
