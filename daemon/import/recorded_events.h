#pragma once

#include "daemon/import/survey.h"

namespace op {

/// A session's event for each of perf's, in the same order. No two that have samples are equal.
std::vector<event> describe_events(const perf_header& header, const recording_survey& survey);

/// With leader sampling, it takes no samples itself: its counter is read at those of its group's leader.
bool is_read_by_leader(const recorded_event& e);

} // namespace op
