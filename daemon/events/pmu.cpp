#include "daemon/events/pmu.h"

#include "libutil++/base/quantity.h"

namespace op {
namespace {

constexpr std::string_view folder_of_all_pmus = "/sys/bus/event_source/devices";

std::optional<pmu> read_pmu(const system_view& system, const std::string& name)
{
    pmu found{name};
    const std::optional<u64> type = parse_number(system.text(found.folder() + "/type"));
    if (!type)
        return std::nullopt;
    found.type = static_cast<u32>(*type);

    // A core PMU lists its CPUs in "cpus", and an uncore PMU in "cpumask". The exception is x86 with one type
    // of core, whose core PMU is named "cpu" and has no list.
    std::string cpus = system.text(found.folder() + "/cpus");
    found.is_core = name == "cpu" || !cpus.empty();
    if (cpus.empty())
        cpus = system.text(found.folder() + "/cpumask");
    if (!cpus.empty())
        found.cpus = parse_number_list(name, cpus);
    return found;
}

} // namespace

std::string pmu::folder() const
{
    return strf("{}/{}", folder_of_all_pmus, name);
}

std::vector<pmu> list_pmus(const system_view& system)
{
    std::vector<pmu> pmus;
    for (const std::string& name : list_folder(system.path(folder_of_all_pmus)))
        if (std::optional<pmu> found = read_pmu(system, name))
            pmus.push_back(std::move(*found));
    return pmus;
}

} // namespace op
