#pragma once

#include "libop/model/event.h"

namespace op {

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

    auto operator<=>(const recording_info&) const = default;
};

} // namespace op
