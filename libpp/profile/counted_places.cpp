#include "libpp/profile/counted_places.h"

#include "libpp/select/wall.h"

#include <tsl/robin_map.h>

namespace op {
namespace {

/// The samples of one context that are counted at one frame.
struct counting_place {
    frame where;
    u64 unclaimed_value = 0; ///< what no stack has been found for yet
};

/// A stack, and those of its frames at which it may be counted, innermost first.
struct stack_with_candidates {
    const count_table::entry* stack;
    std::vector<counting_place*> candidates;
};

using counting_places = tsl::robin_map<u64, counting_place, number_hash>;

u64 counting_place_key(u32 context_number, u32 frame_number)
{
    return u64{context_number} << 32 | frame_number;
}

bool is_in_script(const loaded_samples& samples, u32 image_number)
{
    return samples.images[image_number].image.kind == image_kind::interpreted;
}

/// By context: whether any of its samples may be counted at another frame than the innermost.
std::vector<bool> contexts_with_exceptions(const loaded_samples& samples)
{
    std::vector<bool> has_exceptions;
    for (const loaded_context& origin : samples.contexts)
        has_exceptions.push_back(is_wait(samples.events[origin.event]));
    for (u32 image_number = 0; image_number < samples.images.size(); ++image_number)
        if (is_in_script(samples, image_number))
            for (const count_table::entry& entry : samples.images[image_number].counts.entries())
                has_exceptions[entry.context] = true;
    return has_exceptions;
}

counting_places find_counting_places(const loaded_samples& samples, const std::vector<bool>& has_exceptions)
{
    frame_table frames = samples.frames; // looking a frame up adds it if it is in no stack
    counting_places places;
    for (u32 image_number = 0; image_number < samples.images.size(); ++image_number) {
        for (const count_table::entry& entry : samples.images[image_number].counts.entries()) {
            if (!has_exceptions[entry.context])
                continue;
            const frame where{image_number, location::from_bits(entry.place)};
            places[counting_place_key(entry.context, frames.add(where))] = {where, entry.amount.value};
        }
    }
    return places;
}

/// A wait may be counted at any frame. Another sample is counted at its innermost, or at its script's.
stack_with_candidates with_candidates(const count_table::entry& stack, const loaded_samples& samples,
                                      counting_places& places)
{
    const bool is_waiting = is_wait(samples.events[samples.contexts[stack.context].event]);
    stack_with_candidates result{&stack};
    for (auto node = static_cast<u32>(stack.place); node != 0; node = samples.stacks[node].parent) {
        const u32 frame_number = samples.stacks[node].label;
        const bool is_scripts = is_in_script(samples, samples.frames[frame_number].image);
        if (!is_waiting && !is_scripts && node != stack.place)
            continue;
        if (const auto found = places.find(counting_place_key(stack.context, frame_number));
            found != places.end())
            result.candidates.push_back(&found.value());
        if (is_scripts)
            break;
    }
    return result;
}

/// The innermost candidate that still has room for the stack's value.
frame claim_place(const stack_with_candidates& claiming)
{
    const u64 value = claiming.stack->amount.value;
    for (counting_place* candidate : claiming.candidates) {
        if (candidate->unclaimed_value >= value) {
            candidate->unclaimed_value -= value;
            return candidate->where;
        }
    }
    return claiming.candidates.back()->where;
}

} // namespace

void counted_places::find_exceptions()
{
    const std::vector<bool> has_exceptions = contexts_with_exceptions(samples_);
    if (std::find(has_exceptions.begin(), has_exceptions.end(), true) == has_exceptions.end())
        return;
    counting_places places = find_counting_places(samples_, has_exceptions);
    std::vector<stack_with_candidates> stacks;
    for (const count_table::entry& stack : samples_.stack_counts.entries())
        if (has_exceptions[stack.context])
            stacks.push_back(with_candidates(stack, samples_, places));

    // A stack that was cut short is counted at a frame that whole stacks only pass through. Those with the
    // least choice go first, and so use that frame's value up.
    std::ranges::stable_sort(stacks, {},
                             [](const stack_with_candidates& one) { return one.candidates.size(); });
    for (const stack_with_candidates& one : stacks)
        if (!one.candidates.empty())
            exceptions_.emplace(std::pair(one.stack->context, one.stack->place), claim_place(one));
}

frame counted_places::of(const count_table::entry& stack) const
{
    const auto found = exceptions_.find({stack.context, stack.place});
    if (found != exceptions_.end())
        return found->second;
    return samples_.frames[samples_.stacks[static_cast<u32>(stack.place)].label];
}

} // namespace op
