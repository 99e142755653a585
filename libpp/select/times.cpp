#include "libpp/select/times.h"

#include "libutil++/error.h"
#include "libutil++/os/process.h"
#include "libutil++/quantity.h"

#include <ctime>

namespace op {
namespace {

tm local_time(i64 time)
{
    const auto seconds = static_cast<time_t>(time / second);
    tm fields{};
    localtime_r(&seconds, &fields);
    return fields;
}

bool parse_fields(const std::string& text, const std::string& layout, tm& fields)
{
    tm tried = fields;
    const char* end = strptime(text.c_str(), layout.c_str(), &tried);
    if (end && *end == '\0')
        fields = tried;
    return end && *end == '\0';
}

i64 time_of_fields(tm fields, int days_later = 0)
{
    fields.tm_isdst = -1;
    fields.tm_mday += days_later;
    return i64{mktime(&fields)} * second;
}

std::optional<i64> parse_date(const std::string& text)
{
    for (const std::string layout :
         {"%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%d"}) {
        tm fields{};
        const bool local = parse_fields(text, layout, fields);
        if (!local && !parse_fields(text, layout + " %z", fields))
            continue;
        tm normal = fields;
        const i64 as_utc = timegm(&normal);
        if (normal.tm_mday != fields.tm_mday || fields.tm_year > 200 || fields.tm_year < 0)
            return std::nullopt;
        return local ? time_of_fields(fields) : (as_utc - fields.tm_gmtoff) * second;
    }
    return std::nullopt;
}

/// A time of day is the first one after `after` if that is given, and otherwise the last one before now.
i64 parse_moment(const char* flag, const std::string& given, i64 now, std::optional<i64> after)
{
    std::string text(trim(given));
    if (lower(text) == "now")
        return now;
    if (const auto seconds = text.starts_with('@') ? parse_duration(text.substr(1)) : std::nullopt)
        return *seconds;
    const std::string duration =
        text.ends_with(" ago") ? text.substr(0, text.size() - 4) : text.substr(text.starts_with('-') ? 1 : 0);
    if (const auto ago = parse_duration(duration); ago && !std::isdigit(static_cast<u8>(duration.back())))
        return now - *ago;
    tm fields = local_time(after.value_or(now));
    fields.tm_sec = 0;
    if (parse_fields(text, "%H:%M:%S", fields) || parse_fields(text, "%H:%M", fields)) {
        const i64 time = time_of_fields(fields);
        return after ? time_of_fields(fields, time <= *after ? 1 : 0)
                     : time_of_fields(fields, time > now ? -1 : 0);
    }
    if (const auto date = parse_date(text))
        return *date;
    fail_usage("{}: '{}' is not a time; write 10m, 03:10 or '2026-01-31 03:10'", flag, given);
}

} // namespace

time_range parse_time_range(const std::string& since, const std::string& until, i64 now)
{
    time_range range;
    if (!since.empty())
        range.since = parse_moment("--since", since, now, std::nullopt);
    if (!until.empty())
        range.until =
            parse_moment("--until", until, now, since.empty() ? std::nullopt : std::optional(range.since));
    if (range.since >= range.until)
        fail_usage("--since is not before --until; swap them");
    return range;
}

std::string format_time(i64 time)
{
    const tm fields = local_time(time);
    char text[64];
    return {text, strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &fields)};
}

std::vector<std::vector<time_span>> group_into_periods(const std::vector<time_span>& intervals, i64 period)
{
    const auto period_of = [&](const time_span& span) {
        const i64 middle = span.start + span.length() / 2;
        return (middle + i64{local_time(middle).tm_gmtoff} * second) / period;
    };
    std::vector<std::vector<time_span>> groups;
    for (const time_span& span : intervals) {
        if (groups.empty() || period_of(groups.back().back()) != period_of(span))
            groups.emplace_back();
        groups.back().push_back(span);
    }
    return groups;
}

} // namespace op
