#pragma once

#include "libutil++/base/address.h"

namespace op {

/// Keeps a thread's sampled CPU time near the time that its context switches show.
///
/// Ticks that fall due while interrupts are off, or while a virtual CPU stands still, are delivered late, and
/// more often to some threads than to others. For a thread that runs for microseconds at a time, that makes
/// its samples wrong by up to a third. A thread that runs for whole periods is never corrected.
class cpu_time_balance {
public:
    /// The thread has run for so long, and has then left its CPU.
    void add_run(u64 length) { unsampled_ += static_cast<i64>(length); }
    /// The thread has run for `length`, and has then got a sample. Returns how often that is to be counted:
    /// 0, 1 or 2 times.
    u32 add_sample(u64 length, u64 period);

private:
    i64 unsampled_ = 0; ///< the measured time less the counted time
};

} // namespace op
