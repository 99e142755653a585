#pragma once

#include "daemon/events/tracepoint.h"
#include "libop/model/event.h"

#include <linux/perf_event.h>

namespace op {

/// The fields of perf_event_attr that choose an event.
struct event_code {
    u32 type = 0; ///< a PERF_TYPE_*, or the number that sysfs gives a PMU
    u64 config = 0, config1 = 0, config2 = 0;

    bool operator==(const event_code&) const = default;
};

/// What a hit of a tracepoint or a probe adds to the value, where that is not 1.
struct hit_weight {
    std::optional<trace_field> field;
    std::optional<u8> argument_register; ///< by perf's number
    bool is_32_bit = false;              ///< that register is
    u64 hits_per_sample = 1;

    bool is_set() const { return field || argument_register; }
};

/// What the records of an event are for.
enum class stream_role : u8 {
    samples,
    wait_stacks, ///< of off-cpu: the stack of each thread that leaves a CPU
    none,        ///< it has no records of its own
    // These two serve other events, and are not among those of a recording.
    kernel_trace, ///< the tracepoints of kernel_trace.h, on whole CPUs
    switches,     ///< SWITCH records, which a plain user may have too
    hook_output,  ///< only of a record, and never of an event: a sample_hook's program has written it
};

/// An event together with what perf_event_open needs to know of it. See encoding.h for how to get one.
struct encoded_event {
    event described;
    /// One, or one for each type of core that has the event. pmu_map chooses the code for a CPU. In the role
    /// `kernel_trace` all are opened, and share a perf ring.
    std::vector<event_code> codes;
    stream_role role = stream_role::samples;
    /// The file that a uprobe is set in, at the offset `config2`, or the function that a kprobe is set on.
    /// Empty for other events.
    std::string probe_target;
    bool is_kernel_probe = false;
    tracepoint traced; ///< empty for other events
    hit_weight weight;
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
    bool is_probe() const { return !probe_target.empty(); }
    bool is_tracepoint() const { return codes.front().type == PERF_TYPE_TRACEPOINT; }
    /// Whether the kernel varies the period, to take `described.count` samples a second.
    bool has_frequency() const { return described.weighted && described.count != 0; }
    bool samples_every_occurrence() const { return described.count == 1 && !has_frequency(); }
    /// Whether a clock or a counter takes its samples, each of which stands for many occurrences.
    bool samples_periodically() const
    {
        return role == stream_role::samples && !samples_every_occurrence() && !is_probe() && !is_tracepoint();
    }
    bool serves_other_events() const
    {
        return role == stream_role::kernel_trace || role == stream_role::switches;
    }
    /// The event as a session stores it.
    event stored() const;
    /// Whether it needs a hardware counter.
    bool needs_pmu() const;
    /// The shortest sampling period that does not drown the machine in interrupts.
    u64 least_count() const;

    /// A disabled event with one of this event's codes. For a probe the result points into this object.
    perf_event_attr attr(const event_code& code) const;
    perf_event_attr attr() const { return attr(codes.front()); }
};

} // namespace op
