#include "daemon/events/pmu_map.h"

#include "daemon/events/sysfs_events.h"

namespace op {
namespace {

/// Whether the kernel translates the code for the PMU, as it does for "cycles" and "LLC-loads".
bool is_generic_code(const event_code& code)
{
    return code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE;
}

/// Whether the event is a raw code that does not say which type of core it is for.
bool is_raw_without_pmu(const encoded_event& wanted)
{
    return wanted.codes.front().type == PERF_TYPE_RAW && !wanted.names_its_pmu;
}

/// Their names are cpu_core and cpu_atom.
bool is_intel_hybrid(const pmu& core)
{
    return core.name.starts_with("cpu_");
}

/// The Arm architecture gives its "common events" one meaning on all cores.
bool is_common_arm_event(const pmu& core, u64 config)
{
    constexpr u64 last_common_event = 0x3f;
    return core.name.starts_with("armv") && config <= last_common_event;
}

/// The name that Arm's PMUs give a generic event in sysfs; null for most events.
const char* arm_name_of(const event_code& generic)
{
    if (generic.type != PERF_TYPE_HARDWARE)
        return nullptr;
    switch (generic.config) {
    case PERF_COUNT_HW_CPU_CYCLES:
        return "cpu_cycles";
    case PERF_COUNT_HW_INSTRUCTIONS:
        return "inst_retired";
    default:
        return nullptr;
    }
}

template <typename Condition>
const pmu* find_pmu(const std::vector<pmu>& pmus, const Condition& matches)
{
    const auto found = std::find_if(pmus.begin(), pmus.end(), matches);
    return found == pmus.end() ? nullptr : &*found;
}

} // namespace

pmu_map::pmu_map(system_view system) : system_(std::move(system)), pmus_(list_pmus(system_))
{
    for (const pmu& source : pmus_)
        if (source.is_core)
            cores_.push_back(source);
}

const pmu* pmu_map::core_of(i32 cpu) const
{
    return find_pmu(cores_, [&](const pmu& core) { return core.serves(cpu); });
}

const pmu* pmu_map::pmu_named(std::string_view name) const
{
    return find_pmu(pmus_, [&](const pmu& source) { return source.name == name; });
}

const pmu* pmu_map::pmu_of(const event_code& code) const
{
    return find_pmu(pmus_, [&](const pmu& source) { return source.type == code.type; });
}

bool pmu_map::is_uncore(const encoded_event& wanted) const
{
    const pmu* owner = pmu_of(wanted.codes.front());
    return owner && owner->is_uncore();
}

/// Makes a generic code name one core PMU, where that is possible.
event_code pmu_map::generic_code_for(const pmu& core, const event_code& generic) const
{
    // Intel's PMUs take their type in the top half of the config.
    constexpr unsigned pmu_type_shift = 32;
    if (is_intel_hybrid(core))
        return {generic.type, generic.config | u64{core.type} << pmu_type_shift};
    // Arm's refuse that before Linux 6.6, but list some generic events in sysfs.
    if (const char* name = arm_name_of(generic))
        return find_sysfs_event(system_, core, name).value_or(generic);
    return generic; // the kernel chooses the PMU by the event's CPU
}

/// A raw code may mean another event on another type of core. It is taken to be for the type of the first
/// CPU, which is also the type whose events libpfm4 encodes.
bool pmu_map::is_raw_code_meant_for(const pmu& core, u64 config) const
{
    if (is_common_arm_event(core, config))
        return true;
    if (is_intel_hybrid(core))
        return core.type == PERF_TYPE_RAW;
    return core.serves(present_cpus(system_).front());
}

/// For an event each of whose codes has a PMU's own type.
std::optional<event_code> pmu_map::code_of_named_pmu_on(const encoded_event& wanted, i32 cpu) const
{
    for (const event_code& code : wanted.codes) {
        const pmu* owner = pmu_of(code);
        if (!owner || owner->serves(cpu)) // a type that sysfs does not list is for the kernel to judge
            return code;
    }
    return std::nullopt;
}

std::optional<event_code> pmu_map::code_on(const encoded_event& wanted, i32 cpu) const
{
    const event_code& code = wanted.codes.front();
    if (!wanted.needs_pmu())
        return code;
    if (!is_generic_code(code) && !is_raw_without_pmu(wanted))
        return code_of_named_pmu_on(wanted, cpu);
    if (cores_.empty()) // an old kernel lists no CPUs for its core PMU, so let it judge
        return code;

    const pmu* core = core_of(cpu);
    if (!core)
        return std::nullopt;
    if (!has_several_core_types())
        return code;
    if (is_generic_code(code))
        return generic_code_for(*core, code);
    if (!is_raw_code_meant_for(*core, code.config))
        return std::nullopt;
    return event_code{core->type, code.config, code.config1, code.config2};
}

std::vector<pmu_map::placement> pmu_map::counters_for_task(const encoded_event& wanted) const
{
    const pmu* owner = pmu_of(wanted.codes.front());
    const bool is_core_event = wanted.needs_pmu() && (!owner || owner->is_core);
    if (!is_core_event || !has_several_core_types())
        return {{wanted.codes.front()}};

    std::vector<placement> counters;
    for (const pmu& core : cores_) {
        if (core.cpus.empty())
            continue;
        const std::optional<event_code> code = code_on(wanted, core.cpus.front());
        if (!code)
            continue;
        const bool code_names_pmu = !is_generic_code(*code) || is_intel_hybrid(core);
        if (code_names_pmu) {
            counters.push_back({*code});
            continue;
        }
        // Without a CPU, the kernel would bind a generic event to whichever PMU it tries first.
        for (const i32 cpu : core.cpus)
            counters.push_back({*code, cpu});
    }
    return counters;
}

cpu_list pmu_map::cpus_without(const encoded_event& wanted, const cpu_list& cpus) const
{
    if (is_uncore(wanted)) // it is opened on one CPU, and counts for the whole socket
        return {};
    cpu_list lacking;
    for (const i32 cpu : cpus)
        if (!code_on(wanted, cpu))
            lacking.push_back(cpu);
    return lacking;
}

std::string pmu_map::explain_gap(const encoded_event& wanted) const
{
    if (!has_several_core_types())
        return "no PMU counts it there; cpu-clock works on every CPU";
    if (!is_raw_without_pmu(wanted))
        return "that type of core has no such event";
    strings spellings;
    for (const pmu& core : cores_)
        if (!is_raw_code_meant_for(core, wanted.codes.front().config))
            spellings.push_back(strf("{}/rCODE/", core.name));
    return strf("its code may mean another event on that type of core; name that core's event as {}",
                join(spellings, " or "));
}

} // namespace op
