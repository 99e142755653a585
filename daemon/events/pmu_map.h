#pragma once

#include "daemon/events/encoded_event.h"
#include "daemon/events/pmu.h"

namespace op {

/// A machine's PMUs, and which of them counts an event on which CPU. Most machines have one core PMU, but
/// Arm's big.LITTLE and Intel's hybrid CPUs have one for each type of core.
///
/// It reads sysfs when it is made, and never changes. A command makes one and passes it on.
class pmu_map {
public:
    explicit pmu_map(system_view system);

    const system_view& system() const { return system_; }
    const std::vector<pmu>& all() const { return pmus_; }
    const std::vector<pmu>& cores() const { return cores_; }
    /// One of cores(); null if none serves that CPU.
    const pmu* core_of(i32 cpu) const;
    /// Null if the kernel has none.
    const pmu* pmu_named(std::string_view name) const;
    /// Whether the event's PMU belongs to a socket or a bus, and so cannot follow a task.
    bool is_uncore(const encoded_event& wanted) const;

    /// The code to open the event with on that CPU. Nothing if the event has no meaning there.
    std::optional<event_code> code_on(const encoded_event& wanted, i32 cpu) const;

    struct placement {
        event_code code;
        i32 cpu = event_target::every_cpu; ///< every CPU of the code's PMU, or this one
    };
    /// The perf events to open so that, together, they follow one task across all types of core.
    std::vector<placement> counters_for_task(const encoded_event& wanted) const;

    /// Those of `cpus` on which the event cannot be counted.
    cpu_list cpus_without(const encoded_event& wanted, const cpu_list& cpus) const;
    /// Why the event is missing on some CPUs, and the cure if there is one.
    std::string explain_gap(const encoded_event& wanted) const;

private:
    bool has_several_core_types() const { return cores_.size() > 1; }
    const pmu* pmu_of(const event_code& code) const;
    std::optional<event_code> code_of_named_pmu_on(const encoded_event& wanted, i32 cpu) const;
    event_code generic_code_for(const pmu& core, const event_code& generic) const;
    bool is_raw_code_meant_for(const pmu& core, u64 config) const;

    system_view system_;
    std::vector<pmu> pmus_;
    std::vector<pmu> cores_; ///< copies of those that are core PMUs
};

} // namespace op
