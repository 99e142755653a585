#pragma once

#include "libpp/profile/profile.h"
#include "libutil++/os/output.h"

namespace op {

/// Tells stderr of damage and of samples that were lost.
void warn_about_losses(const profile& p);

/// Tells stderr what a reader of this profile must know: damage, losses, unnamed samples, stacks that end
/// early.
void warn_about(const profile& p);

/// Tells stderr which images' samples have no source lines, and why.
void warn_about_lines(const profile& p);

/// For each image: where its symbols and lines came from, or what was searched and what to do.
void write_explanation(const profile& p, output& out);

} // namespace op
