#pragma once

#include "libutil++/os/process.h"

#include <algorithm>

namespace op {

/// How much of their stack copies some samples have needed.
struct stack_need {
    /// For a stack that may go on beyond its copy.
    static constexpr u32 more_than_copied = UINT32_MAX;

    u64 samples = 0;
    u32 most_bytes = 0;

    stack_need& operator+=(const stack_need& other)
    {
        samples += other.samples;
        most_bytes = std::max(most_bytes, other.most_bytes);
        return *this;
    }
};

/// Chooses how much of the stack the kernel copies, since the sampled program pays for each byte.
///
/// Copies shrink to what the stacks of a trial period have needed, with room to spare. A stack that outgrows
/// them is cut until the collector has seen it. So the first such stack brings back the full size, and makes
/// the next trial four times as long.
class copy_sizer {
public:
    /// Times are monotonic.
    copy_sizer(u32 full_size, i64 now) : full_size_(full_size), size_(full_size), trial_start_(now) {}

    /// Takes the need of the samples since the last call.
    void update(const stack_need& need, i64 now);
    /// In bytes.
    u32 size() const { return size_; }
    bool is_shortened() const { return size_ < full_size_; }

private:
    u32 size_for(u32 needed_bytes) const;
    void begin_trial(i64 now);

    u32 full_size_;
    u32 size_;
    i64 trial_start_;
    i64 trial_length_ = 250 * millisecond;
    stack_need in_trial_;
};

} // namespace op
