#pragma once

#include "daemon/events/encoding.h"
#include "daemon/source/negotiate.h"

#include <map>

namespace op {

/// "online" or "present".
std::vector<i32> list_cpus(const system_view& system, std::string_view state);

/// The PMUs that each serve one type of core, as on big.LITTLE.
class core_pmus {
public:
    explicit core_pmus(const system_view& system);
    /// Points a hardware event at the PMU of that CPU, where the machine has more than one.
    void adapt(perf_event_attr& attr, int cpu) const;
    strings names() const;

private:
    struct pmu {
        std::string name;
        u32 type;
        std::vector<i32> cpus;
        std::map<u64, u64> codes; ///< by generic event
    };
    std::vector<pmu> pmus_;
};

struct pmu_verdict {
    u64 cycles_per_second = 0; ///< 0 if cycles cannot be sampled
    std::string problem;
};

/// Samples this thread's own cycles for a moment: an event that opens may still never interrupt.
pmu_verdict test_pmu(const system_view& system, const event_opener& open = open_perf_event);

/// About 1 kHz: on cycles where the PMU delivers samples, otherwise on cpu-clock.
encoded_event default_event(const pmu_verdict& pmu);

} // namespace op
