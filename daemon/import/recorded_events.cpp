#include "daemon/import/recorded_events.h"

#include "daemon/events/encoding.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

/// Without modifiers and terms, as in "cycles:ppp" and "cpu-clock/period=1000/".
std::string plain_event_name(const recorded_event& recorded)
{
    std::string name = recorded.name;
    for (const generic_event& known : generic_events())
        if (name.empty() && known.type == recorded.attr.type && known.config == recorded.attr.config)
            name = known.name;
    if (const size_t colon = name.rfind(':');
        colon != std::string::npos && name.find_first_not_of("ukhpPGHIDSWe", colon + 1) == std::string::npos)
        name.erase(colon);
    if (name.find("/period=") != std::string::npos || name.find("/freq=") != std::string::npos)
        name.erase(name.find('/'));
    return name.empty() ? strf("event-{}-{:#x}", recorded.attr.type, recorded.attr.config) : name;
}

event describe_recorded(const recorded_event& recorded, const recording_survey::event_facts& facts)
{
    const perf_event_attr& attr = recorded.attr;
    event e{plain_event_name(recorded), "recorded by perf", attr.sample_period};
    e.kernel = !attr.exclude_kernel;
    e.user = !attr.exclude_user;
    e.unit = recorded.is_clock() ? value_unit::nanoseconds : unit_by_name(e.name);
    // A tracepoint such as sched_stat_runtime states an amount with each hit, whatever period was asked for.
    if (is_read_by_leader(recorded) || recorded.is_off_cpu() || (!attr.freq && facts.period_varies)) {
        e.weighted = true;
        e.count = 0;
    } else if (attr.freq && recorded.has(PERF_SAMPLE_PERIOD)) {
        e.weighted = true;
    } else if (attr.freq && recorded.is_clock() && attr.sample_freq != 0) {
        e.count = u64{second} / attr.sample_freq; // the kernel makes that a fixed period
    }
    return e;
}

} // namespace

bool is_read_by_leader(const recorded_event& e)
{
    return e.attr.sample_period == 0 && !e.is_dummy();
}

std::vector<event> describe_events(const perf_header& header, const recording_survey& survey)
{
    std::vector<event> events;
    std::map<std::pair<std::string, u64>, std::vector<size_t>> namesakes; // by name and count
    for (size_t i = 0; i < header.events.size(); ++i) {
        const event& e = events.emplace_back(describe_recorded(header.events[i], survey.events[i]));
        if (survey.events[i].samples != 0 || is_read_by_leader(header.events[i]))
            namesakes[{folded_event_name(e.name), e.count}].push_back(i);
    }
    // Reports would add these up, or show columns that no term can select.
    for (const auto& [name_and_count, alike] : namesakes) {
        if (alike.size() == 1)
            continue;
        std::map<std::string, int> uses;
        for (const size_t i : alike) {
            std::string& name = events[i].name;
            if (!header.events[i].name.empty())
                name = header.events[i].name;
            if (const int use = ++uses[folded_event_name(name)]; use > 1)
                name += strf("#{}", use);
        }
    }
    return events;
}

} // namespace op
