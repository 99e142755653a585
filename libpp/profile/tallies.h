#pragma once

#include "libop/model/count_table.h"

namespace op {

/// One tally for each of a profile's classes.
using tallies = std::vector<tally>;

/// Its value means something only if the classes share one event.
tally sum_of(const tallies& counts);
/// In these two, `sum` grows to hold what is added.
void add_to(tallies& sum, const tallies& more);
void add_in_class(tallies& sum, size_t klass, const tally& amount);
/// A share of the value, and not of the count.
double percent_of(const tally& part, const tally& whole);

} // namespace op
