#pragma once

#include "daemon/system/system_view.h"

#include <algorithm>

namespace op {

/// CPU numbers in rising order. They may have gaps.
using cpu_list = std::vector<i32>;

cpu_list online_cpus(const system_view& system);
/// Those that are online, and those that can be brought online.
cpu_list present_cpus(const system_view& system);

inline bool has_cpu(const cpu_list& cpus, i32 cpu)
{
    return std::binary_search(cpus.begin(), cpus.end(), cpu);
}

/// For messages: "CPU 1" or "CPUs 0,2-5".
std::string name_cpus(const cpu_list& cpus);

} // namespace op
