#pragma once

#include "daemon/events/pmu.h"

namespace op {

/// Whether cycles can be sampled.
struct pmu_verdict {
    enum class kind : u8 {
        works,
        refused, ///< on every CPU
        partial, ///< some CPUs have no PMU
        silent,  ///< it opens, and its interrupt never comes
    };
    kind outcome = kind::refused;
    std::string problem;            ///< the cause and the cure, unless it works
    u64 cycles_per_second = 0;      ///< the same in every run on one machine
    bool precise_is_silent = false; ///< only samples with skid arrive, as in some virtual machines

    bool works() const { return outcome == kind::works; }
    bool delivers_samples() const { return works() || outcome == kind::partial; }
};

/// Opens cycles on each of the CPUs, and samples this thread for a moment on each type of core: an event that
/// opens may still never interrupt. No CPUs means all that are online.
pmu_verdict try_pmu(const system_view& system, std::vector<i32> cpus = {});

/// About 1 kHz: on cycles where every CPU delivers samples, otherwise on cpu-clock.
encoded_event default_event(const pmu_verdict& verdict);

} // namespace op
