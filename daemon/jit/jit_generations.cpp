#include "daemon/jit/jit_generations.h"

namespace op {

const jit_generations::entry* jit_generations::find(u64 address) const
{
    const auto* range = ranges_.find(address);
    return range && range->value.function.size != 0 ? &range->value : nullptr;
}

bool jit_generations::overlaps(const jit_function& function) const
{
    bool has_any = false;
    ranges_.overlapping(function.start, function.end(), [&](const auto&) { has_any = true; });
    return has_any;
}

const jit_generations::entry* jit_generations::add(const jit_function& function, bool is_first)
{
    int generation = 0;
    if (!is_first) {
        ranges_.overlapping(function.start, function.end(), [&](const auto& old) {
            generation = std::max<int>(generation, old.value.generation);
        });
        ++generation;
    }
    if (generation >= first_for_late_names)
        return nullptr;
    highest_ = std::max(highest_, static_cast<u16>(generation));
    ranges_.assign(function.start, function.end(), {static_cast<u16>(generation), function});
    return find(function.start);
}

void jit_generations::forget_down_to(size_t most)
{
    std::vector<range_map<entry>::range> all;
    std::vector<u64> frames;
    ranges_.overlapping(0, UINT64_MAX, [&](const auto& range) {
        all.push_back(range);
        frames.push_back(range.value.frames);
    });
    if (all.size() <= most)
        return;
    // Each function that is kept also divides the ranges around it.
    const auto first_dropped = frames.begin() + static_cast<std::ptrdiff_t>(most / 2);
    std::nth_element(frames.begin(), first_dropped, frames.end(), std::greater());
    const auto is_kept = [&](size_t number) { return all[number].value.frames > *first_dropped; };

    for (size_t next = 0; next < all.size();) {
        if (is_kept(next)) {
            // What was hot long ago must give way in the end.
            ranges_.find(all[next].start)->value.frames -= all[next].value.frames / 4;
            ++next;
            continue;
        }
        const u64 start = all[next].start;
        u16 generation = 0;
        for (; next < all.size() && !is_kept(next); ++next)
            generation = std::max(generation, all[next].value.generation);
        ranges_.assign(start, all[next - 1].end, {generation});
    }
}

} // namespace op
