#pragma once

#include "libutil++/base/text.h"

#include <ctime>

/// Dates, times of day and time zones. A time is a count of nanoseconds since 1970.
namespace op {

tm local_calendar_time(i64 time);

/// Reads a day, a time of day or both, with an optional zone; `text` must be trimmed and in lower case. A
/// time of day alone is the first one after `after` if that is given, and otherwise the last one up to `now`.
std::optional<i64> parse_calendar_time(std::string text, i64 now, std::optional<i64> after);

} // namespace op
