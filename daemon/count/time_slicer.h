#pragma once

#include "libop/model/count_table.h"

namespace op {

/// Divides each interval into slices, so that a report can show the phases of a run that has few intervals.
/// Slices start at 0.1 s, and later are a sixteenth of the time since the first sample. So a run of 3 s has
/// 30, and one of an hour about 130. Times are those of the samples.
class time_slicer {
public:
    /// Without `is_wanted`, an interval is one slice.
    explicit time_slicer(bool is_wanted) : is_wanted_(is_wanted) {}

    /// The number of the open interval's slice that holds this moment.
    u32 slice_at(u64 time);

    struct part {
        u32 slice;
        tally amount;
    };
    /// Deals a wait out to the slices that it lasted through. Its value is its length, and its count goes to
    /// the last part. The result is valid until the next call.
    const std::vector<part>& parts_of_wait(tally wait, u64 end);

    /// Ends the interval. Slice n lies between the borders n - 1 and n, and the last border may lie beyond
    /// the interval's end.
    std::vector<u64> take_borders();

private:
    bool is_wanted_;
    u64 first_time_ = 0;
    std::vector<u64> borders_;
    std::vector<part> parts_;
};

} // namespace op
