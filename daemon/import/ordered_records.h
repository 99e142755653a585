#pragma once

#include "daemon/import/survey.h"

namespace op {

enum class wanted_records : u8 { all, without_samples };

/// Passes on the kernel's records of a recording, and those that perf synthesized in their likeness: first
/// the survey's opening records, and then the file's in order of time. `time` is 0 for a record without one.
void read_in_order(surveyed_recording& recording, wanted_records wanted,
                   const std::function<void(const record& next, u64 time)>& receive);

} // namespace op
