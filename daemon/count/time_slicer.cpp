#include "daemon/count/time_slicer.h"

#include "libutil++/os/process.h"

#include <algorithm>
#include <utility>

namespace op {

u32 time_slicer::slice_at(u64 time)
{
    constexpr u64 shortest_slice = 100 * millisecond;
    constexpr u64 slices_in_time_so_far = 16;
    if (!is_wanted_ || time == 0) // a recording may have no times
        return 0;
    if (first_time_ == 0)
        first_time_ = time;
    if (borders_.empty())
        borders_.push_back(std::max(time, first_time_));
    while (borders_.back() <= time && borders_.size() + 1 < count_table::most_slices) {
        const u64 time_so_far = borders_.back() - first_time_;
        borders_.push_back(borders_.back() + std::max(shortest_slice, time_so_far / slices_in_time_so_far));
    }
    // Nearly every sample is in the latest slice.
    size_t slice = borders_.size();
    while (slice != 0 && borders_[slice - 1] > time)
        --slice;
    return static_cast<u32>(slice);
}

const std::vector<time_slicer::part>& time_slicer::parts_of_wait(tally wait, u64 end)
{
    u64 start = end - std::min(end, wait.value);
    u32 slice = slice_at(start);
    const u32 last_slice = slice_at(end);
    parts_.clear();
    for (; slice < last_slice; ++slice) {
        const u64 length = borders_[slice] - start;
        parts_.push_back({slice, {0, length}});
        wait.value -= length;
        start += length;
    }
    parts_.push_back({last_slice, wait});
    return parts_;
}

std::vector<u64> time_slicer::take_borders()
{
    return std::exchange(borders_, {});
}

} // namespace op
