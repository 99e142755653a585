#include "libutil++/base/quantity.h"

#include "libutil++/base/error.h"

#include <algorithm>
#include <cstdlib>

namespace op {
namespace {

/// Anything below this converts to a 64-bit integer without overflow.
constexpr double quantity_limit = 1e18;

/// Removes a non-negative decimal number from the front of `text`, and the blanks after it.
std::optional<double> take_decimal(std::string_view& text)
{
    // std::from_chars() would add 22 KB to a static command. strtod() gets no sign, exponent or name to read.
    const std::string digits(text.substr(0, text.find_first_not_of("0123456789.")));
    char* end = nullptr;
    const double value = std::strtod(digits.c_str(), &end);
    const auto length = static_cast<size_t>(end - digits.c_str());
    if (length == 0 || value >= quantity_limit)
        return std::nullopt;
    text = trim(text.substr(length));
    return value;
}

/// Nothing for an unknown unit. No unit at all means seconds.
std::optional<double> seconds_in_unit(const std::string& name)
{
    constexpr double day = 86400;
    constexpr double year = 365.25 * day;
    constexpr std::pair<std::string_view, double> units[] = {
        {"ms msec msecs millisecond milliseconds", 1e-3},
        {"s sec secs second seconds", 1},
        {"m min mins minute minutes", 60},
        {"h hr hrs hour hours", 3600},
        {"d day days", day},
        {"w week weeks", 7 * day},
        {"month months", year / 12},
        {"y year years", year},
    };
    if (name.empty())
        return 1;
    for (auto [spellings, seconds] : units)
        while (!spellings.empty())
            if (take_word(spellings) == name)
                return seconds;
    return std::nullopt;
}

/// "k", "kb" and "kib" all mean 1024. Nothing for an unknown unit.
std::optional<double> bytes_in_unit(const std::string& name)
{
    double bytes = 1;
    for (const std::string prefix : {"", "k", "m", "g", "t"}) {
        if (name == prefix || name == prefix + "b" || name == prefix + "ib")
            return bytes;
        bytes *= 1024;
    }
    return std::nullopt;
}

} // namespace

u64 parse_in_range(std::string_view what, std::string_view text, u64 least, u64 most)
{
    const auto value = parse_number(trim(text));
    if (!value || *value < least || *value > most)
        fail_usage("{}: '{}' is not valid; give a whole number from {} to {}", what, text, least, most);
    return *value;
}

double parse_percent(std::string_view what, std::string_view text)
{
    std::string_view rest = trim(text);
    const auto value = take_decimal(rest);
    const bool has_valid_ending = rest.empty() || rest == "%";
    if (!value || *value > 100 || !has_valid_ending)
        fail_usage("{}: '{}' is not valid; give a number from 0 to 100", what, text);
    return *value;
}

u64 parse_size(std::string_view what, std::string_view text)
{
    std::string_view rest = trim(text);
    const auto value = take_decimal(rest);
    const auto unit = bytes_in_unit(lower(rest));
    if (!value || !unit || *value * *unit >= quantity_limit)
        fail_usage("{}: '{}' is not a size; give bytes, or a number with K, M or G", what, text);
    return static_cast<u64>(*value * *unit);
}

std::optional<i64> parse_duration(std::string_view text)
{
    constexpr double nanoseconds_per_second = 1e9;
    constexpr double most_seconds = 4e9; // over a century; adding it to a date still fits an i64
    double seconds = 0;
    text = trim(text);
    do {
        const auto value = take_decimal(text);
        const std::string unit_name = lower(text.substr(0, text.find_first_of("0123456789 ")));
        const auto unit = seconds_in_unit(unit_name);
        if (!value || !unit)
            return std::nullopt;
        seconds += *value * *unit;
        text = trim(text.substr(unit_name.size()));
    } while (!text.empty());
    if (seconds >= most_seconds)
        return std::nullopt;
    return static_cast<i64>(seconds * nanoseconds_per_second);
}

bool parse_yes_no(std::string_view what, std::string_view text)
{
    const std::string word = lower(trim(text));
    if (word == "y" || word == "yes" || word == "on" || word == "true" || word == "1")
        return true;
    if (word == "n" || word == "no" || word == "off" || word == "false" || word == "0")
        return false;
    fail_usage("{}: '{}' is not valid; give y or n", what, text);
}

std::vector<i32> parse_number_list(std::string_view what, std::string_view text)
{
    constexpr size_t most_numbers = 65536;
    std::vector<i32> numbers;
    for (const std::string& item : split_list(text)) {
        const size_t dash = item.find('-');
        const auto low = parse_number(trim(item.substr(0, dash)));
        const auto high = dash == std::string::npos ? low : parse_number(trim(item.substr(dash + 1)));
        const bool is_valid_range = low && high && *low <= *high && *high <= INT32_MAX;
        if (!is_valid_range)
            fail_usage("{}: '{}' is not valid; give numbers or ranges, such as 0,2-5", what, item);
        if (numbers.size() + (*high - *low) >= most_numbers)
            fail_usage("{}: more than {} numbers; give narrower ranges", what, most_numbers);
        for (u64 number = *low; number <= *high; ++number)
            numbers.push_back(static_cast<i32>(number));
    }
    if (numbers.empty())
        fail_usage("{}: the list is empty; give numbers or ranges, such as 0,2-5", what);
    std::sort(numbers.begin(), numbers.end());
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    return numbers;
}

} // namespace op
