#include "daemon/count/stack_counter.h"

namespace op {

void stack_counter::add(sample_counts& samples, u32 context, tally amount, std::span<const frame> stack,
                        u32 slice)
{
    constexpr size_t steps_in_a_batch = 4000, stacks_in_a_batch = 1024;
    // Successive stacks mostly share their outer frames.
    std::vector<u32>& path = last_paths_[context % last_paths_.size()];
    const auto from_outside = [&](size_t depth) { return stack[stack.size() - 1 - depth]; };
    size_t depth = 0;
    while (depth < std::min(stack.size(), path.size()) && steps_[path[depth]].place == from_outside(depth))
        ++depth;
    path.resize(depth);
    for (; depth < stack.size(); ++depth) {
        const u32 above = path.empty() ? 0 : path.back();
        const auto fresh = static_cast<u32>(steps_.size());
        steps_.push_back({from_outside(depth), above, steps_[above].first_below});
        steps_[above].first_below = fresh;
        path.push_back(fresh);
    }
    stacks_.push_back({context, slice, path.back(), amount});
    if (steps_.size() >= steps_in_a_batch || stacks_.size() >= stacks_in_a_batch)
        finish(samples);
}

/// Gives each step its node, if the tree has that already. It goes level by level, since the look-ups of one
/// level do not depend on each other, and so can all be prefetched.
void stack_counter::find_old_nodes(const prefix_tree& tree)
{
    std::vector<u32> level, next;
    const auto add_steps_below = [&](const step& s, std::vector<u32>& list) {
        for (u32 below = s.first_below; below != 0; below = steps_[below].sibling)
            list.push_back(below);
    };
    for (add_steps_below(steps_[0], level); !level.empty(); level.swap(next)) {
        next.clear();
        for (const u32 number : level)
            tree.prefetch(steps_[steps_[number].above].node, steps_[number].label);
        for (const u32 number : level) {
            step& s = steps_[number];
            s.node = tree.find(steps_[s.above].node, s.label);
            if (s.node != 0)
                add_steps_below(s, next);
        }
    }
}

void stack_counter::finish(sample_counts& samples)
{
    samples.frames.add_all(
        steps_.size() - 1, [&](size_t i) { return steps_[i + 1].place; },
        [&](size_t i, u32 label) { steps_[i + 1].label = label; });
    find_old_nodes(samples.stacks);
    // In order of arrival, which puts most new nodes right behind their parents, as the format likes it.
    for (step& s : std::span(steps_).subspan(1))
        if (s.node == 0)
            s.node = samples.stacks.child(steps_[s.above].node, s.label);
    for (const waiting_stack& s : stacks_)
        samples.stack_counts.add(s.context, steps_[s.last_step].node, s.amount, s.slice);
    steps_.assign(1, {});
    stacks_.clear();
    for (std::vector<u32>& path : last_paths_)
        path.clear();
}

} // namespace op
