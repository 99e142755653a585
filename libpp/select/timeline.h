#pragma once

#include "libop/model/time_span.h"

#include <vector>

namespace op {

/// The slots of a timeline, in order of time, from the slices of any number of sessions. Each slot is a run
/// of whole slices, and there are at most 120.
std::vector<time_span> timeline_of(std::vector<time_span> slices, size_t most_slots = 120);

} // namespace op
