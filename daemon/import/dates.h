#pragma once

#include "daemon/import/survey.h"

namespace op {

/// Where a recording lies on the wall clock. perf's records count from the boot, and only perf record -k
/// writes down when that was.
struct recording_date {
    i64 end = 0;       ///< of the last record
    std::string doubt; ///< why that is only a guess, and the cure; empty if it is sure
};

/// `path` is the recording's, whose name may hold a date.
recording_date date_recording(const perf_file& file, const recording_survey& survey, const std::string& path);

} // namespace op
