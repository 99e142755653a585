#pragma once

#include "libpp/output/html_functions.h"

namespace op {

/// A function and a line in it, as a level of a stack.
struct html_frame {
    u32 function = 0;      ///< in html_functions
    u32 side = 0;          ///< whose `source` it is
    u32 source = no_index; ///< in `profile::source_files`
    u32 line = 0;
    bool is_inlined = false;

    auto operator<=>(const html_frame&) const = default;
};

/// A stack row of one side, in the page's tree.
struct html_sample {
    u32 node;
    u32 counted_node; ///< the node or an ancestor: the frame whose own cost it is
    u32 side;
    const stack_row* row;
};

/// The stacks of the HTML report, with a level for each inlined call. Both sides of a comparison share the
/// tree. Its labels are numbers in `frames`.
struct html_stacks {
    /// Keeps a page small enough to open.
    static constexpr u32 usual_node_limit = 2'000'000;

    /// With `is_flat`, callers are left out. Once the tree has `node_limit` nodes, the lighter stacks that
    /// remain lose most frames between their known callers and their innermost function.
    html_stacks(const std::vector<const profile*>& sides, html_functions& functions, bool is_flat,
                u32 node_limit = usual_node_limit);

    interner<html_frame> frames;
    prefix_tree tree;
    std::vector<html_sample> samples;
    double shortened_percent = 0; ///< the share of the samples whose stacks lost frames
};

} // namespace op
