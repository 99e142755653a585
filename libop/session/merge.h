#pragma once

#include "libop/session/records.h"
#include "libutil++/os/folder.h"

#include <span>

namespace op {

/// In place of the signature of a segment that is damaged, or has no intervals that can be joined.
constexpr u64 never_merged = 0;

/// Neighbouring segments that should become one, with fewer intervals.
struct merge_plan {
    size_t first = 0;
    size_t count = 0;
};

/// The merge that loses the least detail for its age, if any is allowed. No merged interval is longer than
/// a day, spans a step back of the clock, or comes from more than `most_bytes`.
std::optional<merge_plan> plan_merge(std::span<const segment_entry> closed, u64 most_bytes);

/// Writes and syncs the merged segment. Returns nothing if the sources are damaged, so that the damage
/// stays visible; if they hold private names that this user cannot read; or if no intervals can be joined.
std::optional<segment_entry> merge_segments(const folder& session, std::span<const segment_entry> sources,
                                            u64 new_id);

} // namespace op
