#include "daemon/events/pmu.h"

#include "daemon/source/ring.h"
#include "libutil++/os/process.h"
#include "libutil++/quantity.h"

#include <numeric>

#include <sys/mman.h>
#include <unistd.h>

namespace op {
namespace {

i64 own_cpu_time()
{
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return nanoseconds(now);
}

} // namespace

std::vector<i32> list_cpus(const system_view& system, std::string_view state)
{
    if (const std::string text = system.text(strf("/sys/devices/system/cpu/{}", state)); !text.empty())
        return parse_number_list("the kernel's list of CPUs", text);
    std::vector<i32> cpus(static_cast<size_t>(sysconf(_SC_NPROCESSORS_CONF)));
    std::iota(cpus.begin(), cpus.end(), 0);
    return cpus;
}

core_pmus::core_pmus(const system_view& system)
{
    static constexpr std::pair<u64, const char*> names_in_sysfs[] = {
        {PERF_COUNT_HW_CPU_CYCLES, "cpu_cycles"}, {PERF_COUNT_HW_INSTRUCTIONS, "inst_retired"}};
    const std::string devices = "/sys/bus/event_source/devices";
    for (const std::string& name : list_folder(system.path(devices))) {
        const auto entry = [&](std::string_view file) {
            return system.text(strf("{}/{}/{}", devices, name, file));
        };
        const std::string cpus = entry("cpus");
        const auto type = parse_number(entry("type"));
        if (cpus.empty() || !type)
            continue;
        pmu& added = pmus_.emplace_back(pmu{name, static_cast<u32>(*type), parse_number_list(name, cpus)});
        for (const auto& [generic, file] : names_in_sysfs)
            if (const std::string text = entry(strf("events/{}", file)); text.starts_with("event="))
                if (const auto code = parse_number(text.substr(6)))
                    added.codes[generic] = *code;
    }
}

void core_pmus::adapt(perf_event_attr& attr, int cpu) const
{
    for (const pmu& one : pmus_) {
        if (pmus_.size() < 2 || !std::binary_search(one.cpus.begin(), one.cpus.end(), cpu))
            continue;
        const bool generic = attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE;
        if (attr.type == PERF_TYPE_RAW) {
            attr.type = one.type;
        } else if (attr.type == PERF_TYPE_HARDWARE && one.codes.contains(attr.config)) {
            attr.config = one.codes.at(attr.config);
            attr.type = one.type;
        } else if (generic && one.name.starts_with("cpu_")) { // Intel's hybrids; ARM's PMUs refuse this form
            attr.config |= u64{one.type} << 32;
        }
    }
}

strings core_pmus::names() const
{
    strings found;
    for (const pmu& one : pmus_)
        found.push_back(one.name);
    return found;
}

pmu_verdict test_pmu(const system_view& system, const event_opener& open)
{
    constexpr u64 period = 200'000;
    perf_event_attr attr = encode_event({"cycles", "", period}).attr();
    attr.disabled = 0;
    attr.sample_type = PERF_SAMPLE_IP;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    const event_target self{0, -1};
    unique_fd cycles = negotiate(attr, self, open);
    if (!cycles && (errno == EACCES || errno == EPERM)) {
        attr.exclude_kernel = 1;
        cycles = negotiate(attr, self, open);
    }
    if (!cycles)
        return {0, explain_refusal(errno, attr, self, system)};
    const auto page = static_cast<size_t>(getpagesize());
    void* memory = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, cycles.get(), 0);
    if (memory == MAP_FAILED)
        return {0, strf("its buffer cannot be mapped: {}; raise ulimit -l", errno_text())};
    for (const i64 end = own_cpu_time() + 15 * millisecond; own_cpu_time() < end;)
        for (int i = 0; i < 100'000; ++i)
            asm volatile("");
    const bool delivered = ring({static_cast<char*>(memory), 2 * page}, page, {}).fill() > 0;
    munmap(memory, 2 * page);
    u64 values[2] = {}; // the count, and the time that it took
    if (!delivered || read(cycles.get(), values, sizeof values) != sizeof values || values[0] == 0 ||
        values[1] == 0)
        return {0, "the PMU opens but delivers no samples; check its interrupt in the device tree, or use "
                   "cpu-clock:1000000"};
    return {static_cast<u64>(static_cast<double>(values[0]) * second / static_cast<double>(values[1]))};
}

encoded_event default_event(const pmu_verdict& pmu)
{
    if (pmu.cycles_per_second == 0)
        return encode_event({"cpu-clock", "", 1'000'000});
    // Rounded, so that runs on one machine get the same count and can be added up.
    const u64 step = pmu.cycles_per_second >= 1'000'000'000 ? 500'000 : 100'000;
    return encode_event(
        {"cycles", "", std::max(step, (pmu.cycles_per_second / 1000 + step / 2) / step * step)});
}

} // namespace op
