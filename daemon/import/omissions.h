#pragma once

#include "daemon/import/import.h"
#include "daemon/import/survey.h"

namespace op {

/// A sentence for each part of a recording that the session will lack, or that the recording itself lacks.
strings describe_omissions(const perf_header& header, const recording_survey& survey,
                           const import_request& request);

} // namespace op
