#include "daemon/source/copy_sizer.h"

namespace op {

u32 copy_sizer::size_for(u32 needed_bytes) const
{
    constexpr u64 least_room = 1024, step = 512;
    const u64 with_room = u64{needed_bytes} + needed_bytes / 4 + least_room;
    return static_cast<u32>(std::min<u64>((with_room + step - 1) / step * step, full_size_));
}

void copy_sizer::begin_trial(i64 now)
{
    trial_start_ = now;
    in_trial_ = {};
}

void copy_sizer::update(const stack_need& need, i64 now)
{
    constexpr u64 fewest_samples_in_trial = 500;
    constexpr i64 longest_trial = 3600 * second;
    const bool has_cut_a_stack = is_shortened() && need.most_bytes > size_;
    if (has_cut_a_stack) {
        size_ = full_size_;
        trial_length_ = std::min(4 * trial_length_, longest_trial);
        return begin_trial(now);
    }
    size_ = std::max(size_, size_for(need.most_bytes));

    in_trial_ += need;
    if (now - trial_start_ < trial_length_ || in_trial_.samples < fewest_samples_in_trial)
        return;
    const u32 enough = size_for(in_trial_.most_bytes);
    const bool is_worth_the_risk = enough <= (is_shortened() ? size_ / 2 : full_size_ / 4 * 3);
    if (is_worth_the_risk)
        size_ = enough;
    begin_trial(now);
}

} // namespace op
