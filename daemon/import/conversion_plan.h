#pragma once

#include "daemon/count/converter.h"
#include "daemon/import/import.h"
#include "daemon/import/perf_header.h"

namespace op {

/// How a session describes the recording.
recording_info describe_recording(const perf_header& header, const std::vector<event>& events);

/// How its records are to be counted.
conversion plan_conversion(const recording_info& info, const import_request& request,
                           recorded_file_finder finder);

} // namespace op
