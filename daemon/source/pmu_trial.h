#pragma once

#include "daemon/events/pmu_map.h"

/// A PMU that accepts an event may still never deliver a sample, as on a board whose device tree names the
/// wrong interrupt. The only way to know is to try.
namespace op {

/// Whether cycles can be sampled.
struct pmu_verdict {
    enum class kind : u8 {
        works,
        refused, ///< cycles cannot be opened on any CPU
        partial, ///< they work on some CPUs, and cannot be opened on the others
        silent,  ///< they open, but on some CPU the PMU's interrupt never comes
    };
    kind outcome = kind::refused;
    std::string problem;            ///< the cause and the cure, unless it works
    u64 cycles_per_second = 0;      ///< the same in every run on one machine; 0 if unknown
    bool precise_is_silent = false; ///< samples arrive only without precise_ip, as in some virtual machines

    bool works() const { return outcome == kind::works; }
    bool delivers_samples() const { return works() || outcome == kind::partial; }
};

/// Opens cycles on each of the CPUs, and samples the calling thread for some milliseconds on each type of
/// core. No CPUs means all that are online.
pmu_verdict try_pmu(const pmu_map& pmus, cpu_list cpus = {});

/// An event with about 1000 samples a second: cycles if the PMU works, otherwise cpu-clock.
encoded_event default_event(const pmu_verdict& verdict);

} // namespace op
