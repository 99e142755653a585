#include "libpp/select/calendar.h"

#include "libutil++/os/process.h"

namespace op {
namespace {

/// `fields` with those replaced that the strptime() layout names. Nothing unless the whole text fits.
std::optional<tm> parse_fields(const std::string& text, const std::string& layout, tm fields = {})
{
    const char* end = strptime(text.c_str(), layout.c_str(), &fields);
    if (!end || *end != '\0')
        return std::nullopt;
    return fields;
}

/// The local zone, or one at a fixed offset from UTC.
struct calendar_zone {
    std::optional<i64> seconds_east; ///< nothing for the local zone

    tm fields_at(i64 time) const
    {
        if (!seconds_east)
            return local_calendar_time(time);
        const auto seconds = static_cast<time_t>(time / second + *seconds_east);
        tm fields{};
        gmtime_r(&seconds, &fields);
        return fields;
    }

    i64 time_of(tm fields, int days_later = 0) const
    {
        fields.tm_mday += days_later;
        if (seconds_east)
            return (i64{timegm(&fields)} - *seconds_east) * second;
        fields.tm_isdst = -1; // mktime() is to work out whether daylight saving time applies
        return i64{mktime(&fields)} * second;
    }
};

/// Tells the hyphen in "2026-01-31" from the minus signs in "03:10-05:00" and "2026-01-31 -0500".
bool is_hyphen_in_date(const std::string& text, size_t position)
{
    const bool starts_word = position == 0 || text[position - 1] == ' ';
    const bool follows_time_of_day = text.find(':') < position;
    return text[position] == '-' && !starts_word && !follows_time_of_day;
}

/// Removes a zone such as "utc", "z" or "+01:00" from the end of the text. Without one, the zone is the
/// local.
calendar_zone take_zone(std::string& text)
{
    for (const std::string_view name : {"utc", "gmt", "z"}) {
        if (text.ends_with(name)) {
            text = std::string(trim(text.substr(0, text.size() - name.size())));
            return {.seconds_east = 0};
        }
    }
    const size_t sign = text.find_last_of("+-");
    if (sign == std::string::npos || is_hyphen_in_date(text, sign))
        return {};
    const std::optional<tm> offset = parse_fields(text.substr(sign), "%z");
    if (!offset)
        return {};
    text = std::string(trim(text.substr(0, sign)));
    return {.seconds_east = offset->tm_gmtoff};
}

/// Removes the fraction of a second from text such as "06:00:00.123", and returns it in nanoseconds.
i64 take_fraction(std::string& text)
{
    constexpr size_t nanosecond_digits = 9;
    const bool has_seconds = std::count(text.begin(), text.end(), ':') == 2;
    if (!has_seconds)
        return 0;
    const size_t separator = text.find_last_not_of("0123456789");
    std::string digits = text.substr(separator + 1);
    const bool is_decimal_point = text[separator] == '.' || text[separator] == ',';
    if (!is_decimal_point || digits.empty())
        return 0;
    text.erase(separator);
    digits.resize(nanosecond_digits, '0');
    return static_cast<i64>(parse_number(digits).value_or(0));
}

/// "03:10" or "03:10:00", on the date in `day`.
std::optional<tm> parse_time_of_day(const std::string& text, tm day)
{
    day.tm_sec = 0;
    const std::optional<tm> with_seconds = parse_fields(text, "%H:%M:%S", day);
    return with_seconds ? with_seconds : parse_fields(text, "%H:%M", day);
}

std::optional<i64> parse_time_without_day(const std::string& text, const calendar_zone& zone, i64 now,
                                          std::optional<i64> after)
{
    const std::optional<tm> fields = parse_time_of_day(text, zone.fields_at(after.value_or(now)));
    if (!fields)
        return std::nullopt;
    const i64 on_that_day = zone.time_of(*fields);
    if (after && on_that_day <= *after)
        return zone.time_of(*fields, /*days_later=*/1);
    if (!after && on_that_day > now)
        return zone.time_of(*fields, /*days_later=*/-1);
    return on_that_day;
}

/// "yesterday", "today" or "tomorrow", with or without a time of day.
std::optional<i64> parse_named_day(std::string_view text, const calendar_zone& zone, i64 now)
{
    constexpr std::pair<std::string_view, int> named_days[] = {
        {"yesterday", -1}, {"today", 0}, {"tomorrow", 1}};
    const std::string_view first_word = take_word(text);
    const std::string time_of_day = text.empty() ? "00:00" : std::string(text);
    const std::optional<tm> fields = parse_time_of_day(time_of_day, zone.fields_at(now));
    for (const auto& [name, days_later] : named_days)
        if (fields && first_word == name)
            return zone.time_of(*fields, days_later);
    return std::nullopt;
}

/// strptime() accepts days such as February 30, and years whose nanoseconds would overflow.
bool is_usable_date(const tm& fields)
{
    constexpr int tm_base_year = 1900;
    constexpr int last_year = 2100;
    tm normalized = fields;
    timegm(&normalized);
    const bool day_exists = normalized.tm_mday == fields.tm_mday;
    return day_exists && fields.tm_year >= 0 && tm_base_year + fields.tm_year <= last_year;
}

/// An ISO 8601 date, with or without a time of day. A weekday may come first, as systemd prints one.
std::optional<i64> parse_date(const std::string& text, const calendar_zone& zone)
{
    for (const char* weekday : {"", "%a "}) {
        for (const char* time_of_day : {" %H:%M:%S", "t%H:%M:%S", " %H:%M", "t%H:%M", ""}) {
            const std::optional<tm> fields = parse_fields(text, strf("{}%Y-%m-%d{}", weekday, time_of_day));
            if (fields && is_usable_date(*fields))
                return zone.time_of(*fields);
        }
    }
    return std::nullopt;
}

} // namespace

tm local_calendar_time(i64 time)
{
    const auto seconds = static_cast<time_t>(time / second);
    tm fields{};
    localtime_r(&seconds, &fields);
    return fields;
}

std::optional<i64> parse_calendar_time(std::string text, i64 now, std::optional<i64> after)
{
    const calendar_zone zone = take_zone(text);
    const i64 fraction = take_fraction(text);
    std::optional<i64> time = parse_time_without_day(text, zone, now, after);
    if (!time)
        time = parse_named_day(text, zone, now);
    if (!time)
        time = parse_date(text, zone);
    if (!time)
        return std::nullopt;
    return *time + fraction;
}

} // namespace op
