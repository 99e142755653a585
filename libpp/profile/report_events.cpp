#include "libpp/profile/report_events.h"

#include "libpp/profile/code.h"

#include <set>

namespace op {
namespace {

bool counts_the_same(const event& left, const event& right, bool merge_unit_masks)
{
    const bool same_name = folded_event_name(left.name) == folded_event_name(right.name);
    const bool same_mask = left.unit_mask == right.unit_mask && left.mask_name == right.mask_name;
    const bool same_sides = left.kernel == right.kernel && left.user == right.user;
    return same_name && (same_mask || merge_unit_masks) && same_sides && left.unit == right.unit;
}

/// The first loaded events that resemble one, which stand for all that do.
struct first_alike {
    u32 at_any_period;
    u32 at_this_period;
};

first_alike first_events_like(const event& wanted, const interner<event>& events, bool merge_unit_masks)
{
    first_alike first{no_index, no_index};
    for (u32 number = 0; number < events.size(); ++number) {
        const event& other = events[number];
        if (!counts_the_same(wanted, other, merge_unit_masks))
            continue;
        first.at_any_period = std::min(first.at_any_period, number);
        if (other.count == wanted.count && other.weighted == wanted.weighted)
            first.at_this_period = std::min(first.at_this_period, number);
    }
    return first;
}

report_event summed_over(const std::set<u32>& periods, const interner<event>& events)
{
    report_event summed{events[*periods.begin()], {periods.begin(), periods.end()}};
    if (periods.size() > 1) {
        summed.summary.count = 0;
        summed.summary.weighted = true;
    }
    return summed;
}

} // namespace

report_events find_report_events(const loaded_samples& samples, const std::vector<u32>& counted_contexts,
                                 bool merge_unit_masks)
{
    std::vector<first_alike> firsts;
    for (const event& loaded : samples.events)
        firsts.push_back(first_events_like(loaded, samples.events, merge_unit_masks));

    std::map<std::pair<u32, u32>, std::set<u32>> periods_by_event_and_recording;
    for (const u32 number : counted_contexts) {
        const loaded_context& origin = samples.contexts[number];
        const first_alike& first = firsts[origin.event];
        periods_by_event_and_recording[{first.at_any_period, origin.recording}].insert(first.at_this_period);
    }
    std::set<u32> sampled_twice_at_once;
    for (const auto& [event_and_recording, periods] : periods_by_event_and_recording)
        if (periods.size() > 1)
            sampled_twice_at_once.insert(event_and_recording.first);

    const auto leader_of = [&](u32 loaded_number) {
        const first_alike& first = firsts[loaded_number];
        return sampled_twice_at_once.contains(first.at_any_period) ? first.at_this_period
                                                                   : first.at_any_period;
    };
    std::map<u32, std::set<u32>> periods_by_leader;
    for (const u32 number : counted_contexts) {
        const u32 loaded_number = samples.contexts[number].event;
        periods_by_leader[leader_of(loaded_number)].insert(firsts[loaded_number].at_this_period);
    }

    report_events result{.numbers = std::vector<u32>(samples.events.size(), no_index)};
    for (const auto& [leader, periods] : periods_by_leader) {
        for (u32 loaded_number = 0; loaded_number < samples.events.size(); ++loaded_number)
            if (leader_of(loaded_number) == leader)
                result.numbers[loaded_number] = static_cast<u32>(result.events.size());
        result.events.push_back(summed_over(periods, samples.events));
    }
    return result;
}

} // namespace op
