#pragma once

#include "libpp/output/layout.h"

#include <span>

namespace op {

/// Stacks by function instead of by address, with inlined functions as frames of their own.
struct function_stacks {
    /// With `labels`, each function's label stands in the tree instead of its number.
    explicit function_stacks(const profile& p, std::span<const u32> labels = {});

    prefix_tree tree;       ///< labels are functions
    std::vector<u32> nodes; ///< for each node of `profile::stacks`
};

struct call_graph {
    struct entry {
        std::map<u32, tallies> callers, callees; ///< by row; a recursive call counts once for each frame
        tallies inclusive;                       ///< recursion counts once
    };
    explicit call_graph(const profile& p);

    std::vector<symbol_row> rows; ///< with their own samples, also for functions that only call
    std::vector<entry> entries;   ///< one for each row

    /// As arrange_rows(), with inclusive samples deciding the order and the threshold.
    std::vector<const symbol_row*> arrange_by_total(const profile& p, const layout& how) const;
    const entry& entry_of(const symbol_row* row) const
    {
        return entries[static_cast<size_t>(row - rows.data())];
    }
};

} // namespace op
