#pragma once

#include "libpp/profile/profile.h"

namespace op {

/// One session of a comparison.
struct cost_run {
    const profile* sampled = nullptr; ///< it may have no samples
    std::string session;              ///< safe to print
    double scale = 1;                 ///< turns its values into its cost
    double weight = 1;                ///< in its side's mean
};

/// The baseline or the new profile, with the sessions that it adds up. Those are repeats.
struct cost_side {
    const profile& sum;
    std::vector<cost_run> runs; ///< at least one
    std::string fleet;          ///< its URL, if it is one; the runs are then groups of its devices

    /// Turns the sum's values into the mean cost of a run.
    double scale() const;
};

struct cost_sides {
    cost_side before;
    cost_side after;
    i64 equal_time = 0;         ///< if set, each cost is for so many nanoseconds, and not for a run
    bool is_per_device = false; ///< and for one device
};

/// Scales each run to the mean time that the baseline's runs cover. Each must cover some.
void scale_to_equal_time(cost_sides& sides);
/// Scales each run to one hour of one device.
void scale_to_device_hour(cost_sides& sides);

/// The number of an event of its side in a run's own profile; no_index if the run has no samples of it.
u32 event_in_run(const profile& run, const report_event& wanted);

} // namespace op
