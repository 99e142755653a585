#pragma once

#include "daemon/import/survey.h"

namespace op {

/// perf record --switch-output splits a run into parts, and starts each part with what /proc shows at that
/// moment. That leaves out a process that has just ended and, without -a, all of the command's children.
///
/// This adds to the opening records of each part the processes that were running at the end of the part
/// before it. A part gets nothing unless that one is among `recordings`, and is certain to be of the same
/// run.
void carry_processes_across_parts(std::vector<surveyed_recording>& recordings);

} // namespace op
