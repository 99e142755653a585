#pragma once

#include "daemon/track/process.h"

#include <span>

namespace op {

/// The stack at which a thread has left its CPU, kept until the length of the wait is known.
class wait_stack {
public:
    /// `frames` is innermost first, and showed the thread at the time `seen`.
    void assign(std::span<const code_place> frames, stack_end end, const process& owner, u64 seen);
    void clear();

    bool empty() const { return frames_.empty(); }
    /// Whether it is the stack of a wait of that process which lasted until that time.
    bool applies_to(const process& owner, u64 until) const
    {
        return !empty() && process_id_ == owner.id && seen_ <= until;
    }
    std::span<const code_place> frames() const { return frames_; }
    stack_end end() const { return end_; }
    /// Every wait ends in the scheduler, so a row for the innermost frame would say nothing. This is the
    /// frame that a wait is counted at instead: the innermost in a module or a script, or else in user code
    /// outside the C and C++ runtime.
    u32 counted_frame() const { return counted_frame_; }

private:
    std::vector<code_place> frames_;
    std::vector<image_pointer> images_; ///< keeps those of the frames alive
    stack_end end_ = stack_end::whole;
    u32 counted_frame_ = 0;
    u64 process_id_ = 0, seen_ = 0;
};

} // namespace op
