// How a collector opens its events, and describes what it records.
#include "daemon/run/collector.h"
#include "daemon/system/threads.h"
#include "libutil++/os/cache.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/maps.h"

#include <sys/utsname.h>

namespace op {
namespace {

/// How long a file that does not answer may hold up a pass, even if the rings have room.
constexpr i64 longest_hold_up = 250 * millisecond;

i64 longest_wait_for(const collection_request& request)
{
    // Short enough to open a new mapping's file while a short-lived program still has it.
    constexpr i64 usual = 40 * millisecond;
    constexpr i64 rare = 2500 * millisecond;
    return wakes_rarely(request) ? std::clamp(request.chosen.flush_interval, usual, rare) : usual;
}

void check_vmlinux(const std::string& path, const system_view& system)
{
    const unique_fd file = open_regular(path);
    const auto elf = file ? elf_file::read(file.get()) : std::nullopt;
    if (!elf)
        fail("cannot use {} as vmlinux: {}; give an uncompressed ELF kernel, or use kallsyms", path,
             file ? "it is not an ELF file" : errno_text());
    const std::string running = kernel_build_id(system), given = elf->build_id();
    if (!running.empty() && !given.empty() && running != given)
        fail("{} has build-id {}, and the running kernel has {}; give the matching vmlinux, or use kallsyms",
             path, to_hex(given), to_hex(running));
}

/// Call it with the events open. Throws if too few descriptors are left to name samples and store them.
size_t descriptors_for_binaries()
{
    constexpr u64 for_session_and_proc = 12, fewest = 5, most = 65536;
    const u64 limit = raise_descriptor_limit();
    const u64 used = list_folder("/proc/self/fd").size();
    const u64 needed = used + for_session_and_proc + fewest;
    if (limit < needed)
        fail("the limit of {} open files is too low to store samples; raise it to {} or more with ulimit -n",
             limit, needed);
    const u64 spare = limit - used - for_session_and_proc;
    return static_cast<size_t>(std::clamp(spare * 2 / 3, fewest, most)); // the rest: JIT files, period_guard
}

/// Reading /proc/kallsyms is slow, so it is left out if no event samples the kernel.
kernel_space kernel_space_for(const std::vector<encoded_event>& events, const system_view& system,
                              const settings& chosen, const std::optional<std::vector<u32>>& bpf_ids)
{
    const auto samples_kernel = [](const encoded_event& one) {
        return one.described.kernel && (one.is_kernel_probe || !one.is_probe());
    };
    if (std::any_of(events.begin(), events.end(), samples_kernel))
        return kernel_space(system, chosen, bpf_ids);
    return kernel_space(no_vmlinux_image_name, "the timer fired on the way into the kernel");
}

std::vector<hit_weight> weights_of(const std::vector<encoded_event>& events)
{
    std::vector<hit_weight> weights;
    for (const encoded_event& one : events)
        weights.push_back(one.weight);
    return weights;
}

std::vector<bool> which_suit_the_hook(const std::vector<encoded_event>& events)
{
    std::vector<bool> suits;
    for (const encoded_event& one : events)
        suits.push_back(sample_hook::suits(one));
    return suits;
}

} // namespace

recording_info describe_machine(const system_view& system)
{
    utsname names{};
    uname(&names);
    recording_info info{names.nodename, names.release, names.machine};
    const std::string cpus = system.text("/proc/cpuinfo");
    info.cpu_name = find_field(cpus, "model name");
    if (info.cpu_name.empty())
        info.cpu_name = info.architecture;
    std::string_view mhz = find_field(cpus, "cpu MHz");
    info.cpu_khz = parse_number(system.text("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"))
                       .value_or(1000 * parse_number(take_until(mhz, '.')).value_or(0));
    info.cpu_count = static_cast<u32>(present_cpus(system).size());
    return info;
}

collector::collector(const collection_request& request, file_listener on_file_sampled)
    : patience_(longest_hold_up, [this] { return is_in_a_hurry(); }),
      longest_wait_in_ms_(static_cast<int>(longest_wait_for(request) / millisecond))
{
    const system_view system;
    settings chosen = request.chosen;
    chosen.callgraph_depth = depth_of_stacks(request);
    raise_descriptor_limit();
    // These must write to no folder but their session's.
    if (request.tool == recording_tool::oprofiled || request.is_sent_on || chosen.spares_flash())
        turn_cache_off();
    if (chosen.has_vmlinux())
        check_vmlinux(chosen.vmlinux, system);
    info_ = describe_machine(system);
    const auto [plan, pmus, tracing, limits, fallback_warning] =
        plan_collection(request, info_.architecture, system);
    sampler_.emplace(plan, pmus);
    script_program_loader script_loader;
    if (reads_scripts(request)) {
        sampler_->prepare_hook();
        script_loader = loader_of_script_program(*sampler_);
    }
    file_budget_ = descriptors_for_binaries();
    limits_ = sampler_->gaps();
    limits_.insert(limits_.end(), limits.begin(), limits.end());
    describe_recording(request, plan);
    if (fallback_warning)
        limits_.push_back(*fallback_warning);
    times_interrupts_ = tracing.irq_time_event.has_value();

    const u64 unwind_cache_bytes = plan.small_machine ? 6 << 20 : 24 << 20;
    binaries_.emplace(system, chosen.session_dir, sampler_->has_monotonic_clock());
    // The daemon runs for long, so its intervals are fine enough. Slices are dated by the monotonic clock.
    const bool slices_time = request.tool != recording_tool::oprofiled && sampler_->has_monotonic_clock();
    const auto bpf_ids = sampler_->has_hook() ? std::nullopt : request.bpf_ids; // the hook is not among them
    converter_.emplace(conversion{.chosen = chosen,
                                  .events = info_.events,
                                  .machine = info_.architecture,
                                  .has_monotonic_clock = sampler_->has_monotonic_clock(),
                                  .slices_time = slices_time,
                                  .most_open_files = file_budget_,
                                  .unwind_cache_bytes = unwind_cache_bytes,
                                  .unshortened_copy_size = plan.shortens_copies ? plan.stack_size : 0,
                                  .on_file_sampled = std::move(on_file_sampled),
                                  .weights = weights_of(plan.events),
                                  .tracing = tracing,
                                  .load_script_program = script_loader,
                                  .runs_script_program = which_suit_the_hook(plan.events)},
                       system, *binaries_, kernel_space_for(sampler_->events(), system, chosen, bpf_ids));
    if (request.expects_interpreter && converter_->interpreters()) {
        converter_->interpreters()->load_program();
        awaits_interpreter_until_ = monotonic_now() + second;
    }
    find_targets(request, system);
    converter_->end_pass();
}

/// Adds what is sampled, and how, to the description of the machine.
void collector::describe_recording(const collection_request& request, const sampling_plan& plan)
{
    const settings& chosen = request.chosen;
    info_.recorded_by = request.tool;
    info_.separate_lib = chosen.separate_lib;
    info_.separate_kernel = chosen.separate_kernel;
    info_.separate_cgroup = chosen.separate_cgroup;
    info_.callgraph_depth = depth_of_stacks(request);
    info_.labels = chosen.labels;
    info_.is_system_wide = chosen.pids.empty();
    info_.notes = limits_;
    bool has_samples = false;
    for (const encoded_event& opened : sampler_->events()) {
        if (opened.serves_other_events())
            continue;
        has_samples = has_samples || opened.role != stream_role::none;
        info_.events.push_back(opened.stored());
        const char* why = opened.was_denied_kernel
                              ? "; that needs root, or kernel.perf_event_paranoid at 1 or less"
                              : ", as asked";
        if (!opened.described.kernel)
            info_.notes.push_back(strf("Kernel time was not sampled for {}{}", opened.described.name, why));
    }
    if (has_samples && plan.stack_size != 0 && !sampler_->copies_stacks())
        info_.notes.emplace_back("This kernel cannot copy stacks, so they were walked by frame pointers");
}

/// Reads the processes that are running already, since no record will announce them.
void collector::find_targets(const collection_request& request, const system_view& system)
{
    const settings& chosen = request.chosen;
    if (chosen.pids.empty())
        return converter_->processes().scan_all();
    const std::vector<i32> pids = chosen.children ? with_descendants(chosen.pids, system) : chosen.pids;
    if (sampler_->sees_all_tasks())
        return converter_->confine_to(pids, request.starts_at_exec);
    const std::vector<i32> running = request.starts_at_exec ? std::vector<i32>() : pids;
    for (const i32 pid : running)
        converter_->processes().scan(pid);
    if (chosen.cpus.empty()) // otherwise time on the other CPUs is missing on purpose
        account_.emplace(system, *sampler_, running);
    period_guard_.emplace(*sampler_, file_budget_ / 8);
}

void collector::tell_of_limits() const
{
    for (const std::string& text : limits_)
        warn(text);
}

} // namespace op
