#pragma once

#include "libpp/output/cost_noise.h"
#include "libpp/output/cost_sides.h"

namespace op {

/// Whether an event's occurrences are all counted, and are no time. Such a count has no sampling noise.
bool is_exact_count(const event& counted);
/// The sum of an event's classes.
tally amount_of_event(const profile& sampled, const tallies& counts, u32 event_number);

/// Turns one run's samples of one event into costs, each with its sampling noise.
class run_meter {
public:
    /// `wanted` is an event of the run's side. `run` must outlive this.
    run_meter(const cost_run& run, const report_event& wanted);

    /// `counts` is in the classes of the run's own profile, or empty.
    run_cost cost_of(const tallies& counts) const;

private:
    const cost_run& run_;
    u32 event_;                ///< in the run's profile, or no_index
    size_t largest_class_ = 0; ///< of that event
    double total_value_ = 0;
    double chance_in_total_ = 1; ///< the total's variance, as a part of a Poisson count's
};

} // namespace op
