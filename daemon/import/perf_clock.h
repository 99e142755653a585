#pragma once

#include "daemon/source/perf_abi.h"

#include <optional>

namespace op {

/// The present time on the clock that an event with these attributes stamps its records with; nothing if perf
/// events are not allowed. The default is the scheduler's clock, which no system call reads.
std::optional<u64> read_perf_clock(const perf_event_attr& recorded);

} // namespace op
