#include "libpp/select/times.h"

#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"
#include "libutil++/os/process.h"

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

/// Where a date or a time of day holds: in the local zone, or at a fixed distance from UTC.
struct time_zone {
    std::optional<i64> seconds_east;

    tm fields_at(i64 time) const
    {
        if (!seconds_east)
            return local_time(time);
        const auto seconds = static_cast<time_t>(time / second + *seconds_east);
        tm fields{};
        gmtime_r(&seconds, &fields);
        return fields;
    }
    i64 time_of(tm fields, int days_later = 0) const
    {
        fields.tm_isdst = -1;
        fields.tm_mday += days_later;
        return (seconds_east ? i64{timegm(&fields)} - *seconds_east : i64{mktime(&fields)}) * second;
    }
};

/// Removes "utc", "z" or "+01:00" from the end of lower-case text.
time_zone take_zone(std::string& text)
{
    for (const std::string_view name : {"utc", "gmt", "z"}) {
        if (text.ends_with(name)) {
            text = std::string(trim(text.substr(0, text.size() - name.size())));
            return {0};
        }
    }
    const size_t sign = text.find_last_of("+-");
    // A date's own last hyphen follows the digits of its month, and comes before any colon.
    const bool is_in_date = sign != std::string::npos && sign != 0 && text[sign] == '-' &&
                            text[sign - 1] != ' ' && text.find(':') > sign;
    tm fields{};
    if (sign == std::string::npos || is_in_date || !parse_fields(text.substr(sign), "%z", fields))
        return {};
    text = std::string(trim(text.substr(0, sign)));
    return {fields.tm_gmtoff};
}

/// Removes the fraction from text that ends in one, as "06:00:00.123" does, and returns it in nanoseconds.
i64 take_fraction(std::string& text)
{
    const size_t point = text.find_last_not_of("0123456789");
    const bool has_seconds = std::count(text.begin(), text.end(), ':') == 2;
    if (!has_seconds || point + 1 == text.size() || (text[point] != '.' && text[point] != ','))
        return 0;
    std::string digits = text.substr(point + 1);
    digits.resize(9, '0');
    text.erase(point);
    return static_cast<i64>(parse_number(digits).value_or(0));
}

/// Sets the hour, minute and second.
bool parse_time_of_day(const std::string& text, tm& fields)
{
    fields.tm_hour = fields.tm_min = fields.tm_sec = 0;
    return parse_fields(text, "%H:%M:%S", fields) || parse_fields(text, "%H:%M", fields);
}

/// "today", "yesterday" or "tomorrow", with or without a time of day.
std::optional<i64> parse_named_day(std::string_view text, const time_zone& zone, i64 now)
{
    const std::string_view day = take_word(text);
    if (day != "yesterday" && day != "today" && day != "tomorrow")
        return std::nullopt;
    tm fields = zone.fields_at(now);
    if (!parse_time_of_day(text.empty() ? "00:00" : std::string(text), fields))
        return std::nullopt;
    return zone.time_of(fields, day == "yesterday" ? -1 : day == "today" ? 0 : 1);
}

std::optional<i64> parse_date(const std::string& text, const time_zone& zone)
{
    for (const std::string layout :
         {"%Y-%m-%d %H:%M:%S", "%Y-%m-%dt%H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%dt%H:%M", "%Y-%m-%d"}) {
        tm fields{};
        if (!parse_fields(text, layout, fields) && !parse_fields(text, "%a " + layout, fields))
            continue;
        tm normal = fields;
        timegm(&normal);
        if (normal.tm_mday != fields.tm_mday || fields.tm_year > 200 || fields.tm_year < 0)
            return std::nullopt;
        return zone.time_of(fields);
    }
    return std::nullopt;
}

/// A time of day is the first one after `after` if that is given, and otherwise the last one before now.
std::optional<i64> parse_calendar_time(const std::string& text, const time_zone& zone, i64 now,
                                       std::optional<i64> after)
{
    if (tm fields = zone.fields_at(after.value_or(now)); parse_time_of_day(text, fields)) {
        const i64 time = zone.time_of(fields);
        return after ? zone.time_of(fields, time <= *after ? 1 : 0)
                     : zone.time_of(fields, time > now ? -1 : 0);
    }
    const auto named = parse_named_day(text, zone, now);
    return named ? named : parse_date(text, zone);
}

i64 parse_moment(const char* flag, const std::string& given, i64 now, std::optional<i64> after)
{
    std::string text = lower(trim(given));
    if (text == "now")
        return now;
    if (const auto seconds = text.starts_with('@') ? parse_duration(text.substr(1)) : std::nullopt)
        return *seconds;
    const std::string duration =
        text.ends_with(" ago") ? text.substr(0, text.size() - 4) : text.substr(text.starts_with('-') ? 1 : 0);
    if (const auto ago = parse_duration(duration); ago && !std::isdigit(static_cast<u8>(duration.back())))
        return now - *ago;
    const time_zone zone = take_zone(text);
    const i64 fraction = take_fraction(text);
    if (const auto time = parse_calendar_time(text, zone, now, after))
        return *time + fraction;
    fail_usage("{}: '{}' is not a time; write 10m, '2 hours ago', yesterday, 03:10 or '2026-01-31 03:10'",
               flag, given);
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
