#include "daemon/import/conversion_plan.h"

#include "libutil++/arch/architecture.h"
#include "libutil++/os/process.h"

namespace op {

recording_info describe_recording(const perf_header& header, const std::vector<event>& events,
                                  const import_request& request)
{
    recording_info info = header.machine;
    info.events = events;
    info.recorded_by = recording_tool::perf;
    info.separate_lib = true;
    info.separate_kernel = true;
    info.separate_cgroup = request.separate_cgroup;
    info.labels = request.labels;
    bool samples_kernel = false;
    for (const recorded_event& recorded : header.events) {
        const bool has_stacks =
            recorded.has(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) || recorded.is_off_cpu();
        if (has_stacks)
            info.callgraph_depth = deepest_stack;
        if (info.architecture.empty() &&
            recorded.layout.user_registers != 0) // an unfinished file does not say
            info.architecture = guess_architecture(recorded.layout.user_registers).uname;
        if (!recorded.attr.exclude_kernel && !recorded.is_dummy())
            samples_kernel = true;
    }
    if (!samples_kernel)
        info.notes.emplace_back("Kernel time was not sampled in this recording");
    return info;
}

conversion plan_conversion(const recording_info& info, const import_request& request)
{
    constexpr u64 most_open_binaries = 8192;
    conversion how;
    how.events = info.events;
    how.chosen.callgraph_depth = info.callgraph_depth;
    how.chosen.separate_cpu = request.separate_cpu;
    how.chosen.separate_thread = request.separate_thread;
    how.chosen.separate_cgroup = request.separate_cgroup;
    how.slices_time = true;
    how.machine = info.architecture;
    how.chosen.include_idle = true; // as perf report does
    how.most_open_files = static_cast<size_t>(std::min(raise_descriptor_limit() / 2, most_open_binaries));
    return how;
}

} // namespace op
