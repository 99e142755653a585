#pragma once

#include "tests/fixtures.h"

namespace op {

inline session_contents contents_at(const std::string& path, time_range range = {})
{
    session_contents contents;
    read_session(path, {range}, contents);
    return contents;
}

/// Counts by a text for each place and each stack, with the saved names. Equal for equal samples, however
/// they are numbered.
inline std::map<std::string, u64> spelt_out(const sample_counts& samples)
{
    const auto text_of = [&](frame place) {
        const image_samples& holder = samples.images[place.image];
        const auto next = holder.symbols.upper_bound(place.where.bits());
        const std::string name = next == holder.symbols.begin() ? "?" : std::prev(next)->second.function.name;
        return strf("{}:{}@{}", holder.image.name, name, place.where.bits());
    };
    std::map<std::string, u64> counts;
    for (u32 image = 0; image < samples.images.size(); ++image)
        for (const count_table::entry& entry : samples.images[image].counts.entries())
            counts[text_of({image, location::from_bits(entry.place)})] += entry.amount.count;
    for (const count_table::entry& entry : samples.stack_counts.entries()) {
        std::string stack;
        for (auto node = static_cast<u32>(entry.place); node != 0; node = samples.stacks[node].parent)
            stack += " < " + text_of(samples.frames[samples.stacks[node].label]);
        counts[stack] += entry.amount.count;
    }
    return counts;
}

} // namespace op
