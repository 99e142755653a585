#pragma once

#include "daemon/events/pmu_map.h"
#include "libutil++/arch/architecture.h"

namespace op {

/// What a handler_reporter puts in a sample's raw data.
struct handler_report {
    enum class subject : u32 {
        device_handler, ///< it comes just before or after the tracepoint irq_handler_entry
        tasklet,        ///< it comes just before the tasklet runs
    };
    u32 tracepoint_id = 0; ///< always 0, which no tracepoint has
    subject about = subject::device_handler;
    u64 function = 0;
};

/// No tracepoint tells which function handles an interrupt, nor, before Linux 6.4, which one a tasklet runs.
/// So two eBPF programs read that from the kernel's structures, and write it into the perf ring of those
/// tracepoints. They are detached when this object goes, or the process does.
class handler_reporter {
public:
    /// Never throws; see works().
    handler_reporter(const pmu_map& pmus, const architecture& kernel_cpu, bool with_tasklets);

    /// False if the kernel has no eBPF on raw tracepoints, or does not let us use it.
    bool works() const { return bool(device_attachment_); }
    bool reports_tasklets() const { return bool(tasklet_probe_); }
    /// `output_event` is a PERF_COUNT_SW_BPF_OUTPUT on that CPU.
    void send_to(i32 cpu, int output_event) const;

private:
    void probe_tasklets(const pmu_map& pmus, const architecture& kernel_cpu);

    unique_fd outputs_; ///< an eBPF map, by CPU
    unique_fd device_attachment_, tasklet_probe_;
};

} // namespace op
