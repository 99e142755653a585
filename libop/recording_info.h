#pragma once

#include "libop/event.h"

namespace op {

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

    auto operator<=>(const recording_info&) const = default;
};

} // namespace op
