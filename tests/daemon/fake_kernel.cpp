#include "tests/daemon/fake_kernel.h"

namespace op {
namespace {

bool is_intel(const fake_kernel::core_pmu& pmu)
{
    return pmu.name.starts_with("cpu");
}

unique_fd refuse(int cause)
{
    errno = cause;
    return {};
}

} // namespace

fake_kernel::fake_kernel(i32 cpus, std::vector<core_pmu> pmus, std::set<i32> offline)
    : pmus_(std::move(pmus)), offline_(std::move(offline))
{
    const auto list = [&](const std::function<bool(i32)>& holds) {
        strings numbers;
        for (i32 cpu = 0; cpu < cpus; ++cpu)
            if (holds(cpu))
                numbers.push_back(std::to_string(cpu));
        return join(numbers, ",") + "\n";
    };
    root.write("sys/devices/system/cpu/present", list([](i32) { return true; }));
    root.write("sys/devices/system/cpu/online", list([&](i32 cpu) { return !offline_.contains(cpu); }));
    root.write(strf("proc/{0}/task/{0}/comm", task), "app\n");
    for (const core_pmu& pmu : pmus_) {
        const std::string folder = "sys/bus/event_source/devices/" + pmu.name;
        root.write(folder + "/type", std::to_string(pmu.type));
        if (pmu.name != "cpu")
            root.write(folder + "/cpus", list([&](i32 cpu) { return serves(pmu, cpu); }));
        root.write(folder + "/format/event", is_intel(pmu) ? "config:0-7\n" : "config:0-15\n");
        root.write(folder + (is_intel(pmu) ? "/events/cpu-cycles" : "/events/cpu_cycles"),
                   is_intel(pmu) ? "event=0x3c\n" : "event=0x0011\n");
    }
}

void fake_kernel::bring_online(i32 cpu)
{
    offline_.erase(cpu);
    std::filesystem::remove(root.path() + "/sys/devices/system/cpu/online");
    root.write("sys/devices/system/cpu/online", system().text("/sys/devices/system/cpu/present"));
}

/// Intel takes an offline CPU out of its PMU's mask; Arm does not.
bool fake_kernel::serves(const core_pmu& pmu, i32 cpu) const
{
    const bool is_listed = std::find(pmu.cpus.begin(), pmu.cpus.end(), cpu) != pmu.cpus.end();
    return is_listed && !(is_intel(pmu) && pmu.name != "cpu" && offline_.contains(cpu));
}

const fake_kernel::core_pmu* fake_kernel::choose_pmu(const perf_event_attr& attr, i32 cpu) const
{
    const bool is_generic = attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE;
    const u64 extended_type = is_generic ? attr.config >> 32 : 0;
    for (const core_pmu& pmu : pmus_) {
        // Intel gives a generic event to the PMU that its top half names, or else to the one of type RAW. Arm
        // offers a generic or raw event to each PMU in turn, and knows no top half.
        const bool takes_it =
            is_intel(pmu)
                ? pmu.type == (extended_type != 0 ? extended_type
                               : is_generic       ? u64{PERF_TYPE_RAW}
                                                  : attr.type)
                : extended_type == 0 && (is_generic || attr.type == PERF_TYPE_RAW || attr.type == pmu.type);
        const bool has_it = !is_generic || !pmu.lacks.contains(attr.config & UINT32_MAX);
        if (takes_it && has_it && (cpu == -1 || serves(pmu, cpu)))
            return &pmu;
    }
    return nullptr;
}

unique_fd fake_kernel::open(const perf_event_attr& attr, const event_target& target)
{
    const bool is_software = attr.type == PERF_TYPE_SOFTWARE;
    const core_pmu* pmu = is_software ? nullptr : choose_pmu(attr, target.cpu);
    if (!has_cgroup_perf && (attr.sample_type & sample_cgroup) != 0)
        return refuse(EINVAL);
    if (target.pid == -1 && !allows_whole_cpus)
        return refuse(EACCES);
    if (!is_software && !pmu)
        return refuse(ENOENT);
    if (pmu && attr.precise_ip > pmu->most_precise)
        return refuse(EOPNOTSUPP);
    if (target.pid == -1 && offline_.contains(target.cpu))
        return refuse(ENODEV);
    constexpr off_t room_for_any_ring = 16 << 20;
    unique_fd event = temporary_file("");
    if (ftruncate(event.get(), room_for_any_ring) != 0)
        return {};
    events_[event.get()] = {attr, target, pmu, status_of(event.get()).st_ino, !attr.disabled};
    return event;
}

void fake_kernel::forget_closed()
{
    std::erase_if(events_, [](auto& entry) {
        struct stat status {};
        return fstat(entry.first, &status) != 0 || status.st_ino != entry.second.inode;
    });
}

std::vector<fake_kernel::opened_event*> fake_kernel::hardware_events()
{
    forget_closed();
    std::vector<opened_event*> found;
    for (auto& [fd, event] : events_)
        if (event.pmu)
            found.push_back(&event);
    return found;
}

void fake_kernel::run(i32 cpu, u64 time)
{
    forget_closed();
    const auto may_count = [&](const opened_event& e) {
        return e.is_enabled && (e.target.cpu == -1 || e.target.cpu == cpu) && (!e.pmu || serves(*e.pmu, cpu));
    };
    const auto rivals = static_cast<size_t>(std::count_if(events_.begin(), events_.end(), [&](auto& entry) {
        return entry.second.pmu && may_count(entry.second);
    }));
    for (auto& [fd, event] : events_) {
        const bool follows_the_task = event.target.pid != -1 && !event.target.is_cgroup;
        if (event.is_enabled && (follows_the_task || event.target.cpu == cpu))
            event.totals.enabled += time;
        if (!may_count(event))
            continue;
        const u64 share = event.pmu ? time * std::min(event.pmu->counters, rivals) / rivals : time;
        event.totals.running += share;
        event.totals.count += share * (event.pmu ? event.pmu->events_per_ns : 1);
    }
}

bool fake_kernel::work_on(int cpu, i64 cpu_time, const std::function<bool()>&)
{
    run(cpu, static_cast<u64>(cpu_time));
    for (const auto& [fd, event] : events_) {
        const bool interrupts =
            event.pmu && (event.attr.precise_ip != 0 ? event.pmu->precise_interrupts : event.pmu->interrupts);
        const u64 one_sample = 16;
        if (interrupts && event.totals.running != 0 &&
            pwrite(fd, &one_sample, sizeof one_sample, offsetof(perf_event_mmap_page, data_head)) < 0)
            fail_errno("cannot write a sample");
    }
    return true;
}

} // namespace op
