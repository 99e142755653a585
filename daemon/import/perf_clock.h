#pragma once

#include "daemon/source/perf_abi.h"

#include <optional>

namespace op {

/// One moment on two clocks. If the process is stalled between the readings, `wall_time` is too early, and
/// never too late.
struct clock_reading {
    u64 perf_time = 0;
    i64 wall_time = 0;
};

/// Reads the clock that an event with these attributes stamps its records with; nothing if perf events are
/// not allowed. perf's default is the scheduler's clock, which no system call reads.
std::optional<clock_reading> read_perf_clock(const perf_event_attr& recorded);

} // namespace op
