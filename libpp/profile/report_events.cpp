#include "libpp/profile/report_events.h"

#include "libpp/profile/code.h"
#include "libpp/select/wall.h"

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

/// Appends to `events`, and returns each loaded event's number there, or no_index.
std::vector<u32> add_recorded_events(std::vector<report_event>& events, const loaded_samples& samples,
                                     const std::vector<u32>& counted_contexts, bool merge_unit_masks)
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

    std::vector<u32> numbers(samples.events.size(), no_index);
    for (const auto& [leader, periods] : periods_by_leader) {
        for (u32 loaded_number = 0; loaded_number < samples.events.size(); ++loaded_number)
            if (leader_of(loaded_number) == leader)
                numbers[loaded_number] = static_cast<u32>(events.size());
        events.push_back(summed_over(periods, samples.events));
    }
    return numbers;
}

report_event wall_of(const std::set<u32>& parts)
{
    return {
        .summary = {.name = std::string(wall_event_name), .weighted = true, .unit = value_unit::nanoseconds},
        .periods = {parts.begin(), parts.end()},
        .shows_value = true,
        .is_wall = true};
}

/// Whether each sample is one occurrence with its measured size, so that their number says little. Imports
/// are shown by their samples, whatever they weigh.
bool is_measured(const event& counted, const recording_info& recording)
{
    const bool is_own_recording =
        recording.recorded_by == recording_tool::operf || recording.recorded_by == recording_tool::oprofiled;
    return is_own_recording && counted.weighted && counted.count == 0;
}

void choose_shown_values(report_events& found, const session_contents& data,
                         const std::vector<u32>& counted_contexts)
{
    for (const u32 number : counted_contexts) {
        const loaded_context& origin = data.samples.contexts[number];
        if (is_measured(data.samples.events[origin.event], data.recordings[origin.recording]))
            found.events[found.context_events[number]].shows_value = true;
    }
    // A clock beside a measured time is shown as time too, so that the two can be compared.
    if (std::ranges::any_of(found.events, &report_event::shows_time))
        for (report_event& other : found.events)
            if (other.summary.unit == value_unit::nanoseconds)
                other.shows_value = true;
}

} // namespace

report_events find_report_events(const session_contents& data, const std::vector<u32>& counted_contexts,
                                 const std::vector<bool>& added_up_as_wall, bool merge_unit_masks)
{
    const interner<loaded_context>& contexts = data.samples.contexts;
    const auto is_wall = [&](u32 number) { return !added_up_as_wall.empty() && added_up_as_wall[number]; };
    std::set<u32> wall_parts;
    std::vector<u32> other_contexts;
    for (const u32 number : counted_contexts) {
        if (is_wall(number))
            wall_parts.insert(contexts[number].event);
        else
            other_contexts.push_back(number);
    }

    report_events found;
    const u32 wall_number = wall_parts.empty() ? no_index : 0;
    if (!wall_parts.empty())
        found.events.push_back(wall_of(wall_parts));
    const std::vector<u32> numbers =
        add_recorded_events(found.events, data.samples, other_contexts, merge_unit_masks);
    for (u32 number = 0; number < contexts.size(); ++number)
        found.context_events.push_back(is_wall(number) ? wall_number : numbers[contexts[number].event]);
    choose_shown_values(found, data, counted_contexts);
    return found;
}

} // namespace op
