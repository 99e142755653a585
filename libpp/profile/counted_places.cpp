#include "libpp/profile/counted_places.h"

#include "libpp/select/wall.h"

#include <tsl/robin_map.h>

namespace op {
namespace {

/// The waits of one context that are counted at one frame.
struct waiting_place {
    frame where;
    u64 unclaimed_time = 0; ///< what no stack has been found for yet
};

/// A stack of waits, and those of its frames at which its context has waits counted, innermost first.
struct wait_with_candidates {
    const count_table::entry* stack;
    std::vector<waiting_place*> candidates;
};

using waiting_places = tsl::robin_map<u64, waiting_place, number_hash>;

u64 waiting_place_key(u32 context_number, u32 frame_number)
{
    return u64{context_number} << 32 | frame_number;
}

std::vector<bool> contexts_of_waits(const loaded_samples& samples)
{
    std::vector<bool> is_waiting;
    for (const loaded_context& origin : samples.contexts)
        is_waiting.push_back(is_wait(samples.events[origin.event]));
    return is_waiting;
}

waiting_places find_waiting_places(const loaded_samples& samples, const std::vector<bool>& is_waiting)
{
    frame_table frames = samples.frames; // looking a frame up adds it if it is in no stack
    waiting_places places;
    for (u32 image_number = 0; image_number < samples.images.size(); ++image_number) {
        for (const count_table::entry& entry : samples.images[image_number].counts.entries()) {
            if (!is_waiting[entry.context])
                continue;
            const frame where{image_number, location::from_bits(entry.place)};
            places[waiting_place_key(entry.context, frames.add(where))] = {where, entry.amount.value};
        }
    }
    return places;
}

wait_with_candidates with_candidates(const count_table::entry& stack, const prefix_tree& stacks,
                                     waiting_places& places)
{
    wait_with_candidates wait{&stack};
    for (auto node = static_cast<u32>(stack.place); node != 0; node = stacks[node].parent) {
        const auto found = places.find(waiting_place_key(stack.context, stacks[node].label));
        if (found != places.end())
            wait.candidates.push_back(&found.value());
    }
    return wait;
}

/// The innermost candidate that still has room for the wait's time.
frame claim_place(const wait_with_candidates& wait)
{
    const u64 time = wait.stack->amount.value;
    for (waiting_place* candidate : wait.candidates) {
        if (candidate->unclaimed_time >= time) {
            candidate->unclaimed_time -= time;
            return candidate->where;
        }
    }
    return wait.candidates.back()->where;
}

} // namespace

void counted_places::find_waits()
{
    const std::vector<bool> is_waiting = contexts_of_waits(samples_);
    if (std::find(is_waiting.begin(), is_waiting.end(), true) == is_waiting.end())
        return;
    waiting_places places = find_waiting_places(samples_, is_waiting);
    std::vector<wait_with_candidates> waits;
    for (const count_table::entry& stack : samples_.stack_counts.entries())
        if (is_waiting[stack.context])
            waits.push_back(with_candidates(stack, samples_.stacks, places));

    // A stack that was cut short is counted at a frame that whole stacks only pass through. Those with the
    // least choice go first, and so use that frame's time up.
    std::ranges::stable_sort(waits, {},
                             [](const wait_with_candidates& wait) { return wait.candidates.size(); });
    for (const wait_with_candidates& wait : waits)
        if (!wait.candidates.empty())
            places_of_waits_.emplace(std::pair(wait.stack->context, wait.stack->place), claim_place(wait));
}

frame counted_places::of(const count_table::entry& stack) const
{
    const auto found = places_of_waits_.find({stack.context, stack.place});
    if (found != places_of_waits_.end())
        return found->second;
    return samples_.frames[samples_.stacks[static_cast<u32>(stack.place)].label];
}

} // namespace op
