#pragma once

#include "daemon/events/encoded_event.h"
#include "daemon/system/cpus.h"

namespace op {

class handler_reporter;

/// What a sampler is to ask of the kernel. plan_collection() makes one from the user's settings.
struct sampling_plan {
    /// An event's number, wherever one is passed, is its index here.
    std::vector<encoded_event> events;
    /// If set, it writes to the last code of the event whose role is `kernel_trace`.
    std::shared_ptr<const handler_reporter> handler_reports;

    // What is sampled.
    std::vector<i32> pids;       ///< with their threads and later children; none means every task
    bool with_children = false;  ///< also those that `pids` have already
    bool starts_at_exec = false; ///< `pids` is a command, which is sampled from its exec on
    cpu_list cpus;               ///< none means all
    std::string cgroup_path;     ///< the folder of the only cgroup to sample; empty for all

    // What a sample carries, beside its address, task and time.
    bool with_cpu = false;
    bool needs_cgroups =
        false; ///< its cgroup is always asked for; with this, a kernel that lacks it is an error
    bool with_call_chain = false;
    bool with_user_chain = false; ///< the kernel follows user frame pointers even beside a stack copy
    u32 stack_size = 0;           ///< of the copy of the user stack, in bytes; 0 for no copy
    bool shortens_copies = false; ///< below that size, while the stacks allow it; see copy_sizer
    u64 user_registers = 0;       ///< perf's mask of the registers that unwinding that copy needs
    u64 interrupt_registers = 0;  ///< perf's mask of the registers that correct the kernel's call chain
    bool avoids_skid = false;     ///< hardware events are made as precise as the PMU allows

    // The size of the perf rings.
    u64 ring_samples = 0;       ///< how many samples each ring is to hold; 0 leaves that to the sampler
    bool small_machine = false; ///< memory is scarce
    u64 cpu_count = 1;
    bool wakes_rarely = false; ///< the collector sleeps for seconds, unless a ring wakes it

    bool copies_stacks() const { return stack_size != 0; }
    bool shortens_copies_of(u32 event) const
    {
        return shortens_copies && events[event].samples_periodically();
    }
    bool samples_cpu(i32 cpu) const { return cpus.empty() || has_cpu(cpus, cpu); }
};

} // namespace op
