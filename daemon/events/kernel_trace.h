#pragma once

#include "daemon/events/tracepoint.h"

/// The tracepoints from which waiting time and interrupt time are worked out.
namespace op {

struct scheduler_tracepoints {
    u64 switch_id = 0; ///< sched:sched_switch: one task leaves a CPU, and another enters it
    trace_field leaving_task, leaving_state, entering_task, entering_name;
    u64 waking_id = 0; ///< sched:sched_waking, which is hit in the waker's context
    trace_field woken_task, waking_task, waker_flags;
};

/// Code that the kernel runs for an interrupt, with the tracepoints at its start and its end.
struct handler_kind {
    enum class level : u8 {
        device,   ///< the handler that a driver has requested for an interrupt line
        vector,   ///< one of x86's own interrupts, which have no line
        softirq,  ///< runs once the hard interrupt is over
        callback, ///< a timer or a tasklet, which one of the others calls
    };
    level runs_as = level::device;
    u64 entry_id = 0, exit_id = 0;
    /// A device's name, a softirq's number, or a callback's address. A vector has none.
    trace_field subject;
    std::string_view name; ///< where `subject` does not give one
    std::string_view
        functions; ///< of a vector: its handler's names in different kernels, with spaces between
};

struct softirq_description {
    std::string_view name;
    std::string_view functions; ///< as in handler_kind
};
softirq_description describe_softirq(u64 number);

struct kernel_trace {
    std::optional<scheduler_tracepoints> scheduler;
    std::vector<handler_kind> handlers;
    bool has_tasklet_tracepoints = false; ///< as kernels have from Linux 6.4 on

    /// Of all these tracepoints.
    std::vector<u64> ids() const;
};

/// Leaves out what this kernel lacks. Each tracepoint costs records, and takes some 50 ms to close, so
/// without `with_all_handlers` there are only those that name the usual wakers.
kernel_trace find_kernel_trace(const system_view& system, bool with_scheduler, bool with_all_handlers);

} // namespace op
