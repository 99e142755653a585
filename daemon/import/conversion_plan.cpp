#include "daemon/import/conversion_plan.h"

#include "libutil++/arch/architecture.h"
#include "libutil++/os/process.h"

namespace op {

recording_info describe_recording(const perf_header& header, const std::vector<event>& events)
{
    recording_info info = header.machine;
    info.events = events;
    bool samples_kernel = false;
    for (const recorded_event& e : header.events) {
        if (e.has(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) || e.is_off_cpu())
            info.callgraph_depth = deepest_stack;
        if (info.architecture.empty() && e.layout.user_registers != 0) // an unfinished file does not say
            info.architecture = guess_architecture(e.layout.user_registers).uname;
        samples_kernel = samples_kernel || (!e.attr.exclude_kernel && !e.is_dummy());
    }
    if (!samples_kernel)
        info.notes.emplace_back("Kernel time was not sampled in this recording");
    info.recorded_by = recording_tool::perf;
    info.separate_lib = info.separate_kernel = true;
    return info;
}

conversion plan_conversion(const recording_info& info, const import_request& request,
                           recorded_file_finder finder)
{
    conversion how;
    how.events = info.events;
    how.chosen.callgraph_depth = info.callgraph_depth;
    how.chosen.separate_cpu = request.separate_cpu;
    how.chosen.separate_thread = request.separate_thread;
    how.chosen.separate_cgroup = request.separate_cgroup;
    how.machine = info.architecture;
    how.separate_idle = false;
    how.most_open_files = static_cast<size_t>(std::min<u64>(raise_descriptor_limit() / 2, 8192));
    how.finder = std::move(finder);
    return how;
}

} // namespace op
