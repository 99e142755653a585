#pragma once

#include "libop/session/loaded_samples.h"
#include "libpp/profile/rows.h"

namespace op {

struct report_events {
    std::vector<report_event> events; ///< in the order in which they were loaded
    /// For each loaded event, its number in `events`; no_index if nothing like it is counted.
    std::vector<u32> numbers;
};

/// Decides which loaded events a report adds up, given the numbers of the contexts that it counts.
///
/// Events with the same name, unit mask, and kernel and user sides are one event, whatever their periods. The
/// exception is an event that some recording sampled at two periods at once: each of those covers the same
/// time, so its periods all stay apart.
report_events find_report_events(const loaded_samples& samples, const std::vector<u32>& counted_contexts,
                                 bool merge_unit_masks);

} // namespace op
