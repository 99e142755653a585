#include "libpp/select/timeline.h"

#include "libutil++/os/process.h"

namespace op {
namespace {

/// An interval's start and end leave slices that are too short to have a rate of samples. Each joins a
/// neighbour.
std::vector<time_span> without_slivers(const std::vector<time_span>& sorted)
{
    constexpr i64 shortest_slot = 50 * millisecond;
    std::vector<time_span> slots;
    bool follows_long_slice = false;
    for (const time_span& slice : sorted) {
        const bool follows_on = !slots.empty() && slice.start < slots.back().end + shortest_slot;
        const bool is_sliver = slice.length() < shortest_slot;
        if (follows_on && (slots.back().length() < shortest_slot || (is_sliver && follows_long_slice)))
            slots.back().widen(slice);
        else
            slots.push_back(slice);
        follows_long_slice = !is_sliver;
    }
    return slots;
}

} // namespace

std::vector<time_span> timeline_of(std::vector<time_span> slices, size_t most_slots)
{
    std::ranges::stable_sort(slices, {}, &time_span::start);
    const std::vector<time_span> parts = without_slivers(slices);
    std::vector<time_span> slots(std::min(most_slots, parts.size()));
    for (size_t number = 0; number < parts.size(); ++number)
        slots[number * slots.size() / parts.size()].widen(parts[number]);
    return slots;
}

} // namespace op
