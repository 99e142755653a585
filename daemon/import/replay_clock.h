#pragma once

#include "daemon/import/perf_format.h"
#include "daemon/import/survey.h"
#include "libop/model/sample_set.h"
#include "libutil++/os/process.h"

namespace op {

/// A live collector begins its passes and ends its intervals by a timer. This does the same by the times of a
/// recording's records.
class replay_clock {
public:
    /// What is due before the next record is counted.
    struct due_work {
        bool new_pass = false;
        bool new_interval = false;
    };

    /// `end` is the wall-clock time of the recording's last record.
    replay_clock(const recording_survey& survey, i64 end)
        : wall_offset_(static_cast<u64>(end) - survey.last_time), now_(survey.first_time), pass_start_(now_),
          interval_start_(now_)
    {
    }

    due_work advance_to(u64 record_time)
    {
        constexpr u64 pass_length = 100 * millisecond;
        constexpr u64 interval_length = 10 * second;
        constexpr u64 most_intervals = 10'000; // the last one takes all the rest
        if (record_time <= now_ || record_time >= perf_format::first_false_time)
            return {};
        now_ = record_time;
        const due_work due{.new_pass = now_ - pass_start_ > pass_length,
                           .new_interval =
                               now_ - interval_start_ > interval_length && intervals_ < most_intervals};
        if (due.new_pass)
            pass_start_ = now_;
        return due;
    }

    /// Ends the current interval, and returns its span on the wall clock.
    time_span end_interval()
    {
        const i64 last = wall_time(now_);
        const i64 first = std::min(wall_time(interval_start_), last);
        interval_start_ = now_;
        ++intervals_;
        return {first, last + 1};
    }

    /// The wall clock minus that of the records, modulo 2^64.
    u64 wall_offset() const { return wall_offset_; }

private:
    /// A damaged recording may have any times, and those of a session must be positive and safe to add up.
    i64 wall_time(u64 record_time) const
    {
        constexpr i64 latest_wall_time = INT64_MAX / 4;
        return std::clamp<i64>(static_cast<i64>(record_time + wall_offset_), 1, latest_wall_time);
    }

    u64 wall_offset_; ///< modulo 2^64
    u64 now_;
    u64 pass_start_;
    u64 interval_start_;
    u64 intervals_ = 1;
};

} // namespace op
