#pragma once

#include "libpp/output/layout.h"

namespace op {

/// Who calls whom, and how many samples were taken during those calls. Each group has rows of its own.
struct call_graph {
    /// Keyed by the number of the other function's row. A recursive call counts once for each frame.
    using calls = std::map<u32, tallies>;

    struct entry {
        calls callers;
        calls callees;
        tallies inclusive; ///< samples with the function anywhere in their stack; recursion counts once
        /// What no callee accounts for. These are the row's own samples, but for waits: each is the row's
        /// that asked to wait, and goes on through its callees to the scheduler.
        tallies self;
    };

    std::vector<symbol_row> rows; ///< with their own samples; also for functions that only call others
    std::vector<entry> entries;   ///< one for each row

    /// `row` must be an element of `rows`.
    const entry& entry_of(const symbol_row& row) const
    {
        return entries[static_cast<size_t>(&row - rows.data())];
    }
};

/// From the profile's stacks, and from the arcs of OProfile's sessions.
call_graph build_call_graph(const profile& sampled);

} // namespace op
