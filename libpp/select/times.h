#pragma once

#include "libop/session/session_reader.h"

namespace op {

/// Each may be empty, "now", a duration before now ("10m", "2 hours ago"), "@SECONDS", a time of day
/// ("03:10"), or a day with or without a time ("yesterday", "2026-01-31 03:10:00.5"). Times are local, unless
/// a zone follows them ("UTC", "Z", "+01:00").
time_range parse_time_range(const std::string& since, const std::string& until, i64 now);

/// "2026-01-31 03:10:00", local.
std::string format_time(i64 time);

/// Splits intervals, which stay in the order of recording, wherever a new period of the clock begins.
std::vector<std::vector<time_span>> group_into_periods(const std::vector<time_span>& intervals, i64 period);

} // namespace op
