#pragma once

#include "libpp/output/cost_noise.h"
#include "libpp/output/cost_sides.h"

/// What a reader must know to trust a comparison of costs. All text is safe to print.
namespace op {

/// How the runs' totals in one event vary.
struct spread_of_runs {
    cost_series totals;
    double assumed = 0;
    std::optional<run_place> outlier;
};

/// A header line for each side, and one that tells what a cost is of.
strings describe_sides(const cost_sides& sides);
/// Adds header lines: where the noise comes from, and which run is an outlier.
void describe_spread(const cost_sides& sides, u32 event_number, const spread_of_runs& spread, strings& lines);
/// A sentence for each thing that makes a side's cost too low, or the two sides unlike. It is defined in
/// cost_doubts.cpp.
strings doubts_about_costs(const cost_sides& sides);

} // namespace op
