#pragma once

#include "libop/model/event.h"
#include "libop/model/labels.h"

namespace op {

/// The most frames that a stack may have.
constexpr u32 deepest_stack = 4096;

/// The values are stored in sessions. Sessions of the first release do not say.
enum class recording_tool : u8 { unknown = 0, oprofiled = 1, operf = 2, perf = 3 };

/// Where and how a stretch of samples was taken.
struct recording_info {
    std::string host;
    std::string kernel_release;
    std::string architecture; ///< as `uname -m` prints it
    std::string cpu_name;
    u64 cpu_khz = 0;
    u32 cpu_count = 0;
    std::vector<event> events;
    bool separate_lib = false; ///< reports show libraries under their application
    bool separate_kernel = false;
    u32 callgraph_depth = 0;
    strings notes; ///< what a reader must know, such as that kernel time was not sampled
    recording_tool recorded_by = recording_tool::unknown;
    /// Reports give each cgroup a column. Always set for format 1, which has cgroups only where they were
    /// kept apart.
    bool separate_cgroup = false;
    /// It was made in format 1 or by OProfile, which recorded no users, and threads and cgroups only on
    /// request.
    bool predates_labels = false;
    label_set labels;            ///< from --label; all of its samples have them
    bool is_system_wide = false; ///< no process or command was chosen

    auto operator<=>(const recording_info&) const = default;
};

} // namespace op
