#pragma once

#include "daemon/unwind/sleeper_unwinder.h"

namespace op {

/// A bit for each column.
using register_set = u64;

constexpr register_set only_register(u64 reg)
{
    return register_set{1} << reg;
}

/// Stands between the unwinder and the code during one walk. It tracks which registers are known, and ends
/// the walk at a rule that needs another. A rule that counts from an unknown fp is changed to count from sp.
class register_guard final : public code_map {
public:
    register_guard(const architecture& cpu, register_set known, sleeper_code_map& code)
        : cpu_(cpu), known_(known), code_(code)
    {
    }

    const unwind_rule* enter(const visit& frame) override;

    /// Takes the unwinder's result, and gives the real one. If the walk went astray after a rule was changed,
    /// the frames since then are dropped.
    stack_end judge(stack_end end);
    /// Whether the walk ended at its first frame, for lack of nothing but the return address.
    bool lacks_link_register() const { return lacks_return_address_ && resumed_.size() == 1; }
    /// For each frame, the address at which it goes on.
    const std::vector<u64>& resumed() const { return resumed_; }

private:
    const unwind_rule* give_up();
    bool count_from_sp();
    register_set known_in_caller() const;

    const architecture& cpu_;
    register_set known_;
    sleeper_code_map& code_;
    unwind_rule rule_;
    std::vector<u64> resumed_;
    std::optional<size_t> frames_up_to_change_; ///< with the first whose rule was changed
    bool lacks_return_address_ = false;
    bool has_given_up_ = false;
};

} // namespace op
