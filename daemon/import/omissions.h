#pragma once

#include "daemon/import/import.h"
#include "daemon/import/survey.h"

namespace op {

/// A sentence for each thing that the recording holds and the session will lack, and for each that the
/// request needs and the recording lacks.
strings describe_omissions(const surveyed_recording& recording, const import_request& request);

} // namespace op
