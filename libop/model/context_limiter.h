#pragma once

#include "libop/model/context.h"
#include "libutil++/base/interner.h"

namespace op {

/// Bounds the contexts of one interval, whatever names the profiled programs give their threads. Beyond a
/// bound, labels get `folded_label_value`. The labels that reports make rows and columns of are never folded:
/// the executable, and what --separate keeps apart.
class context_limiter {
public:
    /// Label sets for one executable, so that one program cannot use up the room of the others.
    static constexpr u32 most_sets_for_one_program = 1024;
    /// Beyond this, thread names and command lines are folded. Beyond twice this, users and cgroups are too.
    static constexpr u32 most_sets = 4096;

    explicit context_limiter(bool separates_cgroups) : separates_cgroups_(separates_cgroups) {}

    /// The number in `contexts` of this context, or of the one that it is folded into.
    u32 add(const context& wanted, interner<context>& contexts);

private:
    context with_all_folded(context wanted) const;

    bool separates_cgroups_;
    /// How many contexts there are with each set of labels that are never folded.
    std::map<context, u32> variants_;
    /// The first context of each such set would be needed anyway, and does not count.
    u32 extra_sets_ = 0;
};

} // namespace op
