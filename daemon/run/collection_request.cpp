#include "daemon/run/collection_request.h"

#include "daemon/interpreter/script_runtime.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

bool has_event_named(const std::vector<event>& events, std::string_view name)
{
    return std::ranges::any_of(events, [&](const event& one) { return folded_event_name(one.name) == name; });
}

bool takes_frequency(const std::string& spec)
{
    return spec.find(':') == std::string::npos && !is_measured_time(trim(spec));
}

/// With --wall, CPU time is sampled by the clock, since it is added to waiting time.
strings with_events_of_wall(const strings& given)
{
    const auto is_named = [](const std::string& spec, std::string_view name) {
        return folded_event_name(trim(spec.substr(0, spec.find(':')))) == name;
    };
    strings specs = given;
    std::erase_if(specs, [&](const std::string& spec) { return is_named(spec, default_event_name); });
    for (const std::string_view name : {std::string_view("cpu-clock"), off_cpu_event_name})
        if (std::ranges::none_of(given, [&](const std::string& spec) { return is_named(spec, name); }))
            specs.emplace_back(name);
    return specs;
}

event parse_requested_event(const std::string& spec, const collection_request& request)
{
    if (lower(spec) == default_event_name)
        return {std::string(default_event_name)};
    const bool is_clock_of_wall = request.chosen.wall && folded_event_name(spec) == "cpu-clock";
    const bool gets_frequency = frequency_of(request) != 0 && takes_frequency(spec);
    if (!is_clock_of_wall && !gets_frequency)
        return parse_event(spec);
    event parsed = parse_event(spec, /*with_count=*/false);
    parsed.count = default_clock_period;
    if (gets_frequency)
        set_frequency(parsed, frequency_of(request));
    return parsed;
}

} // namespace

std::vector<event> requested_events(const collection_request& request)
{
    const settings& chosen = request.chosen;
    strings specs = chosen.wall ? with_events_of_wall(chosen.events) : chosen.events;
    if (specs.empty() && request.probes.empty())
        specs.emplace_back(chosen.is_field ? "cpu-clock" : default_event_name);
    if (request.frequency != 0 && std::ranges::none_of(specs, takes_frequency))
        fail_usage("-F applies to none of the events; leave it out, or give an event without a count");
    std::vector<event> events;
    for (const std::string& spec : specs)
        events.push_back(parse_requested_event(spec, request));
    return events;
}

u64 frequency_of(const collection_request& request)
{
    constexpr u64 in_the_field = 19; // a prime, so that it does not beat with periodic work
    return request.frequency == 0 && request.chosen.is_field ? in_the_field : request.frequency;
}

bool wakes_rarely(const collection_request& request)
{
    return request.chosen.is_field && request.tool == recording_tool::oprofiled;
}

u32 depth_of_stacks(const collection_request& request)
{
    const u32 given = request.chosen.callgraph_depth;
    return given == 0 && has_event_named(requested_events(request), off_cpu_event_name) ? deepest_stack
                                                                                        : given;
}

bool reads_scripts(const collection_request& request)
{
    return request.chosen.script_frames && depth_of_stacks(request) != 0;
}

bool looks_like_script(const strings& command)
{
    return std::ranges::any_of(command, [](std::string_view word) {
        return std::ranges::any_of(script_runtimes, [&](const script_runtime* runtime) {
            return base_name(word).starts_with(runtime->file_name_part) ||
                   word.ends_with(runtime->script_suffix);
        });
    });
}

void set_frequency(event& sampled, u64 frequency)
{
    const bool is_clock = sampled.unit == value_unit::nanoseconds;
    sampled.count = is_clock ? second / frequency : frequency;
    sampled.weighted = !is_clock;
}

} // namespace op
