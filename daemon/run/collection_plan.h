#pragma once

#include "daemon/source/sampler.h"
#include "libop/config/settings.h"

namespace op {

/// What to collect, beyond the settings.
struct collection_request {
    settings chosen;
    std::vector<probe> probes;
    bool starts_at_exec = false; ///< `chosen.pids` is a command that has not run yet
    recording_tool tool = recording_tool::oprofiled;
};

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
