#include "daemon/source/stream_attr.h"

#include "daemon/source/attr_flags.h"
#include "daemon/source/chain_limit.h"
#include "daemon/source/perf_abi.h"

#include <algorithm>

namespace op {
namespace {

/// What it takes to merge the records of all rings by time, and to account for those that are missing.
void ask_for_common_fields(perf_event_attr& attr, const ring_size& size)
{
    attr.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr.sample_id_all = 1;
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC; // the clock of jitdump files
    attr.read_format = read_format_times | read_format_lost;
    attr.watermark = 1;
    attr.wakeup_watermark = size.wakeup_watermark();
}

void ask_for_stack_copy(perf_event_attr& attr, const sampling_plan& plan, const system_view& system)
{
    attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = plan.user_registers;
    attr.sample_stack_user = std::min(plan.stack_size, largest_copy_before_fields(system));
    attr.exclude_callchain_user = !plan.with_user_chain;
}

/// The fields from which a sample's value follows, where the period does not give it.
void ask_for_value(perf_event_attr& attr, const encoded_event& sampled)
{
    // Some tracepoints count an amount at each hit. Without the period field they give a sample for each
    // unit.
    const bool samples_every_hit = sampled.is_tracepoint() && sampled.samples_every_occurrence();
    if (sampled.has_frequency() || samples_every_hit)
        attr.sample_type |= PERF_SAMPLE_PERIOD;
    if (sampled.weight.field)
        attr.sample_type |= PERF_SAMPLE_RAW;
    if (sampled.weight.argument_register) {
        attr.sample_type |= PERF_SAMPLE_REGS_INTR;
        attr.sample_regs_intr |= u64{1} << *sampled.weight.argument_register;
    }
}

perf_event_attr serving_attr(const encoded_event& serving, const ring_size& size)
{
    perf_event_attr attr = serving.attr();
    attr.sample_type = PERF_SAMPLE_CPU;
    if (serving.role == stream_role::kernel_trace)
        attr.sample_type |= PERF_SAMPLE_RAW | sample_cgroup;
    else
        attr.context_switch = 1;
    ask_for_common_fields(attr, size);
    return attr;
}

} // namespace

perf_event_attr sample_attr(const sampling_plan& plan, const encoded_event& sampled, const event_code& code,
                            const ring_size& size, const system_view& system)
{
    if (sampled.serves_other_events())
        return serving_attr(sampled, size);
    perf_event_attr attr = sampled.attr(code);
    // Chosen processes may be sampled on whole CPUs, and the idle task is never one of them.
    attr.exclude_idle = !plan.pids.empty() && sampled.is_clock();
    attr.sample_type = PERF_SAMPLE_IP | sample_cgroup;
    if (plan.with_cpu)
        attr.sample_type |= PERF_SAMPLE_CPU;
    if (plan.with_call_chain) {
        attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr.exclude_callchain_kernel = attr.exclude_kernel;
    }
    if (plan.copies_stacks())
        ask_for_stack_copy(attr, plan, system);
    if (plan.interrupt_registers != 0 && !attr.exclude_kernel) {
        attr.sample_type |= PERF_SAMPLE_REGS_INTR;
        attr.sample_regs_intr = plan.interrupt_registers;
    }
    ask_for_value(attr, sampled);
    ask_for_common_fields(attr, size);
    return attr;
}

perf_event_attr side_band_attr(const ring_size& size)
{
    perf_event_attr attr{};
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_DUMMY;
    attr.disabled = 1;
    attr.exclude_kernel = 1; // so that a plain user may open it
    attr.mmap = 1;
    attr.mmap2 = 1;
    attr.comm = 1;
    attr.comm_exec = 1;
    attr.task = 1;
    set_attr_flag(attr, attr_flag::ksymbol, true);
    set_attr_flag(attr, attr_flag::cgroup, true);
    ask_for_common_fields(attr, size);
    return attr;
}

} // namespace op
