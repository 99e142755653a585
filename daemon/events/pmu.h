#pragma once

#include "daemon/system/cpus.h"

namespace op {

/// A source of perf events, as its folder in sysfs describes it. The kernel calls each of them a PMU
/// (performance monitoring unit), also those without hardware, such as "software" and "uprobe".
struct pmu {
    std::string name;
    u32 type = 0;         ///< for perf_event_attr::type
    bool is_core = false; ///< it counts what a CPU executes
    cpu_list cpus;        ///< those on which its events may be opened; none means all

    bool serves(i32 cpu) const { return cpus.empty() || has_cpu(cpus, cpu); }
    /// Whether it belongs to a socket or a bus. Such a PMU knows nothing of tasks.
    bool is_uncore() const { return !is_core && !cpus.empty(); }
    std::string folder() const;
};

/// Sorted by name.
std::vector<pmu> list_pmus(const system_view& system);

} // namespace op
