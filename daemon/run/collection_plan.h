#pragma once

#include "daemon/count/trace_plan.h"
#include "daemon/events/pmu_map.h"
#include "daemon/run/collection_request.h"
#include "daemon/source/sampling_plan.h"

namespace op {

/// All that it takes to make a sampler.
struct collection_plan {
    sampling_plan sampling;
    pmu_map pmus;
    trace_plan tracing;
    strings limits; ///< what this user or kernel cannot have of what was asked for
    /// What to tell the user if the default event could not be cycles.
    std::optional<std::string> fallback_warning;
};

/// Chooses the events, and sizes that suit the machine. `machine` is as `uname -m` prints it. Throws on an
/// event that is unknown, or that would give no samples.
collection_plan plan_collection(const collection_request& request, const std::string& machine,
                                const system_view& system);

} // namespace op
