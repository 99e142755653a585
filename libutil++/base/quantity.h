#pragma once

#include "libutil++/base/text.h"

/// Numbers as people type them. `what` names the flag in the usage error that a bad value raises.
namespace op {

/// A whole number from `least` to `most`, both included.
u64 parse_in_range(std::string_view what, std::string_view text, u64 least, u64 most);
/// 0 to 100, with an optional % sign.
double parse_percent(std::string_view what, std::string_view text);
/// Bytes, with an optional K, M, G or T (powers of 1024).
u64 parse_size(std::string_view what, std::string_view text);
/// "90", "10s", "1.5m", "1h30m", "2d", "250ms", "2 hours", in nanoseconds. A bare number is seconds.
/// Nothing if the text is no duration.
std::optional<i64> parse_duration(std::string_view text);
/// y/n, yes/no, on/off, true/false or 1/0.
bool parse_yes_no(std::string_view what, std::string_view text);
/// "0,2-5": sorted, without repeats, and at most 65,536 numbers.
std::vector<i32> parse_number_list(std::string_view what, std::string_view text);

} // namespace op
