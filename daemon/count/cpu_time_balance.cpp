#include "daemon/count/cpu_time_balance.h"

#include <algorithm>

namespace op {

u32 cpu_time_balance::add_sample(u64 length, u64 period)
{
    // Whole periods without a tick were taken by the host, or their samples were lost. Nothing tells which
    // code they belong to.
    const bool has_missed_ticks = length > 2 * period;
    add_run(has_missed_ticks ? period + length % period : length);

    const auto one_sample = static_cast<i64>(period);
    const i64 tolerance = 8 * one_sample;
    // A larger difference is not carried forward, since later samples may be in quite other code.
    const i64 most_carried = 4 * tolerance;
    unsampled_ = std::clamp(unsampled_ - one_sample, -most_carried, most_carried);
    if (unsampled_ > tolerance) {
        unsampled_ -= one_sample;
        return 2;
    }
    if (unsampled_ < -tolerance) {
        unsampled_ += one_sample;
        return 0;
    }
    return 1;
}

} // namespace op
