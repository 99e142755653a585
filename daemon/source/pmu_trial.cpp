#include "daemon/source/pmu_trial.h"

#include "daemon/source/mapped_ring.h"
#include "daemon/source/negotiate.h"
#include "libutil++/os/process.h"

#include <set>

namespace op {
namespace {

constexpr u64 trial_period = 200'000;
constexpr i64 longest_trial = 15 * millisecond;

/// This thread's cycles on one CPU.
struct own_cycles {
    perf_event_attr attr{};
    event_target target;
    unique_fd event;
};

/// On failure the event is empty and errno is set.
own_cycles open_own_cycles(const system_view& system, const pmu_map& pmus, i32 cpu)
{
    const encoded_event cycles = encode_event({"cycles", "", trial_period});
    const std::optional<event_code> code = pmus.code_on(cycles, cpu);
    own_cycles opened{cycles.attr(code.value_or(cycles.codes.front())), {0, cpu}};
    opened.attr.sample_type = PERF_SAMPLE_IP;
    opened.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    errno = ENOENT;
    if (code)
        opened.event = negotiate(system.perf(), opened.attr, opened.target);
    if (!opened.event && is_denial(errno)) {
        opened.attr.exclude_kernel = 1;
        opened.event = negotiate(system.perf(), opened.attr, opened.target);
    }
    return opened;
}

struct delivery {
    bool is_silent = false;
    u64 cycles_per_second = 0; ///< 0 if this thread may not run on that CPU
};

/// Throws if the ring cannot be mapped.
delivery await_sample(perf_kernel& kernel, int event, i32 cpu, bool measures_speed)
{
    const auto mapped = mapped_ring::map(event, smallest_ring_bytes(), {});
    if (!mapped)
        fail("the PMU's buffer cannot be mapped: {}; raise ulimit -l", errno_text());
    const ring& samples = mapped->records();
    kernel.enable(event, true);
    const bool has_run =
        kernel.work_on(cpu, longest_trial, [&] { return !measures_speed && samples.fill() > 0; });
    kernel.enable(event, false);
    const bool has_sample = samples.fill() > 0;
    const event_reading totals = kernel.read(event);
    const double seconds = static_cast<double>(totals.running) / second;
    return {has_run && !has_sample,
            seconds > 0 ? static_cast<u64>(static_cast<double>(totals.count) / seconds) : 0};
}

/// Of the fastest CPU; 0 where the kernel does not scale frequencies.
u64 highest_frequency(const system_view& system)
{
    u64 khz = 0;
    for (const i32 cpu : list_cpus(system, "online")) {
        const std::string path = strf("/sys/devices/system/cpu/cpu{}/cpufreq/cpuinfo_max_freq", cpu);
        khz = std::max(khz, parse_number(system.text(path)).value_or(0));
    }
    return khz * 1000;
}

/// Coarsely, so that runs on one machine get the same period and can be added up.
u64 rounded_frequency(u64 measured)
{
    const u64 step = measured >= 1'000'000'000 ? 500'000'000 : 100'000'000;
    return std::max(step, (measured + step / 2) / step * step);
}

/// False if no sample comes on that CPU.
bool try_delivery(perf_kernel& kernel, own_cycles& cycles, pmu_verdict& verdict)
{
    const bool measures_speed = verdict.cycles_per_second == 0;
    const i32 cpu = cycles.target.cpu;
    perf_event_attr precise_attr = cycles.attr;
    const unique_fd precise =
        verdict.precise_is_silent ? unique_fd() : open_more_precise(kernel, precise_attr, cycles.target);
    delivery result = await_sample(kernel, (precise ? precise : cycles.event).get(), cpu, measures_speed);
    if (precise && result.is_silent) {
        verdict.precise_is_silent = true;
        result = await_sample(kernel, cycles.event.get(), cpu, measures_speed);
    }
    if (measures_speed && result.cycles_per_second != 0)
        verdict.cycles_per_second = rounded_frequency(result.cycles_per_second);
    return !result.is_silent;
}

pmu_verdict try_cpus(const system_view& system, const std::vector<i32>& cpus)
{
    // On a board each CPU has an interrupt of its own in the device tree, and any of them may be wrong.
    constexpr size_t most_cpus_to_try_each = 8;
    const pmu_map pmus(system);
    const std::vector<pmu> cores = pmus.cores();
    pmu_verdict verdict{pmu_verdict::kind::works};
    std::vector<i32> refusing, silent;
    std::set<std::ptrdiff_t> tried_cores;
    for (const i32 cpu : cpus) {
        own_cycles cycles = open_own_cycles(system, pmus, cpu);
        if (!cycles.event) {
            const int cause = errno;
            verdict.problem = explain_refusal(cause, cycles.attr, cycles.target, system);
            if (cores.empty() && cpu == cpus.front() && cpus.size() > most_cpus_to_try_each)
                return {pmu_verdict::kind::refused, verdict.problem}; // a server without any PMU
            refusing.push_back(cpu);
            continue;
        }
        if (verdict.cycles_per_second == 0)
            verdict.cycles_per_second = highest_frequency(system);
        const auto core =
            std::find_if(cores.begin(), cores.end(), [&](auto& one) { return one.serves(cpu); });
        const bool is_new_type = tried_cores.insert(core - cores.begin()).second;
        const bool is_tried = is_new_type || cpus.size() <= most_cpus_to_try_each;
        if (is_tried && !try_delivery(system.perf(), cycles, verdict))
            silent.push_back(cpu);
    }
    if (refusing.size() == cpus.size())
        return {pmu_verdict::kind::refused, verdict.problem};
    if (!silent.empty())
        return {
            pmu_verdict::kind::silent,
            strf(
                "the PMU opens but delivers no samples on {}; check its interrupt in the device tree, or use "
                "cpu-clock:{}",
                name_cpus(silent), default_clock_period)};
    if (!refusing.empty()) {
        verdict.outcome = pmu_verdict::kind::partial;
        verdict.problem =
            strf("the PMU does not serve {}; cpu-clock works on every CPU", name_cpus(refusing));
    }
    return verdict;
}

} // namespace

pmu_verdict try_pmu(const system_view& system, std::vector<i32> cpus)
{
    const std::vector<i32> online = list_cpus(system, "online");
    std::erase_if(cpus, [&](i32 cpu) { return !std::binary_search(online.begin(), online.end(), cpu); });
    try {
        return try_cpus(system, cpus.empty() ? online : cpus);
    } catch (const error& e) {
        return {pmu_verdict::kind::refused, e.what()};
    }
}

encoded_event default_event(const pmu_verdict& verdict)
{
    if (!verdict.works() || verdict.cycles_per_second == 0)
        return encode_event({"cpu-clock", "", default_clock_period});
    return encode_event({"cycles", "", verdict.cycles_per_second * default_clock_period / second});
}

} // namespace op
