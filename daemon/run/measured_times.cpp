#include "daemon/run/measured_times.h"

#include "daemon/events/encoding.h"
#include "daemon/events/tracefs.h"
#include "daemon/source/handler_reporter.h"
#include "daemon/source/negotiate.h"
#include "daemon/system/optional_parts.h"
#include "daemon/system/threads.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

std::optional<u32> number_of_event(const sampling_plan& plan, std::string_view name)
{
    for (u32 number = 0; number < plan.events.size(); ++number)
        if (plan.events[number].described.name == name)
            return number;
    return std::nullopt;
}

bool may_sample_kernel_code(const system_view& system, const event_target& target)
{
    perf_event_attr attr = encode_generic_event("context-switches", 1).attr();
    return bool(negotiate(system.perf(), attr, target));
}

/// At kernel.perf_event_paranoid 0, a plain user may sample whole CPUs, but not a tracepoint's fields.
bool may_trace_whole_cpus(const system_view& system)
{
    const bool lacks_fields = geteuid() != 0 && system.text("/proc/sys/kernel/perf_event_paranoid") == "0";
    return !lacks_fields &&
           may_sample_kernel_code(system, {event_target::every_task, online_cpus(system).front()});
}

encoded_event kernel_trace_stream(const kernel_trace& trace, bool with_handler_reports)
{
    encoded_event stream{.described = {.name = "the scheduler and interrupts", .count = 1},
                         .role = stream_role::kernel_trace,
                         .kernel_is_optional = false};
    for (const u64 id : trace.ids())
        stream.codes.push_back({PERF_TYPE_TRACEPOINT, id});
    if (with_handler_reports)
        stream.codes.push_back({PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT});
    return stream;
}

void plan_waits(sampling_plan& plan, const system_view& system, trace_plan& tracing, strings& limits)
{
    if (!plan.cpus.empty())
        fail_usage(
            "--cpu cannot be combined with waiting time, as a waiting thread is on no CPU; leave it out");
    tracing.gets_stacks_at_switches =
        may_sample_kernel_code(system, {event_target::calling_thread, event_target::every_cpu});
    if (!tracing.gets_stacks_at_switches) {
        plan.events[*tracing.off_cpu_event].role = stream_role::none;
        limits.emplace_back(
            "only waits of more than about 50 ms are sure to get a stack; for all, run as root, "
            "or set kernel.perf_event_paranoid to 1");
    }
    if (!tracing.tracepoints.scheduler)
        limits.push_back(strf("waits have no waker, and short ones no state: {}", why_no_tracefs(system)));

    // In a container, a tracepoint's id of a thread means nothing until that thread has left a CPU once.
    tracing.has_kernels_thread_ids = is_in_initial_pid_namespace(system);
    if (!tracing.tracepoints.scheduler || !tracing.has_kernels_thread_ids)
        plan.events.push_back({.described = {.name = "context switches", .kernel = false},
                               .codes = {{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY}},
                               .role = stream_role::switches});
}

void plan_interrupts(sampling_plan& plan, const pmu_map& pmus, const std::string& machine,
                     const kernel_trace& trace, strings& limits)
{
    if (trace.handlers.empty())
        fail("cannot measure {}: {}", irq_time_event_name, why_no_tracefs(pmus.system()));
    if (!is_built_in(optional_part::ebpf))
        limits.push_back(strf("a device's time stands under its interrupt's name, not its handler's: {}",
                              why_left_out(optional_part::ebpf)));
    const bool must_probe_tasklets = !trace.has_tasklet_tracepoints;
    const auto reporter =
        std::make_shared<handler_reporter>(pmus, kernel_architecture(machine), must_probe_tasklets);
    if (reporter->works())
        plan.handler_reports = reporter;
    if (must_probe_tasklets && !reporter->reports_tasklets())
        limits.emplace_back(
            "all tasklets are counted under tasklet_action; telling them apart needs Linux 6.4, "
            "or 5.13 with eBPF and kprobes");
}

} // namespace

encoded_event encode_measured_time(std::string_view name)
{
    const bool is_waiting = folded_event_name(name) == off_cpu_event_name;
    encoded_event measured = encode_generic_event("context-switches", 1);
    measured.described.name = is_waiting ? off_cpu_event_name : irq_time_event_name;
    measured.described.description =
        is_waiting ? "time that threads spend off the CPU" : "time in interrupt handlers and softirqs";
    measured.described.unit = value_unit::nanoseconds;
    measured.role = is_waiting ? stream_role::wait_stacks : stream_role::none;
    return measured;
}

trace_plan plan_measured_times(sampling_plan& plan, const pmu_map& pmus, const std::string& machine,
                               strings& limits)
{
    const system_view& system = pmus.system();
    trace_plan tracing{.off_cpu_event = number_of_event(plan, off_cpu_event_name),
                       .irq_time_event = number_of_event(plan, irq_time_event_name),
                       .cpu_time_event = number_of_event(plan, "cpu-clock"),
                       .cgroup_folder = plan.cgroup_path};
    if (!tracing.measures_anything())
        return tracing;
    if (may_trace_whole_cpus(system))
        tracing.tracepoints =
            find_kernel_trace(system, tracing.off_cpu_event.has_value(), tracing.irq_time_event.has_value());
    if (tracing.off_cpu_event)
        plan_waits(plan, system, tracing, limits);
    if (tracing.irq_time_event)
        plan_interrupts(plan, pmus, machine, tracing.tracepoints, limits);
    if (!tracing.tracepoints.ids().empty())
        plan.events.push_back(kernel_trace_stream(tracing.tracepoints, plan.handler_reports != nullptr));
    return tracing;
}

} // namespace op
