#pragma once

#include "daemon/events/encoding.h"

namespace op {

/// "online" or "present".
std::vector<i32> list_cpus(const system_view& system, std::string_view state);
/// "CPU 1" or "CPUs 0,2-5", from a sorted list.
std::string name_cpus(const std::vector<i32>& cpus);

/// A source of events, as its folder under /sys/bus/event_source/devices describes it.
struct pmu {
    std::string name;
    u32 type = 0;
    bool is_core = false;  ///< it counts what a CPU executes
    std::vector<i32> cpus; ///< those on which its events may be opened; none means all

    bool serves(i32 cpu) const { return cpus.empty() || std::binary_search(cpus.begin(), cpus.end(), cpu); }
    /// A PMU of a socket or a bus, which knows nothing of tasks.
    bool is_uncore() const { return !is_core && !cpus.empty(); }
    std::string folder() const { return "/sys/bus/event_source/devices/" + name; }
};

std::vector<pmu> list_pmus(const system_view& system);

/// Chooses an event's PMU for each CPU. big.LITTLE and Intel's hybrids have one for each type of core.
class pmu_map {
public:
    explicit pmu_map(system_view system);

    const system_view& system() const { return system_; }

    /// Nothing if the event has no meaning on that CPU.
    std::optional<event_code> code_on(const encoded_event& e, i32 cpu) const;

    struct placement {
        event_code code;
        i32 cpu = -1; ///< -1 for every CPU of its PMU
    };
    /// The counters that together follow one task across all types of core.
    std::vector<placement> counters_for_task(const encoded_event& e) const;

    /// Those of `cpus` that the event's PMUs do not serve.
    std::vector<i32> cpus_without(const encoded_event& e, const std::vector<i32>& cpus) const;
    /// Why an event is missing on some CPUs, and the cure if there is one.
    std::string explain_gap(const encoded_event& e) const;
    const pmu* find(u32 type) const;
    std::vector<pmu> cores() const;

private:
    const pmu* core_of(i32 cpu) const;
    event_code generic_code_on(const pmu& core, event_code generic) const;
    bool is_raw_code_of(const pmu& core, u64 config) const;

    system_view system_;
    std::vector<pmu> pmus_;
    size_t core_types_ = 0;
};

} // namespace op
