#pragma once

#include "libpp/output/layout.h"

namespace op {

/// One function in two profiles.
struct difference_row {
    const profile* owner = nullptr;     ///< the new profile, or the baseline if only that has the function
    const symbol_row* symbol = nullptr; ///< its row in `owner`
    tallies old_counts;
    tallies new_counts;
    bool significant = false; ///< its share in some class changed by more than sampling noise
    double points = 0;        ///< the largest significant rise of its share, in percentage points
};

/// A differential profile. It points into both profiles.
struct comparison {
    const profile& baseline;
    std::vector<difference_row> rows; ///< in the new profile's order, and then those that it lacks
};

/// Pairs functions by their name and their image's name, so that a rebuilt binary matches. Throws if the two
/// profiles' classes do not match.
comparison compare_profiles(const profile& before, const profile& after, const layout& how);

} // namespace op
