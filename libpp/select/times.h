#pragma once

#include "libop/session/session_reader.h"
#include "libpp/select/specification.h"

/// Times as users type and read them. A time is a count of nanoseconds since 1970.
namespace op {

/// Reads --since and --until, and throws a usage error if they make no range. Each may be:
/// - empty, for no limit;
/// - "now", or a duration before now: "10m", "-10m", "2 hours ago";
/// - "@SECONDS" since 1970;
/// - a day, with or without a time of day: "yesterday", "2026-01-31 03:10:00.5";
/// - a time of day alone, "03:10": the last one before now, but for --until the first one after --since.
/// Days and times of day are local, unless a zone follows them: "UTC", "Z", "+01:00".
time_range parse_time_range(const std::string& since, const std::string& until, i64 now);

/// The part of `range` that the since: and until: terms leave. They take what the flags take. Throws a usage
/// error if nothing is left.
time_range narrowed_by_terms(time_range range, const specification& spec, i64 now);

/// "2026-01-31 03:10:00", in local time.
std::string format_time(i64 time);

/// Groups consecutive intervals whose midpoints fall into the same period. Periods start at multiples of
/// `period` on the local clock, so that hours and days are whole. The intervals keep their order.
std::vector<std::vector<time_span>> group_into_periods(const std::vector<time_span>& intervals, i64 period);

} // namespace op
