#pragma once

#include "libutil++/base/address.h"

#include <optional>

namespace op {

/// What /proc tells about the times at which a process can have written.
struct writer_times {
    i64 started = 0;          ///< on CLOCK_MONOTONIC, or earlier; 0 if it is not known
    i64 namespace_offset = 0; ///< by which its time namespace is ahead of the samples' clock
};

/// The CPU's counter that a jitdump may be stamped with: x86's TSC, or AArch64's CNTVCT_EL0. Nothing on other
/// architectures.
std::optional<u64> read_cpu_counter();

/// Turns the timestamps of one jitdump into CLOCK_MONOTONIC, the samples' clock. A header names only the
/// CPU's counter, so any other wrong clock is recognised by a stamp outside the writer's life. The header's
/// own stamp proves nothing: V8 and CPython put the time of day there.
class jit_clock {
public:
    /// The header says that the stamps are the CPU's counter.
    void use_cpu_counter();
    /// After each look at the file's size, since all stamps up to there are from the past.
    void note_look(const writer_times& writer);
    /// Nothing from the first stamp on that cannot be right.
    std::optional<u64> time_of(u64 stamp);
    bool is_matched() const { return is_matched_; }

private:
    /// One instant on both clocks.
    struct reading {
        u64 ticks = 0;
        i64 time = 0;
    };
    static reading read_both();
    std::optional<i64> convert(u64 stamp) const;

    bool is_matched_ = true;
    bool uses_cpu_counter_ = false;
    writer_times writer_;
    i64 looked_at_ = 0;
    /// The counter's rate is measured from `oldest_` to `newest_`. `middle_` is the next `oldest_`.
    reading oldest_, middle_, newest_;
};

} // namespace op
