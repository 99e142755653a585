#pragma once

#include "libop/model/event.h"

#include <linux/perf_event.h>

namespace op {

/// The fields of perf_event_attr that choose an event.
struct event_code {
    u32 type = 0; ///< a PERF_TYPE_*, or the number that sysfs gives a PMU
    u64 config = 0, config1 = 0, config2 = 0;

    bool operator==(const event_code&) const = default;
};

/// An event together with what perf_event_open needs to know of it. See encoding.h for how to get one.
struct encoded_event {
    event described;
    /// One, or one for each type of core that has the event. pmu_map chooses the code for a CPU.
    std::vector<event_code> codes;
    /// The file that a uprobe is set in; `config2` is then its offset in that file. Empty for other events.
    std::string probe_path;
    /// If the kernel denies samples of kernel code, those of user code are still worth having.
    bool kernel_is_optional = true;
    /// It did deny them, and `described.kernel` has been cleared.
    bool was_denied_kernel = false;
    /// The codes come from a PMU's folder in sysfs. On x86 one core PMU has the number of PERF_TYPE_RAW,
    /// which then means that PMU and not "any core".
    bool names_its_pmu = false;
    /// The precise_ip that the user demands.
    u8 least_precision = 0;

    /// Whether it counts nanoseconds of CPU time.
    bool is_clock() const;
    bool is_cycles() const;
    bool is_probe() const { return !probe_path.empty(); }
    /// Whether it needs a hardware counter.
    bool needs_pmu() const;
    /// The shortest sampling period that does not drown the machine in interrupts.
    u64 least_count() const;

    /// A disabled event with one of this event's codes. For a uprobe the result points into this object.
    perf_event_attr attr(const event_code& code) const;
    perf_event_attr attr() const { return attr(codes.front()); }
};

} // namespace op
