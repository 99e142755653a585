#pragma once

#include "libutil++/os/process.h"

namespace op {

/// Limits how many context switches a second get a copy of their stack, which costs the switching thread some
/// microseconds. A burst of up to one second's worth passes whole. Beyond that the copies come in short
/// spells.
class stack_allowance {
public:
    explicit stack_allowance(i64 per_second) : per_second_(per_second), left_(per_second) {}

    void spend_one() { --left_; }
    /// Whether stacks are to be copied from now on. `now` is monotonic.
    bool allows(i64 now)
    {
        const i64 earned = std::min(now - earned_until_, second) * per_second_ / second;
        if (earned != 0)
            earned_until_ = now;
        left_ = std::min(left_ + earned, per_second_);
        const i64 enough_for_a_spell = per_second_ / 20;
        is_allowed_ = left_ > (is_allowed_ ? 0 : enough_for_a_spell);
        return is_allowed_;
    }

private:
    i64 per_second_;
    i64 left_;
    i64 earned_until_ = 0;
    bool is_allowed_ = true;
};

} // namespace op
