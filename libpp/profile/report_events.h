#pragma once

#include "libop/session/session_reader.h"
#include "libpp/profile/rows.h"

namespace op {

struct report_events {
    std::vector<report_event> events; ///< in the order in which they were loaded
    /// For each context, its event's number in `events`; no_index if nothing like it is counted.
    std::vector<u32> context_events;
};

/// Decides which loaded events a report adds up, given the numbers of the contexts that it counts.
///
/// Events with the same name, unit mask, and kernel and user sides are one event, whatever their periods. The
/// exception is an event that some recording sampled at two periods at once: each of those covers the same
/// time, so its periods all stay apart.
///
/// The contexts that are marked in `added_up_as_wall` make the first event. That list may be empty.
report_events find_report_events(const session_contents& data, const std::vector<u32>& counted_contexts,
                                 const std::vector<bool>& added_up_as_wall, bool merge_unit_masks);

} // namespace op
