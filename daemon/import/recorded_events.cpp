#include "daemon/import/recorded_events.h"

#include "daemon/events/encoding.h"
#include "libutil++/base/interner.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

/// For a recording that does not name its events; empty unless it is one of the kernel's generic events.
std::string generic_name_of(const perf_event_attr& attr)
{
    for (const generic_event& known : generic_events())
        if (known.type == attr.type && known.config == attr.config)
            return std::string(known.name);
    return "";
}

/// The name without the modifiers of "cycles:ppp", and without the terms of "cpu-clock/period=1000/".
std::string plain_event_name(const recorded_event& recorded)
{
    constexpr std::string_view modifier_letters = "ukhpPGHIDSWe";
    constexpr size_t nowhere = std::string::npos;
    std::string name = recorded.name.empty() ? generic_name_of(recorded.attr) : recorded.name;
    const size_t colon = name.rfind(':');
    const bool ends_in_modifiers =
        colon != nowhere && name.find_first_not_of(modifier_letters, colon + 1) == nowhere;
    if (ends_in_modifiers)
        name.erase(colon);
    const bool states_its_rate = name.find("/period=") != nowhere || name.find("/freq=") != nowhere;
    if (states_its_rate)
        name.erase(name.find('/'));
    return name.empty() ? strf("event-{}-{:#x}", recorded.attr.type, recorded.attr.config) : name;
}

event describe_recorded(const recorded_event& recorded, const recording_survey::event_facts& facts)
{
    const perf_event_attr& attr = recorded.attr;
    event described{plain_event_name(recorded), "recorded by perf", attr.sample_period};
    described.kernel = !attr.exclude_kernel;
    described.user = !attr.exclude_user;
    described.unit = recorded.is_clock() ? value_unit::nanoseconds : unit_by_name(described.name);
    // A tracepoint such as sched_stat_runtime states an amount with each hit, whatever period was asked for.
    const bool states_amounts = !attr.freq && facts.period_varies;
    if (states_amounts || recorded.is_read_by_leader() || recorded.is_off_cpu()) {
        described.weighted = true;
        described.count = 0;
    } else if (attr.freq && recorded.has(PERF_SAMPLE_PERIOD)) {
        described.weighted = true;
    } else if (attr.freq && recorded.is_clock() && attr.sample_freq != 0) {
        described.count =
            u64{second} / attr.sample_freq; // the kernel turns a clock's frequency into a period
    }
    return described;
}

/// Reports would add up events of one name and count, or show columns that no term can select. So these get
/// perf's full names back, such as "cycles:u", and a number if those are equal too.
void tell_namesakes_apart(const surveyed_recording& recording, std::vector<event>& events)
{
    const std::vector<recorded_event>& recorded = recording.header().events;
    std::map<std::pair<std::string, u64>, std::vector<size_t>> by_name_and_count;
    for (size_t i = 0; i < events.size(); ++i) {
        const bool gets_samples = recording.survey.events[i].samples != 0 || recorded[i].is_read_by_leader();
        if (gets_samples)
            by_name_and_count[{folded_event_name(events[i].name), events[i].count}].push_back(i);
    }
    for (const auto& [name_and_count, namesakes] : by_name_and_count) {
        if (namesakes.size() == 1)
            continue;
        std::map<std::string, int> uses_of_name;
        for (const size_t i : namesakes) {
            if (!recorded[i].name.empty())
                events[i].name = recorded[i].name;
            const int use = ++uses_of_name[folded_event_name(events[i].name)];
            if (use > 1)
                events[i].name += strf("#{}", use);
        }
    }
}

} // namespace

session_events describe_events(const surveyed_recording& recording)
{
    std::vector<event> events;
    for (size_t i = 0; i < recording.header().events.size(); ++i)
        events.push_back(describe_recorded(recording.header().events[i], recording.survey.events[i]));
    tell_namesakes_apart(recording, events);

    interner<event> distinct;
    std::vector<u32> numbers;
    for (const event& described : events)
        numbers.push_back(distinct.add(described));
    return {distinct.values(), std::move(numbers)};
}

} // namespace op
