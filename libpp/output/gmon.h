#pragma once

#include "libpp/profile/profile.h"
#include "libutil++/os/output.h"

namespace op {

/// The samples that one gmon.out describes.
struct gmon_subject {
    u32 binary = 0;
    u32 group = 0;
    double threshold = 0; ///< in percent; smaller symbols are left out of the histogram
};

/// Whether the histogram would hold anything.
bool has_gmon_samples(const profile& sampled, const gmon_subject& subject);

/// Writes gprof's gmon.out: a histogram of the binary's addresses, and its calls. The profile must have one
/// class, addresses and stacks. Throws if there are no samples, or the binary's file is missing.
void write_gmon(const profile& sampled, const gmon_subject& subject, output& out);

} // namespace op
