#include "libpp/select/times.h"

#include "libpp/select/calendar.h"
#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

/// "10m", "-10m" or "10 minutes ago", as a duration. A bare number is refused, since it might mean an hour.
std::optional<i64> parse_time_ago(std::string_view text)
{
    constexpr std::string_view suffix = " ago";
    if (text.ends_with(suffix))
        text.remove_suffix(suffix.size());
    else if (text.starts_with('-'))
        text.remove_prefix(1);
    const bool has_unit = !text.empty() && !std::isdigit(static_cast<u8>(text.back()));
    return has_unit ? parse_duration(text) : std::nullopt;
}

std::optional<i64> parse_any_time(const std::string& text, i64 now, std::optional<i64> after)
{
    if (text == "now")
        return now;
    if (text.starts_with('@'))
        return parse_duration(text.substr(1));
    if (const std::optional<i64> ago = parse_time_ago(text))
        return now - *ago;
    return parse_calendar_time(text, now, after);
}

i64 parse_time_flag(const char* flag, const std::string& value, i64 now, std::optional<i64> after)
{
    const std::optional<i64> time = parse_any_time(lower(trim(value)), now, after);
    if (!time)
        fail_usage("{}: '{}' is not a time; write 10m, '2 hours ago', yesterday, 03:10 or '2026-01-31 03:10'",
                   flag, value);
    return *time;
}

i64 period_number_of(const time_span& span, i64 period)
{
    const i64 midpoint = span.start + span.length() / 2;
    const i64 on_local_clock = midpoint + i64{local_calendar_time(midpoint).tm_gmtoff} * second;
    return on_local_clock / period;
}

} // namespace

time_range parse_time_range(const std::string& since, const std::string& until, i64 now)
{
    time_range range;
    std::optional<i64> start;
    if (!since.empty()) {
        range.since = parse_time_flag("--since", since, now, std::nullopt);
        start = range.since;
    }
    if (!until.empty())
        range.until = parse_time_flag("--until", until, now, start);
    if (range.since >= range.until)
        fail_usage("--since is not before --until; swap them");
    return range;
}

time_range narrowed_by_terms(time_range range, const specification& spec, i64 now)
{
    for (const std::string& since : spec.since)
        range.since = std::max(range.since, parse_time_flag("since", since, now, std::nullopt));
    const std::optional<i64> start = range.since == INT64_MIN ? std::nullopt : std::optional(range.since);
    for (const std::string& until : spec.until)
        range.until = std::min(range.until, parse_time_flag("until", until, now, start));
    if (range.since >= range.until)
        fail_usage(
            "since: and until: leave no time, as it would start at {} and end at {}; swap or widen them",
            format_time(range.since), format_time(range.until));
    return range;
}

std::string format_time(i64 time)
{
    const tm fields = local_calendar_time(time);
    char text[64];
    const size_t length = strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &fields);
    return {text, length};
}

std::vector<std::vector<time_span>> group_into_periods(const std::vector<time_span>& intervals, i64 period)
{
    std::vector<std::vector<time_span>> groups;
    std::optional<i64> current_period;
    for (const time_span& span : intervals) {
        const i64 number = period_number_of(span, period);
        if (number != current_period)
            groups.emplace_back();
        current_period = number;
        groups.back().push_back(span);
    }
    return groups;
}

} // namespace op
