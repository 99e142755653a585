#pragma once

#include "daemon/count/converter.h"
#include "daemon/import/import.h"
#include "daemon/import/perf_header.h"

namespace op {

/// How the session describes the recording: its machine, its events, what it sampled, and its labels.
recording_info describe_recording(const perf_header& header, const std::vector<event>& events,
                                  const import_request& request);

/// The settings of the converter that counts the recording's samples.
conversion plan_conversion(const recording_info& info, const import_request& request);

} // namespace op
