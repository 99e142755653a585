#pragma once

#include "daemon/track/live_image.h"

namespace op {

/// Whether an image has enough of an interval's samples to be worth a copy, however large it is.
inline bool is_prominent(u64 own_samples, u64 all_samples)
{
    constexpr u64 fewest_samples = 8;
    return own_samples >= fewest_samples && own_samples * 100 >= all_samples;
}

/// Hears of a sampled file before its interval ends, while it can still be read.
using file_listener = std::function<void(const image&, const file_reference&, bool is_prominent)>;

/// How often a file has been sampled, with the sample at hand.
struct hit_counts {
    u64 in_interval;
    u64 busy_samples_in_interval; ///< in any image
};

/// Tells the listener, which is the image keeper, of a file if this hit is one that it should hear of.
/// The keeper copies a large file only once its hits pay for that, so it hears again whenever they have
/// doubled.
void announce_hit(const live_image& sampled, const hit_counts& hits, const file_listener& listener);

} // namespace op
