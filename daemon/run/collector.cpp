#include "daemon/run/collector.h"

#include "libutil++/os/process.h"
#include "libutil++/proc/maps.h"

#include <sys/utsname.h>

namespace op {
namespace {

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
    constexpr u64 for_session_and_proc = 12, fewest = 5, most = 2048;
    const u64 limit = raise_descriptor_limit();
    const u64 used = list_folder("/proc/self/fd").size();
    const u64 needed = used + for_session_and_proc + fewest;
    if (limit < needed)
        fail("the limit of {} open files is too low to store samples; raise it to {} or more with ulimit -n",
             limit, needed);
    const u64 spare = limit - used - for_session_and_proc;
    return static_cast<size_t>(std::clamp(spare * 2 / 3, fewest, most)); // the rest is for JIT files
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
    info.cpu_count = static_cast<u32>(list_cpus(system, "present").size());
    return info;
}

collector::collector(const collection_request& request, file_listener on_file_sampled)
{
    const system_view system;
    const settings& s = request.chosen;
    raise_descriptor_limit();
    if (s.has_vmlinux())
        check_vmlinux(s.vmlinux, system);
    info_ = describe_machine(system);
    const auto [plan, pmus, fallback_warning] = plan_collection(request, info_.architecture, system);
    sampler_.emplace(plan, pmus);
    file_budget_ = descriptors_for_binaries();
    limits_ = info_.notes = sampler_->gaps();
    if (fallback_warning)
        limits_.push_back(*fallback_warning);

    conversion how{s};
    bool samples_kernel = false;
    for (const encoded_event& e : sampler_->events()) {
        info_.events.push_back(e.described);
        samples_kernel = samples_kernel || (e.described.kernel && !e.is_probe());
        if (!e.described.kernel)
            info_.notes.push_back(strf("Kernel time was not sampled for {}{}", e.described.name,
                                       e.was_denied_kernel
                                           ? "; that needs root, or kernel.perf_event_paranoid at 1 or less"
                                           : ", as asked"));
    }
    if (plan.stack_size != 0 && !sampler_->copies_stacks())
        info_.notes.emplace_back("This kernel cannot copy stacks, so they were walked by frame pointers");
    info_.recorded_by = request.tool;
    info_.separate_lib = s.separate_lib;
    info_.separate_kernel = s.separate_kernel;
    info_.separate_cgroup = s.separate_cgroup;
    info_.callgraph_depth = s.callgraph_depth;
    how.events = info_.events;
    how.machine = info_.architecture;
    how.separate_idle = !s.include_idle;
    how.most_open_files = file_budget_;
    how.unwind_cache_bytes = plan.small_machine ? 6 << 20 : 24 << 20;
    how.on_file_sampled = std::move(on_file_sampled);
    converter_.emplace(
        std::move(how), system,
        samples_kernel ? kernel_space(system, s)
                       : kernel_space(no_vmlinux_image_name, "the timer fired on the way into the kernel"));

    converter_->processes().monotonic_clock = sampler_->has_monotonic_clock();
    const std::vector<i32> running = request.starts_at_exec ? std::vector<i32>() : s.pids;
    if (s.pids.empty()) {
        converter_->processes().scan_all();
    } else if (sampler_->sees_all_tasks()) {
        converter_->confine_to(s.pids, request.starts_at_exec);
    } else {
        for (const i32 pid : running)
            converter_->processes().scan(pid);
        if (s.cpus.empty()) // otherwise time on the other CPUs is missing on purpose
            account_.emplace(system, *sampler_, running);
    }
    converter_->end_pass();
}

void collector::tell_of_limits() const
{
    for (const std::string& text : limits_)
        warn(text);
}

bool collector::targets_ended()
{
    return sampler_->sees_all_tasks() ? converter_->processes().size() == 0 : sampler_->targets_ended();
}

void collector::count_losses(bool ask_kernel)
{
    const sampler::losses lost = sampler_->take_losses(ask_kernel);
    converter_->trouble()[counter::lost_samples] += lost.samples;
    converter_->trouble()[counter::lost_records] += lost.records;
    lost_samples_ += lost.samples;
}

void collector::drain()
{
    converter_->begin_pass(wall_now() - monotonic_now());
    sampler_->drain(
        [&](const record& r, const record_origin& from) {
            try {
                if (account_)
                    account_->note(r, from.event);
                converter_->receive(r, from);
            } catch (const error&) { // nothing that one program does may stop the profile of all
                ++converter_->trouble()[r.type == PERF_RECORD_SAMPLE ? counter::shed_samples
                                                                     : counter::lost_records];
            }
        },
        [&](u64 end) { converter_->on_gap(end); });
    converter_->end_pass();
    count_losses(false);
}

bool collector::step(std::span<const int> others)
{
    // Often enough to open a new mapping's file while a short-lived program still has it.
    const bool is_wanted = sampler_->wait(others, 40);
    drain();
    if (const i64 now = monotonic_now(); now >= next_slow_check_) {
        next_slow_check_ = now + 500 * millisecond;
        sampler_->follow_hotplug();
        if (account_)
            account_->look(lost_samples_);
    }
    return is_wanted;
}

finished_samples collector::take()
{
    drain();
    count_losses(true);
    for (const counter_time& time : sampler_->take_counter_times())
        converter_->trouble().add(time);
    return converter_->take();
}

finished_samples collector::take_last(std::optional<cpu_usage> usage)
{
    finished_samples last = take();
    if (account_)
        account_->settle(usage, lost_samples_, last.samples.trouble);
    account_.reset();
    converter_.reset();
    sampler_.reset();
    return last;
}

} // namespace op
