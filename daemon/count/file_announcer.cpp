#include "daemon/count/file_announcer.h"

#include <bit>

namespace op {

void announce_hit(const live_image& sampled, const hit_counts& hits, const file_listener& listener)
{
    image_file& file = *sampled.file;
    if (!listener || !file.was_ever_opened())
        return;
    const auto announce = [&](bool prominent) {
        listener(file.description(sampled.described), file.for_keeper(), prominent);
    };

    if (file.is_closed_at_times()) {
        // It may not be at hand when the interval ends, so the keeper has to decide on it meanwhile.
        if (hits.in_interval == 1)
            file.offer_to_keeper_again();
        if (std::has_single_bit(hits.in_interval) && file.is_needed_by_keeper())
            announce(is_prominent(hits.in_interval, hits.busy_samples_in_interval));
        return;
    }
    if (!std::has_single_bit(file.hits()))
        return;
    // The system's own files are not overwritten in place, so a copy can wait for the end of the interval. If
    // one has been in use since before the recording, so can its fingerprint, which keeps that work out of a
    // short profile.
    const bool needs_fingerprint_now = file.hits() == 1 && !file.was_in_use_before();
    if (needs_fingerprint_now || !is_system_path(sampled.described.name))
        announce(false);
}

} // namespace op
