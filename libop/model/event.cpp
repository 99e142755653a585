#include "libop/model/event.h"

#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"

#include <algorithm>

namespace op {

event parse_event(std::string_view text, bool with_count)
{
    const std::string what = strf("event '{}'", text);
    std::string_view rest = trim(text);
    // libpfm4 writes a PMU before the name, as in "skl::INST_RETIRED".
    const size_t first_colon = rest.find(':');
    const bool has_pmu =
        first_colon != std::string_view::npos && rest.substr(first_colon).starts_with("::") &&
        std::isalpha(static_cast<u8>(rest.size() > first_colon + 2 ? rest[first_colon + 2] : '0'));
    event result;
    if (has_pmu) {
        result.name = rest.substr(0, first_colon + 2);
        rest.remove_prefix(first_colon + 2);
    }
    result.name += trim(take_until(rest, ':'));
    if (result.name.empty())
        fail_usage("{} has no name; ophelp lists the events", what);
    if (rest == "u" || rest == "k") // as perf writes it
        fail_usage("{} is not valid; for {} code alone, write {}{}:0:{}", what,
                   rest == "u" ? "user" : "kernel", result.name, with_count ? ":COUNT" : "",
                   rest == "u" ? "0:1" : "1:0");
    if (with_count) {
        const std::string_view count = trim(take_until(rest, ':'));
        if (folded_event_name(result.name) == "timer" && (count.empty() || count == "0"))
            result.count = default_clock_period;
        else if (count.empty())
            fail_usage("{} has no count; write NAME:COUNT, such as cpu-clock:{}", what, default_clock_period);
        else
            result.count = parse_in_range("the count of " + what, count, 1, u64{1} << 62);
    }
    const std::string_view mask = trim(take_until(rest, ':'));
    if (const auto number = parse_number(mask)) // a name may start with a digit too
        result.unit_mask = *number;
    else
        result.mask_name = mask;
    for (bool* side : {&result.kernel, &result.user})
        if (const std::string_view flag = trim(take_until(rest, ':')); !flag.empty())
            *side = parse_in_range("the kernel and user fields of " + what, flag, 0, 1) != 0;
    if (!rest.empty())
        fail_usage("{} has too many fields; write NAME{}[:UNITMASK[:KERNEL[:USER]]]", what,
                   with_count ? ":COUNT" : "");
    if (!result.kernel && !result.user)
        fail_usage("{} excludes both kernel and user code; set one of its last two fields to 1", what);
    return result;
}

void append_events(strings& specs, std::string_view list)
{
    bool is_inside_terms = false;
    for (const std::string& item : split_list(list)) {
        if (is_inside_terms)
            specs.back() += "," + item;
        else
            specs.push_back(item);
        is_inside_terms = std::count(specs.back().begin(), specs.back().end(), '/') == 1;
    }
}

std::string five_fields(const event& e)
{
    return strf("{}:{}:{}:{:d}:{:d}", e.name, e.count,
                e.mask_name.empty() ? std::to_string(e.unit_mask) : e.mask_name, e.kernel, e.user);
}

std::string folded_event_name(std::string_view name)
{
    std::string folded = lower(name);
    std::replace(folded.begin(), folded.end(), '_', '-');
    return folded;
}

} // namespace op
