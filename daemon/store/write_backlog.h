#pragma once

#include "libop/model/recording_info.h"
#include "libop/model/sample_set.h"

namespace op {

/// Joins intervals in memory between two writes to flash, and keeps what they will take there within a
/// budget.
class write_backlog {
public:
    /// `info` must outlive this.
    write_backlog(const recording_info& info, i64 write_interval)
        : info_(info), write_interval_(write_interval)
    {
    }

    void add(interval next);
    /// Whether it holds a whole write interval of recorded time.
    bool is_due() const { return held_time_ >= write_interval_; }
    /// One interval, and one more for each step of the clock.
    std::vector<interval> take();

private:
    const recording_info& info_;
    i64 write_interval_;
    std::vector<interval> joined_;
    i64 held_time_ = 0;
};

/// Adds an interval to the one before it, within a bound on memory that only costs detail.
void join_sparingly(interval& earlier, const interval& later, bool separates_cgroups);

} // namespace op
