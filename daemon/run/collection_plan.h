#pragma once

#include "daemon/events/pmu_map.h"
#include "daemon/source/sampling_plan.h"
#include "libop/config/settings.h"
#include "libop/model/recording_info.h"

namespace op {

/// What a command asks the collector for.
struct collection_request {
    settings chosen;
    std::vector<probe> probes;   ///< resolved to files and offsets, since the collector reads no symbols
    bool starts_at_exec = false; ///< `chosen.pids` is a command that has not run yet
    recording_tool tool = recording_tool::oprofiled;
};

/// All that it takes to make a sampler.
struct collection_plan {
    sampling_plan sampling;
    pmu_map pmus;
    /// What to tell the user if the default event could not be cycles.
    std::optional<std::string> fallback_warning;
};

/// Chooses the events, and sizes that suit the machine. `machine` is as `uname -m` prints it. Throws on an
/// event that is unknown, or that would give no samples.
collection_plan plan_collection(const collection_request& request, const std::string& machine,
                                const system_view& system);

} // namespace op
