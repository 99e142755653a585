#pragma once

#include "libpp/profile/profile.h"
#include "libutil++/os/output.h"

namespace op {

/// Writes gprof's gmon.out for one binary: a histogram of its addresses, and its calls. The profile must have
/// one class, addresses and stacks. Symbols below `threshold` percent are left out of the histogram.
void write_gmon(const profile& sampled, u32 binary_number, double threshold, output& out);

} // namespace op
