#include "libop/model/event.h"

#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"

#include <algorithm>

namespace op {

namespace {

/// libpfm4 writes a PMU before the name, as in "skl::INST_RETIRED". Its "::" separates no fields.
std::string take_event_name(std::string_view& text)
{
    const size_t first_colon = text.find(':');
    const std::string_view after = first_colon == std::string_view::npos ? "" : text.substr(first_colon);
    const bool has_pmu =
        after.size() > 2 && after.starts_with("::") && std::isalpha(static_cast<u8>(after[2]));
    std::string name(text.substr(0, has_pmu ? first_colon + 2 : 0));
    text.remove_prefix(name.size());
    return name.append(trim(take_until(text, ':')));
}

/// A count with a typo, such as 100k or 1_000, is not taken for a tracepoint. Some of 9p's start with a
/// digit.
bool looks_like_identifier(std::string_view word)
{
    const auto is_letter = [](char c) { return std::isalpha(static_cast<u8>(c)) != 0; };
    const auto is_allowed = [](char c) { return std::isalnum(static_cast<u8>(c)) || c == '_' || c == '-'; };
    if (!std::ranges::all_of(word, is_allowed) || !std::ranges::any_of(word, is_letter))
        return false;
    return is_letter(word.front()) || word.find('_') != std::string_view::npos;
}

/// Moves the second half of SUBSYSTEM:NAME from `rest` to `name`, if that is what follows.
void take_tracepoint_name(std::string& name, std::string_view& rest)
{
    std::string_view after_it = rest;
    std::string whole = strf("{}:{}", name, trim(take_until(after_it, ':')));
    if (!is_tracepoint_name(whole))
        return;
    name = std::move(whole);
    rest = after_it;
}

u64 parse_event_count(const std::string& what, const std::string& name, std::string_view count)
{
    const bool is_default_timer = folded_event_name(name) == "timer" && (count.empty() || count == "0");
    if (is_default_timer)
        return default_clock_period;
    if (is_measured_time(name)) {
        if (!count.empty() && count != "0" && count != "1")
            fail_usage("{} takes no count, since its time is measured and not sampled; write {}", what, name);
        return 0;
    }
    if (count.empty() && is_tracepoint_name(name))
        return 1;
    if (lower(name) == "wall")
        fail_usage("{} is for reports; to record it, give --wall", what);
    if (count.empty())
        fail_usage(
            "{} has no count; write NAME:COUNT, such as cpu-clock:{}, or a tracepoint's SUBSYSTEM:NAME", what,
            default_clock_period);
    return parse_in_range("the count of " + what, count, 1, u64{1} << 62);
}

} // namespace

const char* name_of(value_unit unit)
{
    switch (unit) {
    case value_unit::nanoseconds:
        return "ns";
    case value_unit::bytes:
        return "bytes";
    case value_unit::events:
        break;
    }
    return "events";
}

value_unit unit_by_name(std::string_view event_name)
{
    // An import may have a suffix on the name, as in "cpu-clock#2".
    const std::string name = folded_event_name(event_name);
    const bool is_time = name.starts_with("cpu-clock") || name.starts_with("task-clock") || name == "timer" ||
                         name == "offcpu-time" || is_measured_time(name);
    return is_time ? value_unit::nanoseconds : value_unit::events;
}

event parse_event(std::string_view text, bool with_count)
{
    const std::string what = strf("event '{}'", text);
    const char* count_field = with_count ? ":COUNT" : "";
    std::string_view rest = trim(text);
    event result{take_event_name(rest)};
    if (result.name.empty())
        fail_usage("{} has no name; ophelp lists the events", what);
    const bool has_perf_modifier = rest == "u" || rest == "k";
    if (has_perf_modifier)
        fail_usage("{} is not valid; for {} code alone, write {}{}:0:{}", what,
                   rest == "u" ? "user" : "kernel", result.name, count_field, rest == "u" ? "0:1" : "1:0");
    result.unit = unit_by_name(result.name);
    if (with_count) { // otherwise the second field may as well be a unit mask
        take_tracepoint_name(result.name, rest);
        result.count = parse_event_count(what, result.name, trim(take_until(rest, ':')));
    }

    const std::string_view mask = trim(take_until(rest, ':'));
    if (const auto number = parse_number(mask))
        result.unit_mask = *number;
    else
        result.mask_name = mask;

    for (bool* side : {&result.kernel, &result.user}) {
        const std::string_view flag = trim(take_until(rest, ':'));
        if (!flag.empty())
            *side = parse_in_range("the kernel and user fields of " + what, flag, 0, 1) != 0;
    }
    if (!rest.empty())
        fail_usage("{} has too many fields; write NAME{}[:UNITMASK[:KERNEL[:USER]]]", what, count_field);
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

bool is_tracepoint_name(std::string_view name)
{
    const std::string_view subsystem = take_until(name, ':');
    const bool has_pmu_terms = subsystem.find('/') != std::string_view::npos;
    return !subsystem.empty() && !has_pmu_terms && looks_like_identifier(name);
}

bool is_measured_time(std::string_view name)
{
    const std::string folded = folded_event_name(name);
    return folded == off_cpu_event_name || folded == irq_time_event_name;
}

std::optional<probe> parse_kernel_probe(const std::string& text)
{
    std::string_view function = text;
    if (lower(trim(take_until(function, ':'))) != "kernel" || trim(function).empty())
        return std::nullopt;
    return probe{.label = strf("kernel:{}", trim(function)), .kernel_function = std::string(trim(function))};
}

std::string folded_event_name(std::string_view name)
{
    std::string folded = lower(name);
    std::replace(folded.begin(), folded.end(), '_', '-');
    return folded;
}

} // namespace op
