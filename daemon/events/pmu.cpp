#include "daemon/events/pmu.h"

#include "daemon/events/sysfs_events.h"
#include "libutil++/base/quantity.h"

#include <numeric>

#include <unistd.h>

namespace op {
namespace {

bool is_generic(const event_code& code)
{
    return code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE;
}

bool is_intel_hybrid(const pmu& core)
{
    return core.name.starts_with("cpu_");
}

/// The Arm architecture gives the codes 0x00 to 0x3f one meaning on all cores.
bool is_common_arm_event(const pmu& core, u64 config)
{
    return core.name.starts_with("armv") && config < 0x40;
}

} // namespace

std::vector<i32> list_cpus(const system_view& system, std::string_view state)
{
    if (const std::string text = system.text(strf("/sys/devices/system/cpu/{}", state)); !text.empty())
        return parse_number_list("the kernel's list of CPUs", text);
    std::vector<i32> cpus(static_cast<size_t>(sysconf(_SC_NPROCESSORS_CONF)));
    std::iota(cpus.begin(), cpus.end(), 0);
    return cpus;
}

std::string name_cpus(const std::vector<i32>& cpus)
{
    strings runs;
    for (size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
        while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1)
            ++last;
        runs.push_back(first == last ? std::to_string(cpus[first]) : strf("{}-{}", cpus[first], cpus[last]));
    }
    return strf("{} {}", cpus.size() == 1 ? "CPU" : "CPUs", join(runs, ","));
}

std::vector<pmu> list_pmus(const system_view& system)
{
    std::vector<pmu> found;
    for (const std::string& name : list_folder(system.path(pmu().folder()))) {
        pmu one{name};
        const auto type = parse_number(system.text(one.folder() + "/type"));
        if (!type)
            continue;
        // x86 with one type of core has a PMU named "cpu", without a list.
        const std::string core_cpus = system.text(one.folder() + "/cpus");
        const std::string cpus = core_cpus.empty() ? system.text(one.folder() + "/cpumask") : core_cpus;
        one.type = static_cast<u32>(*type);
        one.is_core = name == "cpu" || !core_cpus.empty();
        if (!cpus.empty())
            one.cpus = parse_number_list(name, cpus);
        found.push_back(std::move(one));
    }
    return found;
}

pmu_map::pmu_map(system_view system)
    : system_(std::move(system)), pmus_(list_pmus(system_)), core_types_(cores().size())
{
}

std::vector<pmu> pmu_map::cores() const
{
    std::vector<pmu> found;
    std::copy_if(pmus_.begin(), pmus_.end(), std::back_inserter(found), [](auto& p) { return p.is_core; });
    return found;
}

const pmu* pmu_map::find(u32 type) const
{
    const auto found = std::find_if(pmus_.begin(), pmus_.end(), [&](auto& p) { return p.type == type; });
    return found == pmus_.end() ? nullptr : &*found;
}

const pmu* pmu_map::core_of(i32 cpu) const
{
    const auto found =
        std::find_if(pmus_.begin(), pmus_.end(), [&](auto& p) { return p.is_core && p.serves(cpu); });
    return found == pmus_.end() ? nullptr : &*found;
}

/// Intel's PMUs take their type in the top half of the config. Arm's refuse that before Linux 6.6, but list
/// some generic events in sysfs. Any other event stays generic, and the kernel chooses by its CPU.
event_code pmu_map::generic_code_on(const pmu& core, event_code generic) const
{
    if (is_intel_hybrid(core))
        return {generic.type, generic.config | u64{core.type} << 32};
    const bool is_hardware = generic.type == PERF_TYPE_HARDWARE;
    const char* name = is_hardware && generic.config == PERF_COUNT_HW_CPU_CYCLES     ? "cpu_cycles"
                       : is_hardware && generic.config == PERF_COUNT_HW_INSTRUCTIONS ? "inst_retired"
                                                                                     : nullptr;
    return name ? find_sysfs_event(system_, core, name).value_or(generic) : generic;
}

/// A raw code may mean another event on another type of core. It is taken for the type of the first CPU,
/// which is also the one whose events libpfm4 encodes.
bool pmu_map::is_raw_code_of(const pmu& core, u64 config) const
{
    if (is_common_arm_event(core, config))
        return true;
    if (is_intel_hybrid(core))
        return core.type == PERF_TYPE_RAW;
    return core.serves(list_cpus(system_, "present").front());
}

std::optional<event_code> pmu_map::code_on(const encoded_event& e, i32 cpu) const
{
    const event_code& first = e.codes.front();
    if (!e.needs_pmu())
        return first;
    const bool names_no_pmu = is_generic(first) || (first.type == PERF_TYPE_RAW && !e.names_its_pmu);
    if (!names_no_pmu) {
        for (const event_code& code : e.codes)
            if (const pmu* owner = find(code.type); !owner || owner->serves(cpu))
                return code;
        return std::nullopt;
    }
    const pmu* core = core_of(cpu);
    if (!core && core_types_ != 0)
        return std::nullopt;
    if (core_types_ < 2)
        return first;
    if (is_generic(first))
        return generic_code_on(*core, first);
    if (!is_raw_code_of(*core, first.config))
        return std::nullopt;
    return event_code{core->type, first.config, first.config1, first.config2};
}

std::vector<pmu_map::placement> pmu_map::counters_for_task(const encoded_event& e) const
{
    const pmu* owner = find(e.codes.front().type);
    if (!e.needs_pmu() || core_types_ < 2 || (owner && !owner->is_core))
        return {{e.codes.front()}};
    std::vector<placement> counters;
    for (const pmu& core : cores()) {
        const std::optional<event_code> code =
            core.cpus.empty() ? std::nullopt : code_on(e, core.cpus.front());
        if (!code)
            continue;
        // Without a CPU, the kernel would bind a generic event to whichever PMU it tries first.
        const bool names_pmu = !is_generic(*code) || is_intel_hybrid(core);
        for (const i32 cpu : names_pmu ? std::vector{-1} : core.cpus)
            counters.push_back({*code, cpu});
    }
    return counters;
}

std::vector<i32> pmu_map::cpus_without(const encoded_event& e, const std::vector<i32>& cpus) const
{
    std::vector<i32> lacking;
    if (const pmu* owner = find(e.codes.front().type); owner && owner->is_uncore())
        return lacking; // its few CPUs stand for all
    for (const i32 cpu : cpus)
        if (!code_on(e, cpu))
            lacking.push_back(cpu);
    return lacking;
}

std::string pmu_map::explain_gap(const encoded_event& e) const
{
    const event_code& code = e.codes.front();
    if (core_types_ < 2)
        return "no PMU counts it there; cpu-clock works on every CPU";
    if (code.type != PERF_TYPE_RAW || e.names_its_pmu)
        return "that type of core has no such event";
    strings others;
    for (const pmu& core : cores())
        if (!is_raw_code_of(core, code.config))
            others.push_back(strf("{}/rCODE/", core.name));
    return strf("its code may mean another event on that type of core; name that core's event as {}",
                join(others, " or "));
}

} // namespace op
