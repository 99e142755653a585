#include "daemon/collector.h"

#include "libutil++/os/process.h"
#include "libutil++/proc/maps.h"

#include <set>

#include <sys/utsname.h>

namespace op {
namespace {

u64 memory_in_mb(const system_view& system)
{
    const std::string text = system.text("/proc/meminfo");
    std::string_view total = find_field(text, "MemTotal");
    return parse_number(take_word(total)).value_or(UINT32_MAX) >> 10;
}

std::vector<encoded_event> choose_events(const collection_request& request, const system_view& system)
{
    std::vector<encoded_event> events;
    std::optional<pmu_verdict> pmu;
    strings specs = request.chosen.events;
    if (specs.empty() && request.probes.empty())
        specs.emplace_back("default");
    for (const std::string& spec : specs) {
        const bool is_default = lower(spec) == "default";
        if (is_default)
            pmu = test_pmu(system);
        events.push_back(is_default ? default_event(*pmu) : encode_event(parse_event(spec)));
        // A PMU without its interrupt accepts the event, and would give an empty profile.
        if (events.back().needs_pmu() && !pmu &&
            (pmu = test_pmu(system))->problem.find("delivers no samples") != std::string::npos)
            fail("cannot sample {}: {}", events.back().described.name, pmu->problem);
    }
    for (const probe& p : request.probes)
        events.push_back(encode_probe(p, system));
    std::set<event> distinct;
    for (const encoded_event& e : events)
        if (!distinct.insert(e.described).second)
            fail_usage("the event {} is given twice; give it once", e.described.name);
    if (events.size() > most_events)
        fail_usage("{} events are too many; give at most {}", events.size(), most_events);
    return events;
}

sampling_plan plan_sampling(const collection_request& request, const std::string& machine,
                            const system_view& system)
{
    const settings& s = request.chosen;
    const u64 memory = memory_in_mb(system);
    sampling_plan plan{choose_events(request, system), s.pids, request.starts_at_exec, s.cpus};
    if (!s.cgroup.empty() && !s.pids.empty())
        fail_usage("--cgroup cannot be combined with a pid or a command; choose one of them");
    if (!s.cgroup.empty())
        plan.cgroup_path = cgroup_folder(system, s.cgroup);
    plan.with_cpu = s.separate_cpu;
    plan.with_cgroup = s.separate_cgroup;
    plan.with_call_chain = s.callgraph_depth != 0;
    plan.small_machine = memory < 1024;
    // Each copy takes its full size in the ring, so faster sampling gets smaller ones.
    const bool is_fast = std::any_of(plan.events.begin(), plan.events.end(),
                                     [](auto& e) { return e.described.count < 500'000; });
    if (plan.with_call_chain && !s.frame_pointers && (plan.user_registers = register_mask_for(machine)) != 0)
        plan.stack_size = s.stack_size != 0 ? s.stack_size
                          : memory < 512    ? 8 << 10
                          : memory < 1024   ? 16 << 10
                          : is_fast         ? (32 << 10) - 512
                                            : 48 << 10;
    plan.ring_samples =
        s.cpu_buffer_size != 0 ? s.cpu_buffer_size : s.buffer_size / list_cpus(system, "online").size();
    return plan;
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

} // namespace

size_t file_budget()
{
    const u64 limit = raise_descriptor_limit();
    const u64 used = list_folder("/proc/self/fd").size() + 16; // with room for the session's files
    return static_cast<size_t>(std::clamp<u64>((limit - std::min(limit, used)) * 2 / 3, 2, 2048));
}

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
    const sampling_plan plan = plan_sampling(request, info_.architecture, system);
    sampler_.emplace(plan, system);

    const auto is_default = [](const std::string& spec) { return lower(spec) == "default"; };
    const auto fallback =
        static_cast<size_t>(std::find_if(s.events.begin(), s.events.end(), is_default) - s.events.begin());
    fell_back_ = (fallback < s.events.size() || s.events.empty()) && plan.events[fallback].is_clock();

    conversion how{s};
    bool samples_kernel = false;
    for (const encoded_event& e : sampler_->events()) {
        info_.events.push_back(e.described);
        how.known_only.push_back(e.is_probe() && !s.pids.empty());
        samples_kernel = samples_kernel || (e.described.kernel && !e.is_probe());
        if (!e.described.kernel)
            info_.notes.push_back(strf("Kernel time was not sampled for {}{}", e.described.name,
                                       plan.events[info_.events.size() - 1].described.kernel
                                           ? "; that needs root, or kernel.perf_event_paranoid at 1 or less"
                                           : ", as asked"));
    }
    if (plan.stack_size != 0 && !sampler_->copies_stacks())
        info_.notes.emplace_back("This kernel cannot copy stacks, so they were walked by frame pointers");
    info_.recorded_by = request.tool;
    info_.separate_lib = s.separate_lib;
    info_.separate_kernel = s.separate_kernel;
    info_.callgraph_depth = s.callgraph_depth;
    how.events = info_.events;
    how.machine = info_.architecture;
    how.separate_idle = !s.include_idle;
    how.most_open_files = file_budget();
    how.unwind_cache_bytes = plan.small_machine ? 6 << 20 : 24 << 20;
    how.on_file_sampled = std::move(on_file_sampled);
    converter_.emplace(
        std::move(how), system,
        samples_kernel ? kernel_space(system, s)
                       : kernel_space(no_vmlinux_image_name, "the timer fired on the way into the kernel"));

    converter_->processes().monotonic_clock = sampler_->has_monotonic_clock();
    if (s.pids.empty())
        converter_->processes().scan_all();
    for (const i32 pid : request.starts_at_exec ? std::vector<i32>() : s.pids)
        converter_->processes().scan(pid);
}

void collector::tell_of_fallback() const
{
    if (fell_back_)
        warn("no usable PMU: sampling on cpu-clock, every millisecond");
}

void collector::count_losses(bool ask_kernel)
{
    const sampler::losses lost = sampler_->take_losses(ask_kernel);
    converter_->trouble()[counter::lost_samples] += lost.samples;
    converter_->trouble()[counter::lost_records] += lost.records;
    if (lost.records != 0)
        converter_->processes().on_gap(static_cast<u64>(monotonic_now()));
}

void collector::drain()
{
    converter_->begin_pass(wall_now() - monotonic_now());
    sampler_->drain(
        [&](const record& r, const record_origin& from) {
            try {
                converter_->receive(r, from);
            } catch (const error&) { // nothing that one program does may stop the profile of all
                ++converter_->trouble()[r.type == PERF_RECORD_SAMPLE ? counter::shed_samples
                                                                     : counter::lost_records];
            }
        },
        [&] { converter_->processes().on_gap(static_cast<u64>(monotonic_now())); });
    converter_->end_pass();
    count_losses(false);
}

bool collector::step(std::span<const int> others)
{
    // Often enough to open a new mapping's file while a short-lived program still has it.
    const bool is_wanted = sampler_->wait(others, 40);
    drain();
    if (const i64 now = monotonic_now(); now >= next_hotplug_check_) {
        next_hotplug_check_ = now + 500 * millisecond;
        sampler_->follow_hotplug();
    }
    return is_wanted;
}

finished_samples collector::take()
{
    drain();
    count_losses(true);
    return converter_->take();
}

} // namespace op
