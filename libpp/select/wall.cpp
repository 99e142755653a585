#include "libpp/select/wall.h"

namespace op {
namespace {

/// Null for a recording without waits. A second clock would cover the same time again.
const event* wall_clock_of(const recording_info& recording)
{
    if (!records_waits(recording))
        return nullptr;
    for (const event& counted : recording.events)
        if (folded_event_name(counted.name) == wall_clock_name)
            return &counted;
    return nullptr;
}

} // namespace

bool records_waits(const recording_info& recording)
{
    return std::ranges::any_of(recording.events, is_wait);
}

std::vector<bool> wall_contexts_of(const session_contents& data)
{
    std::vector<const event*> clocks;
    for (const recording_info& recording : data.recordings)
        clocks.push_back(wall_clock_of(recording));
    std::vector<bool> is_part;
    for (const loaded_context& origin : data.samples.contexts) {
        const event& counted = data.samples.events[origin.event];
        const event* clock = clocks[origin.recording];
        is_part.push_back(is_wait(counted) || (clock && counted == *clock));
    }
    return is_part;
}

} // namespace op
