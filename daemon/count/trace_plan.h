#pragma once

#include "daemon/events/kernel_trace.h"

namespace op {

/// How the events off-cpu and irq-time are measured. An event is given by its number in the recording.
struct trace_plan {
    std::optional<u32> off_cpu_event, irq_time_event;
    std::optional<u32> cpu_time_event; ///< its samples tell how long a thread ran while records were lost
    std::string cgroup_folder;         ///< if only the threads below it count
    kernel_trace tracepoints;
    bool gets_stacks_at_switches = true;
    bool has_kernels_thread_ids = true; ///< false in a pid namespace, where tracepoints give other ids

    bool measures_anything() const { return off_cpu_event || irq_time_event; }
};

} // namespace op
