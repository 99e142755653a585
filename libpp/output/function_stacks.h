#pragma once

#include "libpp/profile/profile.h"

#include <span>

namespace op {

/// A profile's stacks by function instead of by address, with inlined functions as frames of their own.
struct function_stacks {
    /// The tree's labels are function numbers, or `labels[function]` if that is given. Functions with one
    /// label then share their nodes.
    explicit function_stacks(const profile& sampled, std::span<const u32> labels = {});

    prefix_tree tree;
    std::vector<u32> nodes; ///< for each node of `profile::stacks` that a row uses, its node in `tree`
};

} // namespace op
