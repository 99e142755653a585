#pragma once

#include "libpp/output/cost_sides.h"
#include "libpp/output/difference.h"

namespace op {

/// Compares what the total, each group and each function cost, whatever the threshold. Rows are ordered by
/// the first event. The result points into the sides' sums. Throws if their classes do not match.
comparison compare_costs(const cost_sides& sides, const layout& how, demangling mode);

/// Groups, and the rows of each, with the largest change in this event first. The layout may reverse that,
/// or keep the rows in the order of its --sort.
void order_by_change(std::vector<difference_row>& rows, const std::vector<difference_row>& groups,
                     size_t event_number, const layout& how);

} // namespace op
