#pragma once

#include "libop/model/sample_counts.h"

#include <array>
#include <span>

namespace op {

/// Enters stacks into a sample set, some hundreds at a time. Each step down the tree is likely to miss the
/// cache, so all stacks of a batch take their steps side by side, and the waits overlap.
class stack_counter {
public:
    /// `stack` is innermost first.
    void add(sample_counts& samples, u32 context, tally amount, std::span<const frame> stack, u32 slice = 0);
    /// Enters the stacks that are waiting. After this, another set may be used.
    void finish(sample_counts& samples);

private:
    /// A frame that a stack does not share with the one before it.
    struct step {
        frame place;
        u32 above;           ///< the step to the caller
        u32 sibling;         ///< another step with the same caller
        u32 first_below = 0; ///< a step to one of its callees
        u32 label = 0;       ///< its frame's number
        u32 node = 0;        ///< in the tree; 0 until it is known
    };
    struct waiting_stack {
        u32 context;
        u32 slice;
        u32 last_step;
        tally amount;
    };

    void find_old_nodes(const prefix_tree& tree);

    std::vector<step> steps_{step()}; ///< the first stands for the root
    std::vector<waiting_stack> stacks_;
    /// By context: the steps of the last stack, outermost first.
    std::array<std::vector<u32>, 64> last_paths_;
};

} // namespace op
