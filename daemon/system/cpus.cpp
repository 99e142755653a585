#include "daemon/system/cpus.h"

#include "libutil++/base/quantity.h"

#include <numeric>

#include <unistd.h>

namespace op {
namespace {

cpu_list read_cpu_list(const system_view& system, std::string_view path)
{
    const std::string text = system.text(path);
    if (!text.empty())
        return parse_number_list("the kernel's list of CPUs", text);
    // Without sysfs, take the CPUs to be numbered from 0 without gaps.
    cpu_list cpus(static_cast<size_t>(sysconf(_SC_NPROCESSORS_CONF)));
    std::iota(cpus.begin(), cpus.end(), 0);
    return cpus;
}

} // namespace

cpu_list online_cpus(const system_view& system)
{
    return read_cpu_list(system, "/sys/devices/system/cpu/online");
}

cpu_list present_cpus(const system_view& system)
{
    return read_cpu_list(system, "/sys/devices/system/cpu/present");
}

std::string name_cpus(const cpu_list& cpus)
{
    strings ranges;
    size_t first = 0;
    while (first < cpus.size()) {
        size_t last = first;
        while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1)
            ++last;
        ranges.push_back(first == last ? std::to_string(cpus[first])
                                       : strf("{}-{}", cpus[first], cpus[last]));
        first = last + 1;
    }
    return strf("{} {}", cpus.size() == 1 ? "CPU" : "CPUs", join(ranges, ","));
}

} // namespace op
