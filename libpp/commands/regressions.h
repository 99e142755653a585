#pragma once

#include "libpp/output/difference.h"

namespace op {

/// A message for each thing that rose by more than noise and than `limit`, which is --fail-above: points of a
/// share, or percent of the baseline's total cost. Totals come first.
strings find_regressions(const comparison& compared, const profile& after, double limit);

} // namespace op
